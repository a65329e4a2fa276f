"""The finished segments of half-indexed videos, so that an interrupted build can resume."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import select

from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.schema import pieces
from vindex.store.vectors.spaces import StoredSpace
from vindex.vectors import packing
from vindex.vectors.frames import Frames


@dataclass(frozen=True)
class Checkpoint:
    """The frames of one segment, and its pictures."""

    number: int
    frames: Frames
    album: bytes
    damaged_at: float | None = None


def stage(
    transaction: Transaction, space: StoredSpace, digest: str, path: str, piece: Checkpoint
) -> None:
    place = {"digest": digest, "space": space.id, "number": piece.number, "path": path}
    blobs = {name: values.tobytes() for name, values in vars(piece.frames).items()}
    rest = {"album": piece.album, "damaged_at": piece.damaged_at}
    transaction.sql.execute(pieces.insert().prefix_with("OR REPLACE"), place | blobs | rest)


def staged(snapshot: Snapshot, space: StoredSpace, digest: str) -> list[Checkpoint]:
    statement = select(pieces).where(pieces.c.digest == digest, pieces.c.space == space.id)
    layout, found = packing.layout(space.definition.dimension), []
    for row in snapshot.sql.execute(statement):
        features, edges = np.frombuffer(row.features, layout), np.frombuffer(row.edges)
        frames = Frames(features, edges, np.frombuffer(row.cuts, bool))
        found.append(Checkpoint(row.number, frames, row.album, row.damaged_at))
    return found


def paths(snapshot: Snapshot, space: StoredSpace) -> dict[str, str]:
    """The path of each half-indexed video, by its digest."""
    statement = select(pieces.c.digest, pieces.c.path).where(pieces.c.space == space.id)
    return {row.digest: row.path for row in snapshot.sql.execute(statement)}


def discard(transaction: Transaction, space: StoredSpace, digest: str) -> None:
    own = (pieces.c.digest == digest) & (pieces.c.space == space.id)
    transaction.sql.execute(pieces.delete().where(own))
