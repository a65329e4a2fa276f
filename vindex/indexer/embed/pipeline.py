"""Takes files through survey, features and publication, a bounded number of tasks at a time."""

import dataclasses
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
from vindex.indexer.options import Options
from vindex.indexer.scan.walk import File, current_stamp
from vindex.indexer.writer import Writer
from vindex.media.types import Segment, Survey
from vindex.records import Problem, Progress, Report
from vindex.store import Transaction
from vindex.store.assets import tombstones
from vindex.store.content import checkpoints, contents, thumbnails
from vindex.store.content.checkpoints import Checkpoint
from vindex.store.text import speech
from vindex.vectors.frames import Frames

_SURVEY_SHARE = 0.1  # of a file's work, for the progress display
_VIDEOS_BETWEEN_COMPACTIONS = 200
_BYTES_WORTH_A_GPU = 50 << 20  # Up to here, a CPU is done about as soon as a GPU has started.


class Recorder(Protocol):
    """Hears what each file turned out to be."""

    def attach(self, transaction: Transaction, file: File, content: int) -> None: ...

    def fail(self, transaction: Transaction, file: File, error: UnreadableError) -> None: ...

    def ignore(self, transaction: Transaction, file: File) -> None: ...


@dataclass(eq=False)
class _Job:
    """One video's bytes on their way in, and the files that hold them."""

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
        ledger: Recorder,
        report: Report,
        files: Sequence[File],
    ) -> None:
        """`files` are those of all the runs to come, which progress is measured against."""
        self._writer, self._extractor = writer, extractor
        self._ledger, self._report = ledger, report
        self._waiting: deque[File] = deque()
        self._segments: deque[tuple[_Job, Segment]] = deque()
        self._jobs: dict[str, _Job] = {}
        self._flying: dict[Future[Any], Callable[[Future[Any]], None]] = {}
        self._published = 0
        self._progress = Progress("indexing", files=len(files))
        self._bytes = sum(file.size + 1 for file in files)

    def run(self, files: Sequence[File]) -> None:
        self._waiting.extend(files)
        while self._waiting or self._segments or self._flying:
            self._extractor.check()
            self._submit()
            if not self._flying and not self._extractor.capacity:
                time.sleep(0.2)  # A cluster has no workers just now.
            for future in wait(self._flying, timeout=0.2, return_when=FIRST_COMPLETED).done:
                self._flying.pop(future)(future)
            self._writer.observer.report(self._progress)

    def _submit(self) -> None:
        while len(self._flying) < self._extractor.capacity:
            if self._segments:
                job, segment = self._segments.popleft()
                if self._is_live(job):
                    self._flying[self._extractor.features(job.files[0].path, segment)] = partial(
                        self._extracted, job
                    )
            elif self._waiting:
                file = self._waiting.popleft()
                self._flying[self._extractor.survey(file.path)] = partial(self._surveyed, file)
            else:
                return

    def _surveyed(self, file: File, future: "Future[Survey | None]") -> None:
        with self._writer.transaction() as transaction:
            try:
                survey = future.result()
                _require_unchanged(file)
            except UnreadableError as error:
                self._ledger.fail(transaction, file, error)
                return self._advance(file, 1, files=1)
            if tombstones.was_removed(transaction, file.path, survey.digest if survey else None):
                pass
            elif survey is None:
                self._ledger.ignore(transaction, file)
            elif (
                content := contents.find(transaction, survey.digest)
            ) and self._writer.has_embedded(transaction, content):
                self._ledger.attach(transaction, file, content)
            elif survey.digest in self._jobs:
                self._jobs[survey.digest].files.append(file)
            else:
                return self._begin(transaction, _Job(survey, [file]))
        return self._advance(file, 1, files=1)

    def _begin(self, transaction: Transaction, job: _Job) -> None:
        """Queue the segments that no earlier build has finished."""
        survey = job.survey
        self._jobs[survey.digest] = job
        self._advance(job.files[0], _SURVEY_SHARE)
        staged = checkpoints.staged(transaction, self._writer.space.stored, survey.digest)
        done = {(piece.number, piece.frames.edges[0]): piece for piece in staged}
        *earlier, last = survey.segments
        for segment in earlier:
            if piece := done.get((segment.number, segment.edges[0])):
                self._take(job, piece)
            else:
                self._segments.append((job, segment))
        self._segments.append((job, last))  # Always, since a result is what publishes a video.

    def _extracted(self, job: _Job, future: "Future[Checkpoint]") -> None:
        if not self._is_live(job):
            return
        file, digest = job.files[0], job.survey.digest
        try:
            piece = future.result()
            _require_unchanged(file)
        except UnreadableError as error:
            with self._writer.transaction() as transaction:
                self._ledger.fail(transaction, file, error)
            self._waiting.extend(job.files[1:])  # The fault may lie with this copy alone.
            self._advance(file, 0, files=2 - len(job.files))
            del self._jobs[digest]
            return
        self._report.seconds += self._take(job, piece)
        self._progress = dataclasses.replace(self._progress, seconds_done=self._report.seconds)
        if len(job.checkpoints) == len(job.survey.segments):
            self._publish(job)
        else:
            with self._writer.transaction() as transaction:
                checkpoints.stage(transaction, self._writer.space.stored, digest, file.path, piece)

    def _publish(self, job: _Job) -> None:
        writer, survey = self._writer, job.survey
        parts = [job.checkpoints[segment.number] for segment in survey.segments]
        frames = Frames.joined([piece.frames for piece in parts])
        analysis = writer.space.analyse(frames, writer.observer.check_cancelled)
        footage = dataclasses.replace(survey.footage, duration=round(survey.footage.duration, 3))
        damaged = [piece.damaged_at for piece in parts if piece.damaged_at is not None]
        if damaged and not footage.damage:
            footage = dataclasses.replace(footage, damage=f"damaged near {damaged[0]:.0f} s")
        if footage.damage:
            reason = f"indexed in part: {footage.damage}"
            self._report.warnings += [Problem(file.path, reason) for file in job.files]
        with writer.transaction() as transaction:
            if not (content := contents.find(transaction, survey.digest)):
                content = contents.add(transaction, survey.digest, footage, survey.landmarks)
                for track in survey.cues:
                    speech.add_subtitles(transaction, track, content=content)
            elif footage.damage:
                contents.replace(transaction, content, footage)
            albums = {float(piece.frames.edges[0]): piece.album for piece in parts}
            thumbnails.replace(transaction, content, albums)
            writer.publish(transaction, content, analysis)
            checkpoints.discard(transaction, writer.space.stored, survey.digest)
            for file in job.files:
                self._ledger.attach(transaction, file, content)
        del self._jobs[survey.digest]
        self._advance(job.files[0], 0, files=1)
        self._published += 1
        if self._published % _VIDEOS_BETWEEN_COMPACTIONS == 0:
            writer.compact(busy=True)

    def _is_live(self, job: _Job) -> bool:
        return self._jobs.get(job.survey.digest) is job

    def _take(self, job: _Job, piece: Checkpoint) -> float:
        """Returns its seconds."""
        job.checkpoints[piece.number] = piece
        seconds = float(np.ptp(job.survey.segments[piece.number].edges))
        share = seconds / max(seconds, job.survey.footage.duration, 1e-9)
        self._advance(job.files[0], (1 - _SURVEY_SHARE) * share)
        return seconds

    def _advance(self, file: File, share: float, files: int = 0) -> None:
        now = self._progress
        fraction = min(1.0, now.fraction + share * (file.size + 1) / self._bytes)
        self._progress = dataclasses.replace(
            now, files_done=now.files_done + files, fraction=fraction, path=file.path
        )


def _require_unchanged(file: File) -> None:
    if current_stamp(file.path) != file.stamp:
        raise UnreachableError("it changed while it was being read; the next build will try again")
