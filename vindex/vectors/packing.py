"""Vectors as one byte a dimension, and the checksums that guard stored bytes."""

import numpy as np
import xxhash
from numpy.typing import NDArray

Packed = NDArray[np.void]  # each with a scale of its own; similarities move by about 0.001


def layout(dimension: int) -> np.dtype[np.void]:
    return np.dtype([("scale", "<f4"), ("values", "i1", dimension)])


def pack(vectors: NDArray[np.float32]) -> Packed:
    packed = np.empty(len(vectors), layout(vectors.shape[1]))
    packed["scale"] = np.abs(vectors).max(axis=1).clip(1e-12) / 127
    packed["values"] = np.rint(vectors / packed["scale"][:, None])
    return packed


def unpack(packed: Packed) -> NDArray[np.float32]:
    vectors: NDArray[np.float32] = packed["values"].astype(np.float32)
    vectors *= packed["scale"][..., None]
    return vectors


def products(vectors: NDArray[np.int8], query: NDArray[np.float32]) -> NDArray[np.float32]:
    """`vectors @ query`, a cache-sized part at a time, on this thread alone."""
    result = np.empty(len(vectors), np.float32)
    for at in range(0, len(vectors), 256):
        result[at : at + 256] = np.vecdot(vectors[at : at + 256].astype(np.float32), query)
    return result


def checksum(*parts: bytes) -> int:
    """It fits SQLite's signed integers."""
    digest = xxhash.xxh3_64()
    for part in parts:
        digest.update(part)
    return digest.intdigest() >> 1
