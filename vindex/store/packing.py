"""Vectors as one byte a dimension, with a scale for each. Similarities move by about 0.001."""

import numpy as np
from numpy.typing import NDArray

Packed = NDArray[np.void]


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


def products(packed: Packed, probe: NDArray[np.float32]) -> NDArray[np.float32]:
    """`unpack(packed) @ probe`, a cache-sized part at a time, on this thread alone."""
    result = np.empty(len(packed), np.float32)
    for at in range(0, len(packed), 512):
        result[at : at + 512] = np.vecdot(packed["values"][at : at + 512].astype(np.float32), probe)
    result *= packed["scale"]
    return result
