"""Writes events as a file that FAISS reads, with only a batch of them in memory at a time.

`faiss.write_index` needs a whole index in memory, which is 12 GB for 10,000 hours. FAISS's on-disk
lists take a second file, and do not exist on Windows. So FAISS serializes an index that has no
events, and this module appends the lists in FAISS's layout: every cluster's size, and then for each
cluster its vectors followed by its ids.
"""

import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import faiss
import numpy as np
from numpy.typing import NDArray

from vindex.store.vectors.clusters import WHOLE_BYTES, Clusters, codes_of
from vindex.store.vectors.events import Events

_BATCH_BYTES = 64 << 20
_ID_BYTES = 8
_LISTS_TAG = b"ilar"  # FAISS's name for inverted lists that are held in arrays


def write_flat(file: BinaryIO, dimension: int, pages: Iterable[Events]) -> None:
    """For few events, all of which every search reads."""
    codes = faiss.IndexScalarQuantizer(dimension, WHOLE_BYTES, faiss.METRIC_INNER_PRODUCT)
    index = faiss.IndexIDMap(codes)
    for page in pages:
        index.add_sa_codes(codes_of(page.vectors), page.ids)
    file.write(faiss.serialize_index(index))


def clusters_of(index: Any) -> Clusters:
    """Those of a clustered file that has been mapped. None of its events is read."""
    sizes = [index.invlists.list_size(number) for number in range(index.nlist)]
    return Clusters(index.quantizer.reconstruct_n(0, index.nlist), np.array(sizes))


class ClusteredWriter:
    """Fills a file with events. `clusters` has the sizes that they will have when it is full."""

    def __init__(self, file: BinaryIO, clusters: Clusters) -> None:
        file.write(_header(clusters))
        self._file, self._dimension = file, clusters.centroids.shape[1]
        spans = clusters.sizes * (self._dimension + _ID_BYTES)
        # Where in the file each cluster's next vector goes, and its next id.
        self._vectors_at = file.tell() + spans.cumsum() - spans
        self._ids_at = self._vectors_at + clusters.sizes * self._dimension

    def copy(
        self, path: Path, sizes: NDArray[np.int64], check_cancelled: Callable[[], None]
    ) -> None:
        """Adds the events of a file that has the same clusters, with these sizes."""
        with path.open("rb") as source:
            source.seek(path.stat().st_size - int(sizes.sum()) * (self._dimension + _ID_BYTES))
            for number, size in enumerate(sizes.tolist()):
                check_cancelled()
                for places, width in (self._vectors_at, self._dimension), (self._ids_at, _ID_BYTES):
                    for left in range(size * width, 0, -_BATCH_BYTES):
                        self._append(places, number, source.read(min(left, _BATCH_BYTES)))

    def add(self, pages: Iterable[Events], assigned: NDArray[np.int32]) -> None:
        """`assigned` has the cluster of each event."""
        for ids, codes in _batches(pages):
            numbers, assigned = np.split(assigned, [len(ids)])
            order = np.argsort(numbers, kind="stable")
            present, firsts = np.unique(numbers[order], return_index=True)
            for number, rows in zip(present.tolist(), np.split(order, firsts[1:]), strict=True):
                self._append(self._vectors_at, number, codes[rows].tobytes())
                self._append(self._ids_at, number, ids[rows].tobytes())

    def _append(self, places: NDArray[np.int64], number: int, data: bytes) -> None:
        self._file.seek(int(places[number]))
        places[number] += self._file.write(data)


def _header(clusters: Clusters) -> bytes:
    count, dimension = clusters.centroids.shape
    quantizer = faiss.IndexFlatIP(dimension)
    quantizer.add(clusters.centroids)
    index = faiss.IndexIVFScalarQuantizer(
        quantizer, dimension, count, WHOLE_BYTES, faiss.METRIC_INNER_PRODUCT, False
    )
    index.is_trained, index.ntotal = True, int(clusters.sizes.sum())
    before_lists, _, _ = faiss.serialize_index(index).tobytes().rpartition(_LISTS_TAG)
    lists = struct.pack("=4sQQ4sQ", _LISTS_TAG, count, dimension, b"full", count)
    return bytes(before_lists + lists + clusters.sizes.astype(np.uint64).tobytes())


def _batches(pages: Iterable[Events]) -> Iterator[tuple[NDArray[np.int64], NDArray[np.uint8]]]:
    """Ids and codes. Each batch takes two writes for every cluster, so batches are large."""
    ids, codes = [], []
    for page in pages:
        ids.append(page.ids)
        codes.append(codes_of(page.vectors))
        if sum(part.nbytes for part in codes) >= _BATCH_BYTES:
            yield np.concatenate(ids), np.concatenate(codes)
            ids, codes = [], []
    if ids:
        yield np.concatenate(ids), np.concatenate(codes)
