"""Verifies, maps and searches a FAISS file."""

import hashlib
import math
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from vindex.store.spaces import VectorFile

# How far a cluster's best event may lie beyond its mean, in deviations along a random direction.
_RADIUS_DEVIATIONS = 4


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def is_whole(folder: Path, file: VectorFile) -> bool:
    try:
        return digest_of(folder / file.name) == file.digest
    except OSError:
        return False


def seems_whole(folder: Path, file: VectorFile) -> bool:
    """It is read only if it has been written to, or copied, since it was recorded."""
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
    import faiss

    try:
        # FAISS's own mapping turns read-ahead off, so a cluster would come page by page.
        mapped = np.memmap(folder / file.name, mode="r")
        index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(mapped), mapped.size))
    except (OSError, RuntimeError, MemoryError):
        return None
    index.referenced_objects = [mapped]
    return index


def search(
    index: Any, query: NDArray[np.float32], count: int, share: float
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The best events in the likeliest `share` of the clusters, and their products."""
    import faiss

    parameters = None
    if isinstance(index, faiss.IndexIVF):
        parameters = faiss.SearchParametersIVF(nprobe=math.ceil(index.nlist * share))
    per_radius = math.ceil(_RADIUS_DEVIATIONS * math.sqrt(np.square(query).mean()))
    wide = np.append(query, np.float32(min(127, per_radius)))[None]
    products, ids = index.search(wide, max(1, min(count, index.ntotal)), params=parameters)
    return ids[ids >= 0], products[ids >= 0]
