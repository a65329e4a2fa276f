"""Verifies an index from end to end, and changes nothing. Each fault is a sentence for the user."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vindex.errors import DamagedError
from vindex.store.assets import assets
from vindex.store.assets.filters import Filter
from vindex.store.db.handles import Snapshot
from vindex.store.vectors import embeddings, events, frames, spaces, vector_file
from vindex.store.vectors.embeddings import Embedding
from vindex.store.vectors.spaces import StoredSpace


def database_faults(snapshot: Snapshot) -> Iterator[str]:
    """What SQLite itself finds, in an index of any format."""
    for (message,) in snapshot.sql.exec_driver_sql("PRAGMA integrity_check").all():
        if message != "ok":
            yield f"SQLite reports damage: {message}"
    for table, *_ in snapshot.sql.exec_driver_sql("PRAGMA foreign_key_check").all():
        yield f"A row of the table {table} refers to a row that is missing."


def space_faults(snapshot: Snapshot, folder: Path) -> Iterator[str]:
    """Faults in the vectors that searches use."""
    current = spaces.at_stage(snapshot, "current")
    if not current and assets.counts(snapshot):
        yield "The index's record of its models is missing. Restore a backup."
    for space in current:
        yield from vector_faults(snapshot, space, folder)


def vector_faults(snapshot: Snapshot, space: StoredSpace, folder: Path) -> Iterator[str]:
    command = f"vindex upgrade --model {space.definition.model}"
    for embedding in damaged(snapshot, space):
        holders = assets.holding(snapshot, [embedding.content], Filter())
        for asset in (entry.asset for entry in holders.get(embedding.content, [])):
            yield f"The vectors of {asset.path or asset.asset_id} are damaged. Run: {command}"
    if (file := space.vector_file) and not vector_file.is_whole(folder, file):
        yield f"{file.name} is missing or altered. Run: {command}"


def damaged(snapshot: Snapshot, space: StoredSpace) -> Iterator[Embedding]:
    for embedding in embeddings.in_space(snapshot, space):
        if not _is_whole(snapshot, space, embedding):
            yield embedding


def _is_whole(snapshot: Snapshot, space: StoredSpace, embedding: Embedding) -> bool:
    """Its frames and events match their checksums, and the events cover every frame."""
    try:
        frames.verify(snapshot, space, embedding)
        if not space.definition.is_searchable:  # Its events will be found again from the frames.
            return True
        firsts, stops = events.frames_of(events.read(snapshot, space, [embedding.id]).ids)
    except DamagedError:
        return False
    return np.array_equal(np.append(firsts, embedding.frame_count), np.append(0, stops))
