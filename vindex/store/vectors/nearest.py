"""Finds the events that best fit a query: in the FAISS file, and among those newer than it.

Removed videos stay in the file until it is next written, so callers check what they are given.
"""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vindex.store.db.handles import Snapshot
from vindex.store.vectors import embeddings, events, vector_file
from vindex.store.vectors.embeddings import Mark
from vindex.store.vectors.events import Events
from vindex.store.vectors.spaces import StoredSpace, VectorFile
from vindex.store.vectors.vector_file import Scored
from vindex.vectors import packing

# A search of a clustered file scans this many times the square root of its number of events. That
# is a wide margin: a third as many give the same first hit for over 99% of queries. So from about
# 1,000 hours to 9,000 the scan does not grow, and a search takes hardly any longer.
_SCANNED_PER_ROOT, _STEADY_FROM_EVENTS, _MARGIN = 120, 1_250_000, 3
_MOST_CACHED_EVENTS = 1_000_000


@dataclass(frozen=True)
class Found:
    """Events, best first. Asked for more, a search gives the same ones and then others."""

    ids: NDArray[np.int64]
    products: NDArray[np.float32]
    is_exhausted: bool  # The clusters that were scanned hold no more.
    is_whole: bool = True  # Every cluster was scanned.


def best_of(parts: Sequence[Scored], count: int) -> Found:
    ids, products = (np.concatenate(column) for column in zip(*parts, strict=True))
    is_all = len(ids) < count
    # Those that tie for the last place wait, since a part may have left some of them out.
    kept = np.flatnonzero(
        products > (-np.inf if is_all else np.partition(products, -count)[-count])
    )
    kept = kept[np.lexsort((ids[kept], -products[kept]))]
    return Found(ids[kept], products[kept], is_all)


def _scanned_share(event_count: int) -> float:
    usual = _SCANNED_PER_ROOT * math.sqrt(event_count)
    steady = _SCANNED_PER_ROOT * math.sqrt(_STEADY_FROM_EVENTS)
    return min(usual, max(steady, usual / _MARGIN)) / event_count


@dataclass(frozen=True)
class _Held:
    """A FAISS file, and the events after it up to `last`."""

    space: int = 0
    file: VectorFile | None = None
    index: Any = None
    newer: tuple[Events, ...] = ()
    last: Mark = Mark()  # noqa: RUF009 (it is frozen)


class Nearest:
    """One reader's view of an index's event vectors. Safe to call from many threads."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock, self._held = folder, threading.Lock(), _Held()
        self._refused: VectorFile | None = None

    def close(self) -> None:
        self._held = _Held()

    def search(
        self,
        snapshot: Snapshot,
        space: StoredSpace,
        query: NDArray[np.float32],
        count: int,
        breadth: float,
    ) -> Found:
        """Scans `breadth` times as much of a clustered file as an unfiltered search needs."""
        newest = embeddings.newest(snapshot, space)
        held, share = self._refreshed(snapshot, space, newest), 1.0
        parts = [(np.empty(0, np.int64), np.empty(0, np.float32))]
        if held.file:
            if held.file.trained_on:
                share = min(1.0, breadth * _scanned_share(held.file.events))
            parts.append(vector_file.search(held.index, query, count, share))
        parts += [(page.ids, packing.products(page.vectors, query)) for page in held.newer]
        if newest.id > held.last.id:  # too many to keep in memory
            pages = events.read_between(snapshot, space, held.last.id, newest.id)
            parts += [(page.ids, packing.products(page.vectors, query)) for page in pages]
        return replace(best_of(parts, count), is_whole=share == 1)

    def _refreshed(self, snapshot: Snapshot, space: StoredSpace, newest: Mark) -> _Held:
        with self._lock:
            held, file = self._held, space.vector_file
            if file and file not in (held.file, self._refused):
                if (index := vector_file.open_mapped(self._folder, file)) is not None:
                    held = _Held(space.id, file, index, (), Mark(file.covers, file.mark))
                self._refused = file if index is None else None
            # If a writer has replaced the file since this snapshot began, the one in hand serves;
            # but not if it is of another space, or of what an index held before it was restored.
            covered = Mark(held.file.covers, held.file.mark) if held.file else Mark()
            is_recorded = held.file == file
            if held.space != space.id or not (is_recorded or covered.stands(snapshot)):
                held = _Held(space.id)
            elif held.last != covered and not held.last.stands(snapshot):
                held = replace(held, newer=(), last=covered)
            if newest.id > held.last.id:
                count = embeddings.event_count(snapshot, space, after=held.last.id)
                if count + sum(len(page.ids) for page in held.newer) <= _MOST_CACHED_EVENTS:
                    pages = events.read_between(snapshot, space, held.last.id, newest.id)
                    held = replace(held, newer=(*held.newer, *pages), last=newest)
            self._held = held
            return held
