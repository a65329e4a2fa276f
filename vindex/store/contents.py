"""Videos by their bytes: features, slots and facts, and the pieces of those not yet whole."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import bindparam, exists, select

from vindex.media.video import LANDMARK, STRIDE, WINDOW, Footage, Landmarks
from vindex.store import packing
from vindex.store.handles import Snapshot, Transaction
from vindex.store.packing import Packed
from vindex.store.schema import assets, blocks, contents, landmarks, pieces
from vindex.store.sets import among

FOOTAGE_COLUMNS = [contents.c[field.name] for field in dataclasses.fields(Footage)]
_WINDOW_BLOCKS = (
    "SELECT edges, slots, features FROM blocks "
    "WHERE content = ? AND number IN (?, ?) ORDER BY number"
)


@dataclass(frozen=True)
class Piece:
    """The features of one segment."""

    first: int
    features: Packed
    damaged_frame: int | None = None


@dataclass(frozen=True)
class Windows:
    """Windows side by side, padded to full length."""

    features: NDArray[np.int8]  # (window, frame, dimension), each frame on its own scale
    edges: NDArray[np.float64]  # (window, frame + 1), in seconds
    lengths: NDArray[np.int64]
    slots: NDArray[np.float32]  # (window, slot * width)


def footage_of(row: Any) -> Footage:
    values = {column.name: getattr(row, column.name) for column in FOOTAGE_COLUMNS}
    values["frame_rate"] = row.frame_rate and Fraction(row.frame_rate)
    return Footage(**values)


def find(snapshot: Snapshot, digest: str) -> int | None:
    found: int | None = snapshot.sql.scalar(
        select(contents.c.id).where(contents.c.digest == digest)
    )
    return found


def add(
    transaction: Transaction,
    digest: str,
    footage: Footage,
    features: Packed,
    edges: NDArray[np.float64],
    marks: Landmarks | None,
) -> int:
    """Its slots and events must be written in the same transaction."""
    values = vars(footage) | {"frame_rate": footage.frame_rate and str(footage.frame_rate)}
    content: int = transaction.sql.execute(
        contents.insert(), values | {"digest": digest, "frames": len(features), "events": 0}
    ).lastrowid
    transaction.sql.exec_driver_sql(
        "INSERT INTO blocks (content, number, edges, features) VALUES (?, ?, ?, ?)",
        [
            (
                content,
                at // STRIDE,
                edges[at : at + STRIDE + 1].astype("<f8").tobytes(),
                features[at : at + STRIDE].view(np.uint8).data,
            )
            for at in range(0, len(features), STRIDE)
        ],
    )
    if marks is not None:
        transaction.sql.execute(landmarks.insert(), {"content": content, "data": marks.tobytes()})
    discard_pieces(transaction, digest)
    return content


def write_slots(transaction: Transaction, content: int, slots: NDArray[np.float16]) -> None:
    statement = blocks.update().where(
        blocks.c.content == content, blocks.c.number == bindparam("window")
    )
    transaction.sql.execute(
        statement,
        [{"window": i, "slots": row.astype("<f2").tobytes()} for i, row in enumerate(slots)],
    )


def read_windows(snapshot: Snapshot, keys: Sequence[tuple[int, int]], dimension: int) -> Windows:
    """`keys` are (content, window)."""
    layout = packing.layout(dimension)
    features = np.zeros((len(keys), WINDOW, dimension), np.int8)
    edges = np.zeros((len(keys), WINDOW + 1))
    lengths, slots = np.zeros(len(keys), np.int64), []
    for index, (content, window) in enumerate(keys):
        rows = snapshot.driver.execute(_WINDOW_BLOCKS, (content, window, window + 1)).fetchall()
        slots.append(np.frombuffer(rows[0][1], "<f2"))
        for at, (times, _, data) in zip((0, STRIDE), rows, strict=False):
            block = np.frombuffer(data, layout)["values"]
            lengths[index] = stop = at + len(block)
            features[index, at:stop] = block
            edges[index, at : stop + 1] = np.frombuffer(times, "<f8")
    return Windows(features, edges, lengths, np.array(slots, np.float32))


def read_frames(
    snapshot: Snapshot, content: int, dimension: int, first: int = 0, stop: int | None = None
) -> tuple[Packed, NDArray[np.float64]]:
    """The features of a run of frames, and their edges."""
    statement = select(blocks.c.edges, blocks.c.features).where(
        blocks.c.content == content, blocks.c.number >= first // STRIDE
    )
    if stop is not None:
        statement = statement.where(
            blocks.c.number * STRIDE < stop, blocks.c.number <= stop // STRIDE
        )
    rows = snapshot.sql.execute(statement.order_by(blocks.c.number)).all()
    features = np.frombuffer(b"".join(row.features for row in rows), packing.layout(dimension))
    edges = np.frombuffer(rows[0].edges[:8] + b"".join(row.edges[8:] for row in rows), "<f8")
    skip = first % STRIDE
    features = features[skip : None if stop is None else skip + stop - first]
    return features, edges[skip : skip + len(features) + 1]


def read_edge(snapshot: Snapshot, content: int, frame: int) -> float:
    """When a frame begins or, one past the last frame, when the video ends."""
    number = max(0, frame - 1) // STRIDE
    edges = snapshot.sql.scalar(
        select(blocks.c.edges).where(blocks.c.content == content, blocks.c.number == number)
    )
    return float(np.frombuffer(edges, "<f8")[frame - number * STRIDE])


def read_landmarks(snapshot: Snapshot, content: int) -> Landmarks:
    data = snapshot.sql.scalar(select(landmarks.c.data).where(landmarks.c.content == content))
    return np.frombuffer(data or b"", LANDMARK)


def all_ids(snapshot: Snapshot) -> list[int]:
    return list(snapshot.sql.scalars(select(contents.c.id)))


def remove_unused(transaction: Transaction, ids: Iterable[int] | None = None) -> None:
    unused = contents.delete().where(~exists().where(assets.c.content == contents.c.id))
    transaction.sql.execute(unused if ids is None else unused.where(among(contents.c.id, ids)))


def stage(transaction: Transaction, digest: str, path: str, piece: Piece) -> None:
    values = vars(piece) | {"digest": digest, "path": path, "features": piece.features.tobytes()}
    transaction.sql.execute(pieces.insert().prefix_with("OR REPLACE"), values)


def staged(snapshot: Snapshot, digest: str, dimension: int) -> list[Piece]:
    rows = snapshot.sql.execute(select(pieces).where(pieces.c.digest == digest))
    return [
        Piece(row.first, np.frombuffer(row.features, packing.layout(dimension)), row.damaged_frame)
        for row in rows
    ]


def staged_paths(snapshot: Snapshot) -> dict[str, str]:
    return {
        row.digest: row.path for row in snapshot.sql.execute(select(pieces.c.digest, pieces.c.path))
    }


def discard_pieces(transaction: Transaction, digest: str) -> None:
    transaction.sql.execute(pieces.delete().where(pieces.c.digest == digest))
