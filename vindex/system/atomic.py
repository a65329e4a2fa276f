"""Files and folders that appear whole or not at all."""

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Where to write a draft, which takes the target's place unless the block raises.

    Replacing, unlike writing, never reaches through a link into the file behind it.
    """
    # On Windows, a file from one of `tempfile`'s folders stays private to its user after a move.
    scratch = target.with_name(f".vindex-{secrets.token_hex(4)}")
    scratch.mkdir()
    try:
        yield scratch / target.name
        (scratch / target.name).replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
