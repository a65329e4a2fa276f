"""Moments as video: a file for each, one reel of them all, or a streamed preview."""

import contextlib
import itertools
import os
import re
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from vindex.errors import UnreadableError, VindexError
from vindex.export.timeline.model import Clip, timeline_rate, timeline_size
from vindex.media import tasks
from vindex.media.types import REEL_COMMENT, Landmarks
from vindex.system import atomic
from vindex.system.workers import WorkerPool

_UNSAFE_IN_NAMES = re.compile(r'[<>:"/\\|?*]')
_STEM_BYTES = 150
_LONGEST_HEADER_BYTES = 64 << 20  # enough for the tables of a day-long MP4


def write_clips(workers: WorkerPool, clips: Sequence[Clip], folder: Path) -> list[Path]:
    for clip in clips:
        clip.file()  # raises if it is out of reach, so that nothing is written
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for number, clip in enumerate(clips, 1):
        stem = _UNSAFE_IN_NAMES.sub("_", Path(clip.name).stem)
        stem = stem.encode()[:_STEM_BYTES].decode(errors="ignore")
        name = f"{number:02} {stem} {clip.start:.0f}-{clip.end:.0f}s"
        choices = (folder / f"{name}{f' ({copy})' * (copy > 1)}.mp4" for copy in itertools.count(1))
        written.append(next(path for path in choices if not os.path.lexists(path)))
        with atomic.replacing(written[-1]) as draft, _naming(clip):
            list(workers.stream(tasks.transcode.clip, *_stretch(clip), str(draft)))
    return written


def write_reel(workers: WorkerPool, clips: Sequence[Clip], target: Path) -> None:
    """One file to watch, of the size and frame rate that a timeline of these clips would have."""
    if target.is_file() and target.stat().st_size and not _is_reel(target):
        raise VindexError(f"{target} exists, and may be footage. Choose another name.")
    stretches, current = [_stretch(clip) for clip in clips], clips[0]
    form = timeline_size(clips), timeline_rate(clips)
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic.replacing(target) as draft:
        try:
            for number in workers.stream(tasks.transcode.reel, stretches, *form, str(draft)):
                current = clips[number]
        except UnreadableError:
            with _naming(current):
                raise


def _is_reel(path: Path) -> bool:
    with path.open("rb") as file:
        return REEL_COMMENT.encode() in file.read(_LONGEST_HEADER_BYTES)


def preview(
    workers: WorkerPool, clip: Clip, track: int | None = None
) -> Generator[bytes, None, None]:
    # Looked up before the first part is asked for, so that an error comes before an HTTP response.
    stretch = clip.file(), clip.landmarks, clip.start, clip.end

    def parts() -> Generator[bytes, None, None]:
        with _naming(clip):
            yield from workers.stream(tasks.transcode.preview, *stretch, track)

    return parts()


def _stretch(clip: Clip) -> tuple[str, Landmarks, float, float]:
    file, rate = clip.file(), clip.rate
    frames = clip.frames(rate)
    start = clip.start if clip.start in clip.frame_edges else float(frames.start / rate)
    end = clip.end if clip.end in clip.frame_edges else float(frames.stop / rate)
    return file, clip.landmarks, start, end


@contextlib.contextmanager
def _naming(clip: Clip) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise UnreadableError(f"Cannot cut a clip from {clip.name}: {error}.") from None
