"""Chooses the format from the target's name, and writes it."""

import contextlib
import importlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from vindex.errors import VindexError
from vindex.export.clips import write_clips
from vindex.export.edit import Clip, mapped, plain
from vindex.system import atomic
from vindex.system.workers import WorkerPool

FORMATS = {".edl": "edl", ".xml": "xmeml", ".fcpxml": "fcpxml", ".otio": "otio", ".csv": "table"}


def write(
    workers: WorkerPool, clips: Sequence[Clip], target: Path, mapping: Mapping[str, str]
) -> list[Path]:
    if not clips:
        raise VindexError("There are no moments to export.")
    with _plain_errors(target):
        if target.is_dir() or not (target.suffix or target.exists()):
            return write_clips(workers, clips, target)
        if target.suffix.lower() not in FORMATS:
            raise VindexError(
                f"Cannot export to {target.name}. Use {', '.join(FORMATS)}, or a folder for clips."
            )
        relinked = [clip.with_asset(path=mapped(clip.asset.path, mapping)) for clip in clips]
        form = importlib.import_module(f"{__package__}.{FORMATS[target.suffix.lower()]}")
        text = form.render(relinked, plain(target.stem))
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic.replacing(target) as draft:
            draft.write_bytes(text.encode())
    return [target]


@contextlib.contextmanager
def _plain_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise VindexError(f"Cannot write {target}: {error.strerror}.") from None
