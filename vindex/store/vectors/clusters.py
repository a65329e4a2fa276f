"""Groups events into clusters, so that a search finds rare footage as surely as common.

Rare footage lies far from its cluster's mean. So a search ranks clusters by mean plus radius: each
cluster's centroid holds its radius in an extra last dimension, where events have 0. The events that
are farthest from every mean go in the *outlier* cluster, which every search reads. GPUs, where they
work, find the nearest means.
"""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from vindex.errors import UnreadableError
from vindex.store.vectors.events import Events
from vindex.system.workers import WorkerPool

_POINTS_PER_CLUSTER, _ITERATIONS = 40, 8  # of k-means
_EVENTS_WORTH_A_GPU = 200_000
_OUTLIERS, _OUTLIER_RADIUS = 0, 1e6  # The cluster's number, and a radius that ranks it first.
# Every search reads the outliers. They are this share of the events, but in a large index no more
# than this many times the square root of the number of events, which is how a cluster grows.
_OUTLIER_SHARE, _OUTLIERS_PER_ROOT = 0.01, 10
_STALE_OUTLIER_GROWTH = 10
_ROWS_AT_ONCE = 8192
WHOLE_BYTES = faiss.ScalarQuantizer.QT_8bit_direct_signed

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Clusters:
    """The first is the outliers'. Its centroid begins with the distance that makes an outlier."""

    centroids: Floats
    sizes: NDArray[np.int64]

    @property
    def are_stale(self) -> bool:
        """Whether footage of a new kind has made so many outliers that it needs new clusters."""
        usual = _usual_outliers(int(self.sizes.sum()))
        return bool(self.sizes[_OUTLIERS] > _STALE_OUTLIER_GROWTH * usual)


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


def codes_of(vectors: NDArray[np.int8]) -> NDArray[np.uint8]:
    """Event vectors as FAISS stores them: with the extra dimension, and 128 added to each byte."""
    return np.pad(vectors, ((0, 0), (0, 1))).view(np.uint8) ^ np.uint8(128)


def fit(pages: Iterable[Events], total: int, finder: Any) -> Clusters:
    """Empty clusters, from a sample of `total` events. As floats, the sample could take 1 GB."""
    count, dimension = round(2 * total**0.5), finder.d
    sample = _sample(pages, total, _POINTS_PER_CLUSTER * count, dimension)
    codec = faiss.IndexScalarQuantizer(dimension, WHOLE_BYTES)
    clustering = faiss.Clustering(dimension, count)
    clustering.niter, clustering.decode_block_size = _ITERATIONS, _ROWS_AT_ONCE
    clustering.min_points_per_centroid, clustering.spherical = 1, True
    clustering.train_encoded(sample, codec, finder)

    parts = np.split(sample, range(_ROWS_AT_ONCE, len(sample), _ROWS_AT_ONCE))
    nearest = [finder.assign(codec.sa_decode(part), 1).ravel() for part in parts]
    means = np.zeros((count, dimension), np.float32)
    for part, numbers in zip(parts, nearest, strict=True):
        np.add.at(means, numbers, codec.sa_decode(part))
    means /= np.bincount(np.concatenate(nearest), minlength=count).clip(1)[:, None]
    distances = [
        _distances(codec.sa_decode(part), means[numbers])
        for part, numbers in zip(parts, nearest, strict=True)
    ]
    farthest = np.quantile(np.concatenate(distances), 1 - _usual_outliers(total) / total)
    centroids = np.insert(means, _OUTLIERS, 0, axis=0)
    centroids[_OUTLIERS, [0, -1]] = farthest, _OUTLIER_RADIUS
    return Clusters(centroids, np.zeros(len(centroids), np.int64))


def assign(
    clusters: Clusters, pages: Iterable[Events], finder: Any
) -> tuple[Clusters, NDArray[np.int32]]:
    """The clusters' sizes and radii with these events added, and each event's cluster."""
    centroids = clusters.centroids.copy()
    farthest, means = centroids[_OUTLIERS, 0], centroids[1:].copy()
    means[:, -1] = 0
    finder.reset()
    finder.add(means / np.linalg.norm(means, axis=1, keepdims=True).clip(1e-6))
    squares, sizes = np.square(centroids[:, -1]) * clusters.sizes, clusters.sizes.copy()
    assigned = [np.empty(0, np.int32)]
    for page in pages:
        vectors = np.pad(page.vectors, ((0, 0), (0, 1))).astype(np.float32)
        nearest = finder.assign(vectors, 1).ravel()
        distances = _distances(vectors, means[nearest])
        numbers = np.where(distances > farthest, _OUTLIERS, nearest + 1)
        squares += np.bincount(numbers, np.square(distances), len(centroids))
        sizes += np.bincount(numbers, minlength=len(centroids))
        assigned.append(numbers.astype(np.int32))
    centroids[1:, -1] = np.sqrt(squares / sizes.clip(1))[1:]
    return Clusters(centroids, sizes), np.concatenate(assigned)


def _sample(pages: Iterable[Events], total: int, count: int, dimension: int) -> NDArray[np.uint8]:
    chosen = np.sort(np.random.default_rng(0).choice(total, min(count, total), replace=False))
    sample, seen = np.empty((len(chosen), dimension), np.uint8), 0
    for page in pages:
        here = slice(*np.searchsorted(chosen, [seen, seen + len(page.ids)]))
        sample[here] = codes_of(page.vectors[chosen[here] - seen])
        seen += len(page.ids)
    return sample


def _usual_outliers(total: int) -> float:
    return float(min(_OUTLIER_SHARE * total, _OUTLIERS_PER_ROOT * total**0.5))


def _distances(vectors: Floats, means: Floats) -> Floats:
    offsets = vectors - means
    return np.asarray(np.sqrt(np.vecdot(offsets, offsets)), np.float32)
