"""The resumable loop that runs Whisper and OCR over videos, a stretch at a time.

Each stretch is stored in one transaction, together with how far its video has come. An interrupted
build therefore resumes at the first stretch that it did not store.
"""

import contextlib
import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any

from vindex.errors import UnreadableError
from vindex.indexer.options import Options
from vindex.indexer.text.ocr import TextReader
from vindex.indexer.text.recogniser import Recogniser, Stretch
from vindex.indexer.text.transcription import Transcriber
from vindex.indexer.text.workers import Workers
from vindex.indexer.writer import Writer
from vindex.records import Problem, Progress, Report
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.content import contents
from vindex.store.text import ocr


@dataclass
class _Video:
    entry: StoredAsset
    content: int
    next_start: float  # of the first stretch that has not been started
    duration: float
    is_given_up: bool = False


def recognise(writer: Writer, report: Report, paths: Sequence[str], options: Options) -> None:
    """Transcribes and reads the videos at these paths, as far as the options ask."""
    if options.speech:
        transcriber = Transcriber(writer.space.models.folder, options.speech, options.language)
        report.transcribed += _run(transcriber, writer, report, paths, options)
    if options.text:
        report.read += _run(TextReader(), writer, report, paths, options)
        ocr.merge_if_due(writer.access, writer.reporter.check_cancelled)


def _run(
    recogniser: Recogniser[Any],
    writer: Writer,
    report: Report,
    paths: Sequence[str],
    options: Options,
) -> int:
    """Returns the number of videos that it finished."""
    videos = _unfinished(recogniser, writer, paths, options.redo)
    if not videos:
        return 0
    total = sum(video.duration - video.next_start for video in videos)
    seconds, finished, failed = 0.0, 0, 0
    stretches = _stretches(writer, videos, recogniser.stretch_seconds)
    started = deque[tuple[_Video, Stretch, Future[Any]]]()
    with contextlib.closing(Workers(recogniser, options.device, report.warnings)) as workers:
        while True:
            for video, stretch in itertools.islice(stretches, workers.capacity - len(started)):
                started.append((video, stretch, workers.start(stretch)))
            if not started:
                return finished
            video, stretch, result = started.popleft()
            counts = finished + failed, len(videos), seconds / total, seconds
            writer.reporter.report(Progress(recogniser.stage, *counts, stretch.path))
            while not wait([result], timeout=0.1).done:
                writer.reporter.check_cancelled()
            if video.is_given_up:
                continue
            try:
                if (end := _store(recogniser, writer, video, stretch, result.result())) is not None:
                    seconds += end - stretch.start
                    finished += end == video.duration
            except UnreadableError as error:
                video.is_given_up = True
                failed += 1
                report.warnings.append(Problem(stretch.path, f"{recogniser.failure}: {error}"))


def _unfinished(
    recogniser: Recogniser[Any], writer: Writer, paths: Sequence[str], redo: bool
) -> list[_Video]:
    """Identical files are one video, which is read from just one of them."""
    videos: dict[int, _Video] = {}
    with writer.snapshot() as snapshot:
        for entry in filter(None, (assets.at_path(snapshot, path) for path in paths)):
            if entry.content and (duration := entry.asset.duration):
                start = recogniser.resume_at(snapshot, entry, redo)
                if start is not None and start < duration:
                    videos[entry.content] = _Video(entry, entry.content, start, duration)
    return list(videos.values())


def _stretches(
    writer: Writer, videos: list[_Video], seconds: float
) -> Iterator[tuple[_Video, Stretch]]:
    for video in videos:
        with writer.snapshot() as snapshot:
            video.is_given_up = not contents.exists(snapshot, video.content)
            landmarks = contents.read_landmarks(snapshot, video.content)
        while video.next_start < video.duration and not video.is_given_up:
            start = video.next_start
            video.next_start = end = min(video.duration, start + seconds)
            yield (
                video,
                Stretch(str(video.entry.file), landmarks, start, end, end == video.duration),
            )


def _store(
    recogniser: Recogniser[Any], writer: Writer, video: _Video, stretch: Stretch, result: Any
) -> float | None:
    """Returns the second that the video has come to, or None if it was removed meanwhile."""
    with writer.storing(stretch.path, video.entry.stamp) as transaction:
        if not contents.exists(transaction, video.content):
            video.is_given_up = True
            return None
        end = recogniser.store(transaction, video.content, stretch, result)
    if end < stretch.end:
        video.next_start = end
    return end
