"""Moves the ends of hits onto the very frames of their cuts, by decoding around them."""

import dataclasses
import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from vindex.errors import NotFoundError, UnreadableError
from vindex.media import tasks
from vindex.media.types import Landmarks
from vindex.query.types import Hit
from vindex.query.visual.embedding import content_of
from vindex.store import Snapshot
from vindex.store.content import contents
from vindex.store.vectors import embeddings, frames, spaces
from vindex.system.cores import usable_cores
from vindex.system.workers import WorkerPool


def exact(snapshot: Snapshot, workers: WorkerPool, hits: Sequence[Hit]) -> list[Hit | None]:
    """None for a hit whose file cannot be read just now. Hits by words stay as they are."""

    @functools.cache
    def stored(content: int) -> tuple[Landmarks, list[float]]:
        embedding = embeddings.find(snapshot, spaces.current(snapshot), content)
        cuts = frames.shot_edges(snapshot, embedding)[1:-1].tolist() if embedding else []
        return contents.read_landmarks(snapshot, content), cuts

    def moved(hit: Hit, landmarks: Landmarks, cuts: list[float]) -> Hit | None:
        if hit.matched != "picture":
            return hit
        entry = hit.holders[0]
        try:
            file, duration = entry.file_as_indexed(), entry.asset.duration or 0
            times = [hit.start, hit.end]
            start, end = workers.call(
                tasks.exact.exact_times, file, landmarks, times, duration, cuts
            )
        except (NotFoundError, UnreadableError):
            return None
        return dataclasses.replace(hit, start=start, end=end) if start < end else hit

    # The snapshot is read here, because it belongs to this thread.
    jobs = [(hit, *stored(content_of(hit.holders[0]))) for hit in hits]
    with ThreadPoolExecutor(usable_cores(), "vindex-exact") as threads:
        return list(threads.map(lambda job: moved(*job), jobs))
