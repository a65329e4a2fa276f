"""Decodes and embeds files, a bounded number of tasks at a time.

A file is first surveyed, which hashes it and divides it into segments. Each segment is embedded
and saved as a checkpoint. When all are done, the video is published in one transaction.
"""

import dataclasses
import logging
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np

from vindex.errors import UnreachableError, UnreadableError
from vindex.indexer.embed.extraction import Extractor, LocalExtractor
from vindex.indexer.embed.prefetch import FileQueue
from vindex.indexer.options import Options
from vindex.indexer.writer import Writer
from vindex.media.types import Segment, Survey
from vindex.records import Problem, Progress, Report
from vindex.storage.session import session
from vindex.store import Snapshot, Transaction
from vindex.store.content import checkpoints, contents, surveys, thumbnails
from vindex.store.content.checkpoints import Checkpoint
from vindex.store.text import speech
from vindex.system import disk
from vindex.system.disk import File
from vindex.vectors.frames import Frames

log = logging.getLogger(__name__)
_SURVEY_SHARE = 0.1  # of a file's work, for the progress display
_VIDEOS_BETWEEN_COMPACTIONS = 200
_BYTES_WORTH_A_GPU = 50 << 20  # Up to here, a CPU is done about as soon as a GPU has started.


class Recorder(Protocol):
    """Is told what each file turned out to be: a video, a failure, or something else."""

    def wants(self, snapshot: Snapshot, file: File) -> bool:
        """False for a file that need not be embedded any more."""

    def attach(self, transaction: Transaction, file: File, content: int) -> None: ...

    def fail(self, transaction: Transaction, file: File, error: UnreadableError) -> None: ...

    def ignore(self, transaction: Transaction, file: File) -> None: ...


@dataclass(eq=False)
class _Video:
    """A video that is being embedded, and the files that hold its bytes."""

    survey: Survey
    files: list[File]
    checkpoints: dict[int, Checkpoint] = field(default_factory=dict)  # by their segments' numbers


def extractor_for(writer: Writer, files: Collection[File], options: Options) -> Extractor:
    space, backbone = writer.space.stored.definition, writer.space.backbone
    if options.scheduler:
        from vindex.indexer.embed.cluster import ClusterExtractor

        return ClusterExtractor(options.scheduler, space, options.device)
    is_brief = sum(file.size for file in files) < _BYTES_WORTH_A_GPU
    return LocalExtractor(backbone, space.detail, options.device or ("cpu" if is_brief else None))


class Pipeline:
    def __init__(
        self,
        writer: Writer,
        extractor: Extractor,
        recorder: Recorder,
        report: Report,
        again: Collection[int] = (),
    ) -> None:
        """`again`: videos to embed although they have an embedding."""
        self._again = again
        self._writer, self._extractor = writer, extractor
        self._recorder, self._report = recorder, report
        self._segments: deque[tuple[_Video, Segment]] = deque()
        self._videos: dict[str, _Video] = {}
        self._running: dict[Future[Any], Callable[[Future[Any]], None]] = {}
        self._published = 0
        self._progress, self._bytes = Progress("indexing"), 0

    def run(self, files: Sequence[File]) -> None:
        self._progress = Progress("indexing", files=len(files))
        self._bytes = sum(file.size + 1 for file in files)
        with session() as running:
            self._waiting = FileQueue(running.downloads, self._extractor.is_local)
            self._waiting.extend(files)
            self._work()

    def _work(self) -> None:
        while self._waiting or self._segments or self._running:
            self._extractor.check()
            self._submit()
            if not self._running and not self._extractor.capacity:
                time.sleep(0.2)  # A cluster has no workers just now.
            for future in wait(self._running, timeout=0.2, return_when=FIRST_COMPLETED).done:
                self._running.pop(future)(future)
            self._writer.reporter.report(self._progress)

    def _submit(self) -> None:
        while len(self._running) < self._extractor.capacity:
            if self._segments:
                video, segment = self._segments.popleft()
                if self._is_live(video):
                    self._running[self._extractor.features(video.files[0].path, segment)] = partial(
                        self._extracted, video
                    )
            elif taken := self._waiting.take():
                file, download = taken
                if download.done():
                    self._downloaded(file, download)
                else:
                    self._running[download] = partial(self._downloaded, file)
            else:
                return

    def _downloaded(self, file: File, download: "Future[None]") -> None:
        try:
            download.result()
        except OSError as error:
            self._fail(file, UnreachableError(disk.reason_of(error)))
            self._advance(file, 1, files=1)
        else:
            self._running[self._extractor.survey(file.path)] = partial(self._surveyed, file)

    def _surveyed(self, file: File, future: "Future[Survey | None]") -> None:
        try:
            survey = future.result()
            with self._writer.storing(file.path, file.stamp) as transaction:
                if not self._recorder.wants(transaction, file):
                    pass
                elif survey is None:
                    self._recorder.ignore(transaction, file)
                elif content := self._embedded(transaction, survey.digest):
                    self._recorder.attach(transaction, file, content)
                elif survey.digest in self._videos:
                    self._videos[survey.digest].files.append(file)
                else:
                    return self._begin(transaction, _Video(survey, [file]))
        except UnreadableError as error:
            self._fail(file, error)
        self._waiting.release(file)
        return self._advance(file, 1, files=1)

    def _embedded(self, snapshot: Snapshot, digest: str) -> int | None:
        content = contents.find(snapshot, digest)
        if content is None or content in self._again:
            return None
        return content if self._writer.has_embedded(snapshot, content) else None

    def _fail(self, file: File, error: UnreadableError) -> None:
        self._waiting.release(file)
        with self._writer.transaction() as transaction:
            self._recorder.fail(transaction, file, error)

    def _begin(self, transaction: Transaction, video: _Video) -> None:
        """Queue the segments that no earlier build has finished."""
        survey = video.survey
        self._videos[survey.digest] = video
        self._advance(video.files[0], _SURVEY_SHARE)
        staged = checkpoints.staged(transaction, self._writer.space.stored, survey.digest)
        done = {
            (checkpoint.number, checkpoint.frames.edges[0]): checkpoint for checkpoint in staged
        }
        *earlier, last = survey.segments
        for segment in earlier:
            if checkpoint := done.get((segment.number, segment.edges[0])):
                self._take(video, checkpoint)
            else:
                self._segments.append((video, segment))
        self._segments.append((video, last))  # Always, since a result is what publishes a video.

    def _extracted(self, video: _Video, future: "Future[Checkpoint]") -> None:
        if not self._is_live(video):
            return
        writer, file, digest = self._writer, video.files[0], video.survey.digest
        try:
            checkpoint = future.result()
            self._report.seconds += self._take(video, checkpoint)
            self._progress = dataclasses.replace(self._progress, seconds_done=self._report.seconds)
            if len(video.checkpoints) == len(video.survey.segments):
                self._publish(video)
            else:
                with writer.storing(file.path, file.stamp) as transaction:
                    space = writer.space.stored
                    checkpoints.stage(transaction, space, digest, file.path, checkpoint)
        except UnreadableError as error:
            self._fail(file, error)
            self._waiting.extend(video.files[1:])  # The fault may lie with this copy alone.
            self._advance(file, 0, files=2 - len(video.files))
            del self._videos[digest]

    def _publish(self, video: _Video) -> None:
        writer, survey = self._writer, video.survey
        parts = [video.checkpoints[segment.number] for segment in survey.segments]
        frames = Frames.joined([checkpoint.frames for checkpoint in parts])
        analysis = writer.space.analyse(frames, writer.reporter.check_cancelled)
        footage = dataclasses.replace(survey.footage, duration=round(survey.footage.duration, 3))
        damaged = [
            checkpoint.damaged_at for checkpoint in parts if checkpoint.damaged_at is not None
        ]
        if damaged and not footage.damage:
            footage = dataclasses.replace(footage, damage=f"damaged near {damaged[0]:.0f} s")
        with writer.storing(video.files[0].path, video.files[0].stamp) as transaction:
            if not (content := contents.find(transaction, survey.digest)):
                content = contents.add(transaction, survey.digest, footage, survey.landmarks)
                for track in survey.cues:
                    speech.add_subtitles(transaction, track, content=content)
            elif footage.damage:
                contents.replace(transaction, content, footage)
            surveys.renew_if_sparse(transaction, writer.space.stored, content, survey, footage)
            albums = {float(checkpoint.frames.edges[0]): checkpoint.album for checkpoint in parts}
            thumbnails.replace(transaction, content, albums)
            writer.publish(transaction, content, analysis)
            checkpoints.discard(transaction, writer.space.stored, survey.digest)
            for file in video.files:
                self._recorder.attach(transaction, file, content)
        log.info("Indexed %s (%.1f s)", video.files[0].path, footage.duration)
        if footage.damage:
            reason = f"indexed in part: {footage.damage}"
            self._report.warnings += [Problem(file.path, reason) for file in video.files]
        del self._videos[survey.digest]
        self._waiting.release(video.files[0])
        self._advance(video.files[0], 0, files=1)
        self._published += 1
        if self._published % _VIDEOS_BETWEEN_COMPACTIONS == 0:
            writer.compact(busy=True)

    def _is_live(self, video: _Video) -> bool:
        return self._videos.get(video.survey.digest) is video

    def _take(self, video: _Video, checkpoint: Checkpoint) -> float:
        """Counts a segment as done, and returns its length in seconds."""
        video.checkpoints[checkpoint.number] = checkpoint
        seconds = float(np.ptp(video.survey.segments[checkpoint.number].edges))
        share = seconds / max(seconds, video.survey.footage.duration, 1e-9)
        self._advance(video.files[0], (1 - _SURVEY_SHARE) * share)
        return seconds

    def _advance(self, file: File, share: float, files: int = 0) -> None:
        now = self._progress
        fraction = min(1.0, now.fraction + share * (file.size + 1) / self._bytes)
        self._progress = dataclasses.replace(
            now, files_done=now.files_done + files, fraction=fraction, path=file.path
        )
