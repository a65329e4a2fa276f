"""Takes files through survey, features and publication, a bounded number of tasks at a time."""

import dataclasses
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from vindex.errors import UnreachableError, UnreadableError
from vindex.indexer.extraction import Extractor
from vindex.indexer.ledger import Ledger
from vindex.indexer.scan import File, current_stamp
from vindex.indexer.writer import Writer
from vindex.media.records import Segment, Survey
from vindex.records import Progress, Report
from vindex.store import Transaction, contents, packing, retired, speech
from vindex.store.contents import Piece
from vindex.store.packing import Packed

_SURVEY_SHARE = 0.1  # of a file's work, for the progress display
_VIDEOS_BETWEEN_COMPACTIONS = 200


@dataclass(eq=False)
class _Job:
    """One video's bytes on their way in, and the files that hold them."""

    survey: Survey
    files: list[File]
    features: Packed  # filled in as its segments finish
    finished: int = 0
    damaged: list[int] = field(default_factory=list)  # frames


class Pipeline:
    def __init__(
        self,
        writer: Writer,
        extractor: Extractor,
        ledger: Ledger,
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
            if retired.was_removed(transaction, file.path, survey.digest if survey else None):
                pass
            elif survey is None:
                self._ledger.ignore(transaction, file)
            elif content := contents.find(transaction, survey.digest):
                self._ledger.attach(transaction, file, content)
            elif survey.digest in self._jobs:
                self._jobs[survey.digest].files.append(file)
            else:
                layout = packing.layout(self._writer.settings.dimension)
                return self._begin(
                    transaction, _Job(survey, [file], np.empty(len(survey.edges) - 1, layout))
                )
        return self._advance(file, 1, files=1)

    def _begin(self, transaction: Transaction, job: _Job) -> None:
        """Queue the segments that no earlier build has finished."""
        survey, dimension = job.survey, self._writer.settings.dimension
        self._jobs[survey.digest] = job
        self._advance(job.files[0], _SURVEY_SHARE)
        staged = contents.staged(transaction, survey.digest, dimension)
        done = {(piece.first, len(piece.features)): piece for piece in staged}
        *earlier, last = survey.segments
        for segment in earlier:
            if piece := done.get((segment.first, len(segment.wanted))):
                self._take(job, piece)
            else:
                self._segments.append((job, segment))
        self._segments.append((job, last))  # Always, since a result is what publishes a video.

    def _extracted(self, job: _Job, future: "Future[Piece]") -> None:
        if not self._is_live(job):
            return
        file = job.files[0]
        with self._writer.transaction() as transaction:
            try:
                piece = future.result()
                _require_unchanged(file)
            except UnreadableError as error:
                self._ledger.fail(transaction, file, error)
                self._waiting.extend(job.files[1:])  # The fault may lie with this copy alone.
                self._advance(file, 0, files=2 - len(job.files))
                del self._jobs[job.survey.digest]
                return
            self._take(job, piece)
            seconds = float(
                np.ptp(job.survey.edges[piece.first : piece.first + len(piece.features) + 1])
            )
            self._report.seconds += seconds
            self._progress = dataclasses.replace(self._progress, seconds_done=self._report.seconds)
            if job.finished < len(job.survey.segments):
                contents.stage(transaction, job.survey.digest, file.path, piece)
                return
            self._publish(transaction, job)
        self._published += 1
        if self._published % _VIDEOS_BETWEEN_COMPACTIONS == 0:
            self._writer.compact(busy=True)

    def _publish(self, transaction: Transaction, job: _Job) -> None:
        survey = job.survey
        footage = dataclasses.replace(survey.footage, duration=round(survey.footage.duration, 3))
        if job.damaged and not footage.damage:
            where = survey.edges[min(job.damaged)]
            footage = dataclasses.replace(footage, damage=f"damaged near {where:.0f} s")
        content = self._writer.publish(
            transaction, survey.digest, footage, job.features, survey.edges, survey.landmarks
        )
        for track in survey.cues:
            speech.add_subtitles(transaction, track, content=content)
        for file in job.files:
            self._ledger.attach(transaction, file, content)
        del self._jobs[survey.digest]
        self._advance(job.files[0], 0, files=1)

    def _is_live(self, job: _Job) -> bool:
        return self._jobs.get(job.survey.digest) is job

    def _take(self, job: _Job, piece: Piece) -> None:
        job.features[piece.first : piece.first + len(piece.features)] = piece.features
        job.finished += 1
        if piece.damaged_frame is not None:
            job.damaged.append(piece.damaged_frame)
        self._advance(job.files[0], (1 - _SURVEY_SHARE) * len(piece.features) / len(job.features))

    def _advance(self, file: File, share: float, files: int = 0) -> None:
        now = self._progress
        fraction = min(1.0, now.fraction + share * (file.size + 1) / self._bytes)
        self._progress = dataclasses.replace(
            now, files_done=now.files_done + files, fraction=fraction, path=file.path
        )


def _require_unchanged(file: File) -> None:
    if current_stamp(file.path) != file.stamp:
        raise UnreachableError("it changed while it was being read; the next build will try again")
