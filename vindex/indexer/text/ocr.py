"""`build --text`: reads the text in the picture, in stretches, so that it can resume."""

import contextlib
import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vindex.errors import UnreadableError
from vindex.indexer.text.gpu_fallback import GpuFallback
from vindex.indexer.writer import Writer
from vindex.media.text.ocr_lines import TextLine
from vindex.media.types import Landmarks
from vindex.records import Problem, Progress, Report
from vindex.store.assets import assets
from vindex.store.content import contents
from vindex.store.text import ocr
from vindex.system.cores import usable_cores
from vindex.system.workers import Unloaded, WorkerPool

if TYPE_CHECKING:
    from vindex.models.text import reader
else:
    reader = Unloaded("vindex.models.text.reader")

STRETCH_SECONDS = 120
_MOST_WORKERS, _WORKERS_FOR_A_GPU = 16, 4  # Each holds its own copy of the networks.


@dataclass(frozen=True)
class _Stretch:
    content: int
    path: str
    start: float
    end: float
    is_last: bool = False


def read_text(writer: Writer, report: Report, paths: Sequence[str], device: str | None) -> None:
    due = _unread(writer, paths)
    if not due:
        return
    total, done, failed = sum(video.end - video.start for video in due), 0.0, set[int]()
    files = 0
    with contextlib.closing(_Readers(report, device)) as readers:
        stretches = (one for video in due for one in _divided(video) if one.content not in failed)
        started = (
            (one, readers.start(one, landmarks))
            for one in stretches
            if (landmarks := _landmarks(writer, one.content)) is not None
        )
        ahead = deque(itertools.islice(started, 2 * readers.size))
        while ahead:
            one, lines = ahead.popleft()
            ahead.extend(itertools.islice(started, 1))
            writer.observer.report(
                Progress("reading", files, len(due), done / total, done, one.path)
            )
            while not wait([lines], timeout=0.1).done:
                writer.observer.check_cancelled()
            done += one.end - one.start
            if one.content in failed:
                continue
            try:
                found = lines.result()
                with writer.transaction() as transaction:
                    ocr.extend(transaction, one.content, found, one.start, one.end)
                report.read += one.is_last
                files += one.is_last
            except UnreadableError as error:
                failed.add(one.content)
                files += 1
                report.warnings.append(Problem(one.path, f"its text was not read: {error}"))
    ocr.merge_if_due(writer.access, writer.observer.check_cancelled)


def _unread(writer: Writer, paths: Sequence[str]) -> list[_Stretch]:
    due: dict[int, _Stretch] = {}
    with writer.snapshot() as snapshot:
        for entry in filter(None, (assets.at_path(snapshot, path) for path in paths)):
            if entry.content and (rest := ocr.unread(snapshot, entry.content)):
                due[entry.content] = _Stretch(entry.content, str(entry.file), *rest)
    return list(due.values())


def _divided(video: _Stretch) -> Iterator[_Stretch]:
    start = video.start
    while start < video.end:
        end = min(video.end, start + STRETCH_SECONDS)
        yield _Stretch(video.content, video.path, start, end, end == video.end)
        start = end


def _landmarks(writer: Writer, content: int) -> Landmarks | None:
    """None if the video was removed meanwhile."""
    with writer.snapshot() as snapshot:
        is_there = ocr.unread(snapshot, content)
        return contents.read_landmarks(snapshot, content) if is_there else None


class _Readers:
    """OCR in child processes."""

    def __init__(self, report: Report, device: str | None) -> None:
        self._device = GpuFallback("OCR", device, report)
        self.size = min(
            usable_cores(), _WORKERS_FOR_A_GPU * len(self._device.gpus) or _MOST_WORKERS
        )
        self._children = [WorkerPool(1) for _ in range(self.size)]
        self._idle = deque(range(self.size))
        self._threads = ThreadPoolExecutor(self.size, "vindex-text")

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for child in self._children:
            child.close()
        self._threads.shutdown()

    def start(self, stretch: _Stretch, landmarks: Landmarks) -> "Future[list[TextLine]]":
        return self._threads.submit(self._read, stretch, landmarks)

    def _read(self, stretch: _Stretch, landmarks: Landmarks) -> list[TextLine]:
        def on(gpu: int | None) -> list[TextLine]:
            span = stretch.path, landmarks, stretch.start, stretch.end
            return self._children[child].call(reader.read_stretch, gpu, *span)

        child = self._idle.pop()
        try:
            return self._device.run(on, stretch.path, child)
        finally:
            self._idle.append(child)
