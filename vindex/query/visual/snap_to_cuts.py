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
from vindex.system.cores import usable_cores
from vindex.system.workers import WorkerPool


def exact(snapshot: Snapshot, workers: WorkerPool, hits: Sequence[Hit]) -> list[Hit | None]:
    """None for a hit whose file cannot be read just now. Hits by words stay as they are."""

    def moved(hit: Hit, landmarks: Landmarks) -> Hit | None:
        if hit.matched != "picture":
            return hit
        entry = hit.holders[0]
        try:
            file, duration = entry.file_as_indexed(), entry.asset.duration or 0
            times = [hit.start, hit.end]
            start, end = workers.call(tasks.seek.exact_times, file, landmarks, times, duration)
        except (NotFoundError, UnreadableError):
            return None
        return dataclasses.replace(hit, start=start, end=end) if start < end else hit

    read = functools.cache(lambda content: contents.read_landmarks(snapshot, content))
    marks = [read(content_of(hit.holders[0])) for hit in hits]
    with ThreadPoolExecutor(usable_cores(), "vindex-exact") as threads:
        return list(threads.map(moved, hits, marks))
