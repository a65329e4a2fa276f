"""The frames of an embedding, in blocks of half a window, each with its window's slots."""

import functools
import math
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vindex.errors import DamagedError
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.vectors.embeddings import Embedding
from vindex.store.vectors.spaces import StoredSpace
from vindex.vectors import packing
from vindex.vectors.frames import Frames, Window

# `row` is the frame's vector among the block's. Frames that share one store it once.
_FRAME = np.dtype([("end", "<f8"), ("cut", "?"), ("row", "u1")])
_BLOCKS_AT_ONCE = 200  # bounds the memory that verifying a long video takes
_BLOCKS = (
    "SELECT start, checksum, frames, features, slots FROM blocks "
    "WHERE embedding = ? AND number >= ? AND number < ? ORDER BY number"
)
_HOLDING = (
    "SELECT number, frames FROM blocks WHERE embedding = ? AND (start <= ? OR number = 0) "
    "ORDER BY number DESC LIMIT 1"
)
_TIMES = "SELECT frames FROM blocks WHERE embedding = ? ORDER BY number"
# A search reads a hit's blocks for the decoder, and again for the hit's peak.
_decompressed = functools.lru_cache(maxsize=64)(zlib.decompress)


def write(
    transaction: Transaction,
    space: StoredSpace,
    embedding: int,
    frames: Frames,
    slots: NDArray[np.float16],
) -> None:
    rows = []
    for number, first in enumerate(range(0, len(frames), space.stride_frames)):
        block = frames[first : first + space.stride_frames]
        whole = block.features.view(f"V{block.features.itemsize}")
        is_new = np.append(True, whole[1:] != whole[:-1])
        table = np.empty(len(block), _FRAME)
        table["end"], table["cut"], table["row"] = block.edges[1:], block.cuts, is_new.cumsum() - 1
        own_slots = slots[number : number + 1].astype("<f2")  # The last block begins no window.
        features = _compressed_if_shorter(block.features[is_new].tobytes())
        blobs = table.tobytes(), features, own_slots.tobytes()
        rows.append((embedding, number, float(block.edges[0]), packing.checksum(*blobs), *blobs))
    transaction.sql.exec_driver_sql(
        "INSERT INTO blocks (embedding, number, start, checksum, frames, features, slots) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        rows,
    )


def _compressed_if_shorter(features: bytes) -> bytes:
    """Most bytes of a feature are near zero, so Huffman coding alone saves over a third."""
    coder = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    return min(features, coder.compress(features) + coder.flush(), key=len)


def read(snapshot: Snapshot, space: StoredSpace, embedding: int, first: int, stop: int) -> Frames:
    """Frames `first` to `stop`, all of which the video must have."""
    block, skipped = divmod(first, space.stride_frames)
    rows = _blocks(snapshot, embedding, block, -(-stop // space.stride_frames))
    return _frames(space, rows)[skipped : skipped + stop - first]


def verify(snapshot: Snapshot, space: StoredSpace, embedding: Embedding) -> None:
    """Raises if any of a video's blocks is missing, or does not match its checksum."""
    count = -(-embedding.frame_count // space.stride_frames)
    for first in range(0, count, _BLOCKS_AT_ONCE):
        _blocks(snapshot, embedding.id, first, min(count, first + _BLOCKS_AT_ONCE))


def read_window(
    snapshot: Snapshot, space: StoredSpace, embedding: Embedding, number: int
) -> Window:
    stop = min(number + 2, -(-embedding.frame_count // space.stride_frames))
    rows = _blocks(snapshot, embedding.id, number, stop)
    slots = np.frombuffer(rows[0][-1], "<f2").astype(np.float32)
    return Window(number * space.stride_frames, _frames(space, rows), slots)


def frame_at(snapshot: Snapshot, space: StoredSpace, embedding: int, second: float) -> int:
    """The frame that is on screen then, or the nearest."""
    if not (row := snapshot.driver.execute(_HOLDING, (embedding, second)).fetchone()):
        raise DamagedError.of_vectors()
    ends = np.frombuffer(row[1], _FRAME)["end"]
    return int(row[0] * space.stride_frames + np.searchsorted(ends[:-1], second, side="right"))


def frames_during(
    snapshot: Snapshot, space: StoredSpace, embedding: int, start: float, end: float
) -> tuple[int, int]:
    """The first frame that is on screen between two seconds, and the frame after the last."""
    first = frame_at(snapshot, space, embedding, start)
    return first, frame_at(snapshot, space, embedding, math.nextafter(end, 0)) + 1


def read_times(
    snapshot: Snapshot, embedding: Embedding
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """A whole video's edges and cuts, without its features."""
    rows = snapshot.driver.execute(_TIMES, (embedding.id,))
    table = np.frombuffer(b"".join(data for (data,) in rows), _FRAME)
    if len(table) != embedding.frame_count or not table["end"].all():
        raise DamagedError.of_vectors()
    return np.append(0, table["end"]), table["cut"]


def shot_edges(snapshot: Snapshot, embedding: Embedding) -> NDArray[np.float64]:
    """A video's start, its cuts and its end."""
    edges, cuts = read_times(snapshot, embedding)
    return edges[np.concatenate([[True], cuts[:-1], [True]], dtype=bool)]


def _blocks(snapshot: Snapshot, embedding: int, first: int, stop: int) -> list[Any]:
    rows = snapshot.driver.execute(_BLOCKS, (embedding, first, stop)).fetchall()
    if len(rows) != stop - first or any(row[1] != packing.checksum(*row[2:]) for row in rows):
        raise DamagedError.of_vectors()
    return rows


def _frames(space: StoredSpace, rows: list[Any]) -> Frames:
    layout, parts = packing.layout(space.definition.dimension), []
    for start, _, frames, stored, _ in rows:
        table = np.frombuffer(frames, _FRAME)
        size = (int(table["row"].max()) + 1) * layout.itemsize
        features = _decompressed(stored) if len(stored) < size else stored
        # As opaque records, they are copied whole and not field by field.
        vectors = np.frombuffer(features, f"V{layout.itemsize}")[table["row"]].view(layout)
        parts.append(Frames(vectors, np.append(start, table["end"]), table["cut"]))
    return Frames.joined(parts)
