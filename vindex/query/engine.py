"""The read side of an index: requests in, moments out."""

import contextlib
import dataclasses
import functools
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vindex.errors import NotFoundError, UnreadableError, VindexError
from vindex.media import tasks
from vindex.media.timecode import Timecode
from vindex.media.video import Landmarks
from vindex.models.grounder.reference import RANKING, Reference
from vindex.models.grounder.runtime import event_dimension
from vindex.models.loaded import Models
from vindex.models.vectors import Vectors, unit
from vindex.query.searcher import Finding, Searcher, Wanted
from vindex.records import Hits, Moment
from vindex.store import Snapshot, contents, packing, settings
from vindex.store.assets import Entry
from vindex.store.filters import Filter
from vindex.store.nearest import Nearest
from vindex.store.settings import Settings
from vindex.system.cores import usable_cores
from vindex.system.workers import WorkerPool

_GUESSES = 3


@dataclass(frozen=True)
class Example:
    """A stretch of an indexed video, to find more of."""

    entry: Entry
    start: float
    end: float


@dataclass(frozen=True)
class Request:
    subject: str | bytes | Example | None  # a sentence, a picture, a moment, or only spoken words
    said: str | None
    allowed: Filter
    k: int
    offset: int
    min_score: float
    exact: bool
    exhaustive: bool = False


class Engine:
    def __init__(self, folder: Path, models: Models, workers: WorkerPool) -> None:
        self._folder, self._models, self._workers = folder, models, workers
        self._lock = threading.Lock()
        self._nearest: dict[str, Nearest] = {}
        self._threads = ThreadPoolExecutor(usable_cores(), "vindex-ground")

    def close(self) -> None:
        self._threads.shutdown()

    def search(self, snapshot: Snapshot, request: Request) -> Hits:
        current = settings.read(snapshot)
        subject = request.subject
        count = request.offset + request.k
        searcher = Searcher(
            snapshot, current, self._nearest_for(current), request.allowed, self._threads
        )
        if subject is None:
            findings = searcher.heard(str(request.said), count)
        else:
            grounder = self._models.grounder(snapshot, current.generation)
            probes = self._probes(snapshot, current, grounder.reference, subject)
            findings = searcher.seen(
                grounder,
                probes,
                request.said,
                count,
                request.min_score,
                _other_than(subject),
                request.exhaustive,
            )
            if isinstance(subject, str) and not request.said:
                findings = searcher.with_speech(findings, subject, count)
        sure = [finding for finding in findings if finding.score >= request.min_score]
        if not sure and not request.offset:
            return Hits(guesses=map(moment_of, findings[:_GUESSES]))
        page = sure[request.offset :]
        return Hits(map(moment_of, self.exact(snapshot, page) if request.exact else page))

    def relevance(self, snapshot: Snapshot, entry: Entry, text: str) -> list[tuple[float, float]]:
        """When each sampled frame begins, and its evidence for the sentence."""
        current = settings.read(snapshot)
        reference = self._models.grounder(snapshot, current.generation).reference
        probe = self._probes(snapshot, current, reference, text)[RANKING]
        features, edges = contents.read_frames(snapshot, content_of(entry), current.dimension)
        evidence = packing.products(features, probe) - reference.mean @ probe
        return list(zip(edges[:-1].tolist(), evidence.tolist(), strict=True))

    def exact(self, snapshot: Snapshot, findings: list[Finding]) -> list[Finding]:
        """Boundaries of a file that cannot be read just now stay as they were indexed."""

        def moved(finding: Finding, landmarks: Landmarks) -> Finding:
            entry, times = finding.holders[0], [finding.start, finding.end]
            if not finding.said:
                with contextlib.suppress(NotFoundError, UnreadableError):
                    times = self._workers.call(
                        tasks.frames.exact_times,
                        entry.file_as_indexed(),
                        landmarks,
                        times,
                        entry.asset.duration or 0,
                    )
            return (
                dataclasses.replace(finding, start=times[0], end=times[1])
                if times[0] < times[1]
                else finding
            )

        read = functools.cache(lambda content: contents.read_landmarks(snapshot, content))
        marks = [read(content_of(finding.holders[0])) for finding in findings]
        with ThreadPoolExecutor(usable_cores(), "vindex-exact") as threads:
            return list(threads.map(moved, findings, marks))

    def _probes(
        self,
        snapshot: Snapshot,
        current: Settings,
        reference: Reference,
        subject: str | bytes | Example,
    ) -> Vectors:
        if isinstance(subject, Example):
            first = max(0, int(subject.start) - 1)
            features, edges = contents.read_frames(
                snapshot,
                content_of(subject.entry),
                current.dimension,
                first,
                int(subject.end) + 2,
            )
            shares = np.diff(edges.clip(subject.start, subject.end)).astype(np.float32)
            return reference.picture_probes(shares @ packing.unpack(features))
        backbone = self._models.backbone(current.model)
        if isinstance(subject, bytes):
            views = self._workers.call(tasks.photograph.views, subject, backbone.size)
            return reference.picture_probes(unit(backbone.embed_views(views).sum(axis=0)))
        probes: Vectors = reference.sentence_probes(backbone.embed_texts([subject]))[0]
        return probes

    def _nearest_for(self, current: Settings) -> Nearest:
        with self._lock:
            if current.generation not in self._nearest:
                self._nearest = {
                    current.generation: Nearest(self._folder, event_dimension(current.dimension))
                }
            return self._nearest[current.generation]


def content_of(entry: Entry) -> int:
    if entry.content is None:
        raise VindexError(
            f"{entry.asset.path or entry.asset.asset_id} was not indexed: {entry.asset.reason}."
        )
    return entry.content


def moment_of(finding: Finding) -> Moment:
    asset, *copies = (entry.asset for entry in finding.holders)
    timecodes: list[str | None] = [None, None]
    if asset.frame_rate:
        origin = Timecode.parse(asset.timecode or "00:00:00:00", asset.frame_rate)
        timecodes = [str(origin.after(time)) for time in (finding.start, finding.end)]
    return Moment(
        asset_id=asset.asset_id,
        path=asset.path,
        start=round(finding.start, 3),
        end=round(finding.end, 3),
        score=round(finding.score, 4),
        frame_rate=asset.frame_rate,
        start_timecode=timecodes[0],
        end_timecode=timecodes[1],
        offline=asset.state == "offline",
        said=finding.said,
        other_paths=tuple(copy.path for copy in copies if copy.path),
    )


def _other_than(subject: object) -> Wanted | None:
    if not isinstance(subject, Example):
        return None

    def is_other(content: int, first: int, stop: int) -> bool:
        shared = min(stop, subject.end) - max(first, subject.start)
        return (
            content != subject.entry.content
            or shared < min(stop - first, subject.end - subject.start) / 2
        )

    return is_other
