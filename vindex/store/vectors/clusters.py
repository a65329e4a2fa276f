"""Fits and fills FAISS's inverted file, so that rare footage is found as surely as common.

Rare footage lies far from its cluster's mean. So a search ranks clusters by mean plus radius: each
cluster's centroid holds its radius in an extra last dimension, where events have 0. The events that
are farthest from every mean go in the *outlier* cluster, which every search reads. GPUs, where they
work, find the nearest means.
"""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned
from numpy.typing import NDArray

from vindex.errors import UnreadableError
from vindex.store.vectors.events import Events
from vindex.system.workers import WorkerPool

_POINTS_PER_CLUSTER = 40
_EVENTS_WORTH_A_GPU = 200_000
_OUTLIERS, _OUTLIER_SHARE, _OUTLIER_RADIUS = 0, 0.01, 1e6
_ROWS_AT_ONCE = 16_384
_WHOLE_BYTES = faiss.ScalarQuantizer.QT_8bit_direct_signed

Floats = NDArray[np.float32]


def nearest_finder(dimension: int, events: int) -> Any:
    """An empty exact index, with which to assign so many events to clusters."""
    if events >= _EVENTS_WORTH_A_GPU and faiss.get_num_gpus():
        # On a GPU that is full, or that it was not built for, FAISS aborts. So a child tries first.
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


def widened(vectors: NDArray[np.int8]) -> Floats:
    return np.pad(vectors, ((0, 0), (0, 1))).astype(np.float32)


def flat(dimension: int) -> Any:
    """For few events, all of which every search reads."""
    codes = faiss.IndexScalarQuantizer(dimension, _WHOLE_BYTES, faiss.METRIC_INNER_PRODUCT)
    return faiss.IndexIDMap(codes)


def fit(pages: Iterable[Events], total: int, finder: Any) -> Any:
    """An empty inverted file. The outliers' centroid notes the distance that makes an outlier."""
    count, dimension = round(2 * total**0.5), finder.d
    random, share = np.random.default_rng(0), _POINTS_PER_CLUSTER * count / total
    sample = widened(
        np.concatenate([page.vectors[random.random(len(page.ids)) < share] for page in pages])
    )
    clustering = faiss.Clustering(dimension, count)
    clustering.niter, clustering.min_points_per_centroid, clustering.spherical = 8, 1, True
    clustering.train(sample, finder)
    nearest = finder.assign(sample, 1).ravel()
    means = np.zeros((count, dimension), np.float32)
    np.add.at(means, nearest, sample)
    means /= np.bincount(nearest, minlength=count).clip(1)[:, None]
    keys = np.insert(means, _OUTLIERS, 0, axis=0)
    keys[_OUTLIERS, -1] = _OUTLIER_RADIUS
    keys[_OUTLIERS, 0] = np.quantile(_distances(sample, means, nearest), 1 - _OUTLIER_SHARE)
    quantizer = faiss.IndexFlatIP(dimension)
    quantizer.add(keys)
    index = faiss.IndexIVFScalarQuantizer(
        quantizer, dimension, len(keys), _WHOLE_BYTES, faiss.METRIC_INNER_PRODUCT, False
    )
    index.is_trained = True
    return index


def fill(index: Any, pages: Iterable[Events], finder: Any) -> None:
    keys = index.quantizer.reconstruct_n(0, index.nlist)
    farthest, means = keys[_OUTLIERS, 0], keys[1:].copy()
    squares = np.square(keys[:, -1]) * sizes(index)
    means[:, -1] = 0
    finder.reset()
    finder.add(means / np.linalg.norm(means, axis=1, keepdims=True).clip(1e-6))
    for page in pages:
        vectors = widened(page.vectors)
        nearest = finder.assign(vectors, 1).ravel()
        distances = _distances(vectors, means, nearest)
        lists = np.where(distances > farthest, _OUTLIERS, nearest + 1)
        squares += np.bincount(lists, np.square(distances), len(keys))
        add_preassigned(index, vectors, lists, page.ids)
    keys[1:, -1] = np.sqrt(squares / sizes(index).clip(1))[1:]
    index.quantizer.reset()
    index.quantizer.add(keys)


def sizes(index: Any) -> NDArray[np.int64]:
    """Of each cluster, the outliers first."""
    return np.array([index.invlists.list_size(number) for number in range(index.nlist)])


def _distances(vectors: Floats, means: Floats, nearest: NDArray[np.int64]) -> Floats:
    parts = (slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(vectors), _ROWS_AT_ONCE))
    return np.concatenate([np.linalg.norm(vectors[p] - means[nearest[p]], axis=1) for p in parts])
