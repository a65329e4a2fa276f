"""Moments as video files of their own."""

import contextlib
import itertools
import os
import re
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from vindex.errors import UnreadableError
from vindex.export.timeline.model import Clip
from vindex.media import tasks
from vindex.media.types import Landmarks
from vindex.system import atomic
from vindex.system.workers import WorkerPool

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
        with atomic.replacing(written[-1]) as draft, _naming(clip):
            list(workers.stream(tasks.transcode.clip, *_stretch(clip), str(draft)))
    return written


def preview(
    workers: WorkerPool, clip: Clip, track: int | None = None
) -> Generator[bytes, None, None]:
    # An error must come before the response has begun.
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
