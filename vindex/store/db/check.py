"""Verifies an index from end to end, and changes nothing."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vindex.errors import DamagedError
from vindex.store.assets import assets
from vindex.store.assets.filters import Filter
from vindex.store.db.handles import Snapshot
from vindex.store.vectors import embeddings, events, frames, vector_file
from vindex.store.vectors.embeddings import Embedding
from vindex.store.vectors.spaces import StoredSpace

_FRAMES_AT_ONCE = 4800


def database_faults(snapshot: Snapshot) -> Iterator[str]:
    for (message,) in snapshot.sql.exec_driver_sql("PRAGMA integrity_check"):
        if message != "ok":
            yield f"SQLite reports damage: {message}"
    for name, *_ in snapshot.sql.exec_driver_sql("PRAGMA foreign_key_check"):
        yield f"A row of {name} belongs to nothing."


def vector_faults(snapshot: Snapshot, space: StoredSpace, folder: Path) -> Iterator[str]:
    mend = f"vindex upgrade --model {space.definition.model}"
    for one in damaged(snapshot, space):
        holders = assets.holding(snapshot, [one.content], Filter()).get(one.content, [])
        for asset in (entry.asset for entry in holders):
            yield f"The vectors of {asset.path or asset.asset_id} are damaged. Run: {mend}"
    if (file := space.vector_file) and not vector_file.is_whole(folder, file):
        yield f"{file.name} is missing or altered. Run: {mend}"


def damaged(snapshot: Snapshot, space: StoredSpace) -> Iterator[Embedding]:
    return (
        one for one in embeddings.in_space(snapshot, space) if not _is_whole(snapshot, space, one)
    )


def _is_whole(snapshot: Snapshot, space: StoredSpace, embedding: Embedding) -> bool:
    count = embedding.frame_count
    try:
        for first in range(0, count, _FRAMES_AT_ONCE):
            frames.read(snapshot, space, embedding.id, first, min(count, first + _FRAMES_AT_ONCE))
        firsts, stops = events.frames_of(events.read(snapshot, space, [embedding.id]).ids)
    except DamagedError:
        return False
    return np.array_equal(np.append(firsts, count), np.append(0, stops))
