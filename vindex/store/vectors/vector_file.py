"""Verifies, maps and searches a FAISS file."""

import functools
import hashlib
import math
import os
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from vindex.errors import UnavailableError, UnreadableError
from vindex.store.vectors.spaces import VectorFile
from vindex.system.cores import usable_cores
from vindex.system.workers import WorkerPool

# On a Mac, FAISS and torch each bring an OpenMP runtime, and a process that loads both aborts. A
# host may import torch at any time, so there FAISS is loaded only in children that do nothing else.
IS_KEPT_APART = sys.platform == "darwin"
# How far a cluster's best event may lie beyond its mean, in deviations along a random direction.
_RADIUS_DEVIATIONS = 4
_SCAN_THREADS = 2  # Two nearly halve the time. Each thread that searches keeps its own helpers.

Scored = tuple[NDArray[np.int64], NDArray[np.float32]]  # ids, and their products with the query


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def is_whole(folder: Path, file: VectorFile) -> bool:
    try:
        return digest_of(folder / file.name) == file.digest
    except OSError:
        return False


def seems_whole(folder: Path, file: VectorFile) -> bool:
    """Trusts the file's size and date. It is hashed only if its date has changed."""
    try:
        status = (folder / file.name).stat()
    except OSError:
        return False
    is_untouched = status.st_mtime_ns == file.modified
    return status.st_size == file.size and (is_untouched or is_whole(folder, file))


def open_mapped(folder: Path, file: VectorFile) -> Any:
    """A read-only FAISS index, or None if the file is not the one that was recorded."""
    if not seems_whole(folder, file):
        return None
    return _Apart.opened(folder / file.name) if IS_KEPT_APART else mapped(folder / file.name)


def mapped(path: Path) -> Any:
    """A read-only FAISS index in this process, or None if FAISS cannot read the file."""
    import faiss

    try:
        # FAISS's own mapping turns read-ahead off, so a cluster would come page by page.
        data = np.memmap(path, mode="r")
        index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(data), data.size))
    except (OSError, RuntimeError, MemoryError):
        return None
    index.referenced_objects = [data]
    if isinstance(index, faiss.IndexIVF):
        index.parallel_mode = 1  # Threads divide one query's clusters among them.
    return index


def search(index: Any, query: NDArray[np.float32], count: int, share: float) -> Scored:
    """The best events in the likeliest `share` of the clusters, and their products."""
    if isinstance(index, _Apart):
        return index.search(query, count, share)
    import faiss

    parameters = None
    if isinstance(index, faiss.IndexIVF):
        parameters = faiss.SearchParametersIVF(nprobe=math.ceil(index.nlist * share))
    per_radius = math.ceil(_RADIUS_DEVIATIONS * math.sqrt(np.square(query).mean()))
    wide = np.append(query, np.float32(min(127, per_radius)))[None]
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(min(threads, usable_cores(), _SCAN_THREADS))  # for this thread only
    try:
        products, ids = index.search(wide, max(1, min(count, index.ntotal)), params=parameters)
    finally:
        faiss.omp_set_num_threads(threads)
    return ids[ids >= 0], products[ids >= 0]


def _work_alone() -> None:
    """In a fork of the host, the thread that forked would wait for helpers that are not there."""
    if faiss := sys.modules.get("faiss"):
        faiss.omp_set_num_threads(1)  # for this thread only


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_work_alone)


class _Apart:
    """A file that a child process has mapped. The child ends with the last reference to this."""

    def __init__(self, path: Path) -> None:
        self._path, self._child = path, WorkerPool(1)
        weakref.finalize(self, self._child.close)

    @classmethod
    def opened(cls, path: Path) -> "_Apart | None":
        apart = cls(path)
        return apart if apart._child.call(_opens, path) else None

    def search(self, query: NDArray[np.float32], count: int, share: float) -> Scored:
        try:
            return self._child.call(_searched, self._path, query, count, share)
        except UnreadableError:
            raise UnavailableError(f"The process that searches {self._path} failed.") from None


_mapped_once = functools.cache(mapped)


def _opens(path: Path) -> Iterator[bool]:
    """Worker task."""
    yield _mapped_once(path) is not None


def _searched(path: Path, query: NDArray[np.float32], count: int, share: float) -> Iterator[Scored]:
    """Worker task."""
    yield search(_mapped_once(path), query, count, share)
