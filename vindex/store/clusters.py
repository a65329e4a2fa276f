"""Fits and fills FAISS's inverted file. GPUs, where they work, find the nearest centroids."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from vindex.errors import UnreadableError
from vindex.store import packing
from vindex.store.events import Events
from vindex.system.workers import WorkerPool

_POINTS_PER_CLUSTER = 40
_EVENTS_WORTH_A_GPU = 200_000


def nearest_finder(dimension: int, events: int) -> Any:
    """An empty exact index, to place so many events with."""
    if events >= _EVENTS_WORTH_A_GPU and faiss.get_num_gpus():
        # On a GPU that is full, or that it was not built for, FAISS aborts. So a child goes first.
        with contextlib.closing(WorkerPool(1)) as child, contextlib.suppress(UnreadableError):
            child.call(try_gpus, dimension)
            return faiss.index_cpu_to_all_gpus(faiss.IndexFlatIP(dimension))
    return faiss.IndexFlatIP(dimension)


def try_gpus(dimension: int) -> Iterator[bool]:
    """Worker task."""
    finder = faiss.index_cpu_to_all_gpus(faiss.IndexFlatIP(dimension))
    finder.add(np.eye(dimension, dtype=np.float32))
    finder.search(np.eye(dimension, dtype=np.float32), 1)
    yield True


def fit(pages: Iterable[Events], total: int, finder: Any) -> Any:
    clusters = round(2 * total**0.5)
    random, share = np.random.default_rng(0), _POINTS_PER_CLUSTER * clusters / total
    sample = [packing.unpack(page.vectors[random.random(len(page.ids)) < share]) for page in pages]
    index = faiss.index_factory(finder.d, f"IVF{clusters},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.by_residual, index.clustering_index = False, finder
    index.cp.niter, index.cp.min_points_per_centroid = 8, 1
    index.train(np.concatenate(sample))
    index.clustering_index = None
    return index


def fill(index: Any, pages: Iterable[Events], finder: Any) -> None:
    finder.reset()
    finder.add(index.quantizer.reconstruct_n(0, index.nlist))
    for page in pages:
        vectors = packing.unpack(page.vectors)
        add_preassigned(index, vectors, finder.assign(vectors, 1).ravel(), page.ids)
