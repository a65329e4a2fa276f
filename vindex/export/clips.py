"""Moments as video files of their own."""

import itertools
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from vindex.errors import NotFoundError, UnreadableError
from vindex.export.edit import Clip
from vindex.workers import WorkerPool

_UNSAFE_IN_NAMES = re.compile(r'[<>:"/\\|?*]')
_STEM_BYTES = 150


def write_clips(workers: WorkerPool, clips: Sequence[Clip], folder: Path) -> list[Path]:
    for clip in clips:
        _source(clip)
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for number, clip in enumerate(clips, 1):
        stem = _UNSAFE_IN_NAMES.sub("_", Path(clip.name).stem)
        stem = stem.encode()[:_STEM_BYTES].decode(errors="ignore")
        name = f"{number:02} {stem} {clip.start:.0f}-{clip.end:.0f}s"
        choices = (folder / f"{name}{f' ({copy})' * (copy > 1)}.mp4" for copy in itertools.count(1))
        written.append(next(path for path in choices if not os.path.lexists(path)))
        write_clip(workers, clip, written[-1], preview=False)
    return written


def write_clip(workers: WorkerPool, clip: Clip, target: Path, preview: bool) -> None:
    """It appears whole or not at all, and never in place of another file."""
    if os.path.lexists(target):
        raise FileExistsError(0, "it already exists", str(target))
    start, end = float(clip.first / clip.rate), float(clip.stop / clip.rate)
    with tempfile.TemporaryDirectory(prefix=".vindex-", dir=target.parent) as scratch:
        draft = Path(scratch, "clip.mp4")
        task = _source(clip), clip.landmarks, start, end, str(draft), preview
        try:
            list(workers.stream("vindex.media.transcode:transcode", *task))
        except UnreadableError as error:
            raise UnreadableError(f"Cannot cut a clip from {clip.name}: {error}.") from None
        draft.rename(target)


def _source(clip: Clip) -> str:
    if clip.file is None:
        name = clip.asset.proxy_path or clip.asset.path or clip.asset.asset_id
        raise NotFoundError(f"The footage of {name} cannot be reached, or has changed.")
    return clip.file
