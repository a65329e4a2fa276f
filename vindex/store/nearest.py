"""Finds the events nearest to a probe: in the FAISS file, and exactly among those newer than it.

Removed videos stay in the file until it is next written, so callers check what they are given.
"""

import contextlib
import dataclasses
import hashlib
import math
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vindex.store import events, packing
from vindex.store.events import Events
from vindex.store.handles import Snapshot
from vindex.store.settings import Settings, VectorFile

# In a clustered file: events scanned for each result, and at least this times the root of all.
_SCANNED_PER_RESULT, _SCANNED_PER_ROOT = 25, 80
_MOST_CACHED_EVENTS = 1_000_000


@dataclass(frozen=True)
class Found:
    """Events, best first."""

    ids: NDArray[np.int64]
    scores: NDArray[np.float32]
    complete: bool  # There are no others.


def best_of(parts: list[tuple[NDArray[np.int64], NDArray[np.float32]]], count: int) -> Found:
    ids, scores = (np.concatenate(part) for part in zip(*parts, strict=True))
    kept = np.argpartition(-scores, count)[:count] if len(ids) > count else np.arange(len(ids))
    kept = kept[np.lexsort((ids[kept], -scores[kept]))]
    return Found(ids[kept], scores[kept], complete=len(ids) < count)


def file_digest(path: Path) -> str | None:
    import xxhash

    with contextlib.suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
    return None


def open_mapped(folder: Path, file: VectorFile | None) -> Any:
    """A read-only FAISS index, or None if the file is not the one that was recorded."""
    with contextlib.suppress(OSError, RuntimeError, MemoryError):
        if file and (path := folder / file.name).stat().st_size == file.size:
            import faiss

            # FAISS's own mapping turns read-ahead off, so a cluster would come page by page.
            mapped = np.memmap(path, mode="r")
            index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(mapped), mapped.size))
            index.referenced_objects = [mapped]
            if index.ntotal == file.events:
                return index
    return None


class Nearest:
    """One reader's view of the event vectors of one generation. Safe to call from many threads."""

    def __init__(self, folder: Path, dimension: int) -> None:
        self._folder, self._dimension = folder, dimension
        self._lock = threading.Lock()
        self._file: VectorFile | None = None
        self._index: Any = None
        self._newer: list[Events] = []
        self._newest = 0

    def search(
        self, snapshot: Snapshot, settings: Settings, probe: NDArray[np.float32], count: int
    ) -> Found:
        index, newer, newest = self._refresh(snapshot, settings)
        parts = [(np.empty(0, np.int64), np.empty(0, np.float32))]
        is_whole = True
        if index is not None and index.ntotal:
            ids, scores, is_whole = _search(index, probe, count)
            parts.append((ids, scores))
        parts += [(page.ids, packing.products(page.vectors, probe)) for page in newer]
        if events.newest_content(snapshot) > newest:  # too many to keep in memory
            pages = events.read_after(snapshot, newest, self._dimension)
            parts += [(page.ids, packing.products(page.vectors, probe)) for page in pages]
        found = best_of(parts, count)
        return dataclasses.replace(found, complete=found.complete and is_whole)

    def _refresh(self, snapshot: Snapshot, settings: Settings) -> tuple[Any, list[Events], int]:
        with self._lock:
            file = settings.vector_file
            # If a writer has replaced the file since this snapshot began, the one in hand serves.
            if file and file != self._file and (index := open_mapped(self._folder, file)):
                self._file, self._index, self._newer, self._newest = file, index, [], file.covers
            newest = events.newest_content(snapshot)
            if newest > self._newest:
                held = sum(len(page.ids) for page in self._newer)
                if held + events.count(snapshot, after=self._newest) <= _MOST_CACHED_EVENTS:
                    self._newer = [
                        *self._newer,
                        *events.read_after(snapshot, self._newest, self._dimension),
                    ]
                    self._newest = newest
            return self._index, self._newer, self._newest


def _search(
    index: Any, probe: NDArray[np.float32], count: int
) -> tuple[NDArray[np.int64], NDArray[np.float32], bool]:
    """Also says whether it scanned everything. Few results do not, since clusters may be empty."""
    import faiss

    parameters, share = None, 1.0
    if isinstance(index, faiss.IndexIVF):
        scanned = max(_SCANNED_PER_ROOT * index.ntotal**0.5, _SCANNED_PER_RESULT * count)
        share = min(1.0, scanned / index.ntotal)
        parameters = faiss.SearchParametersIVF(nprobe=math.ceil(index.nlist * share))
    scores, ids = index.search(probe[None], min(count, index.ntotal), params=parameters)
    return ids[ids >= 0], scores[ids >= 0], share == 1
