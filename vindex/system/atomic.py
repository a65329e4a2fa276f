"""Files and folders that appear whole or not at all."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Where to write a draft, which takes the target's place unless the block raises.

    Replacing, unlike writing, never reaches through a link into the file behind it.
    """
    with tempfile.TemporaryDirectory(prefix=".vindex-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        draft.replace(target)
