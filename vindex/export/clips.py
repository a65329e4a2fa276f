"""Moments as video files of their own."""

import itertools
import os
import re
import tempfile
from collections.abc import Generator, Sequence
from pathlib import Path

from vindex.errors import UnreadableError
from vindex.export.edit import Clip
from vindex.workers import WorkerPool

_UNSAFE_IN_NAMES = re.compile(r'[<>:"/\\|?*]')
_STEM_BYTES = 150


def write_clips(workers: WorkerPool, clips: Sequence[Clip], folder: Path) -> list[Path]:
    for clip in clips:
        clip.file()  # Nothing is written unless every clip can be.
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for number, clip in enumerate(clips, 1):
        stem = _UNSAFE_IN_NAMES.sub("_", Path(clip.name).stem)
        stem = stem.encode()[:_STEM_BYTES].decode(errors="ignore")
        name = f"{number:02} {stem} {clip.start:.0f}-{clip.end:.0f}s"
        choices = (folder / f"{name}{f' ({copy})' * (copy > 1)}.mp4" for copy in itertools.count(1))
        written.append(next(path for path in choices if not os.path.lexists(path)))
        # It appears whole or not at all.
        with tempfile.TemporaryDirectory(prefix=".vindex-", dir=folder) as scratch:
            draft = Path(scratch, "clip.mp4")
            list(_transcoded(workers, "clip", clip, str(draft)))
            draft.rename(written[-1])
    return written


def preview(workers: WorkerPool, clip: Clip) -> Generator[bytes, None, None]:
    clip.file()  # An error must come before the response has begun.
    return _transcoded(workers, "preview", clip)


def _transcoded(
    workers: WorkerPool, task: str, clip: Clip, *more: str
) -> Generator[bytes, None, None]:
    start, end = float(clip.first / clip.rate), float(clip.stop / clip.rate)
    stretch = clip.file(), clip.landmarks, start, end
    try:
        yield from workers.stream(f"vindex.media.transcode:{task}", *stretch, *more)
    except UnreadableError as error:
        raise UnreadableError(f"Cannot cut a clip from {clip.name}: {error}.") from None
