"""Verifies an index from end to end, and changes nothing."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sqlalchemy import func, select

from vindex.media.video import window_count
from vindex.store import events, packing, settings
from vindex.store.handles import Snapshot
from vindex.store.nearest import file_digest
from vindex.store.schema import blocks, contents


def faults(snapshot: Snapshot, folder: Path, event_dimension: int) -> Iterator[str]:
    for (message,) in snapshot.sql.exec_driver_sql("PRAGMA integrity_check"):
        if message != "ok":
            yield f"SQLite reports damage: {message}"
    for name, *_ in snapshot.sql.exec_driver_sql("PRAGMA foreign_key_check"):
        yield f"A row of {name} belongs to nothing."
    current = settings.read(snapshot)
    frame_bytes = packing.layout(current.dimension).itemsize
    stored = select(
        contents.c.id,
        contents.c.frames,
        func.sum(func.length(blocks.c.features)),
        func.count(blocks.c.slots),
    )
    for content, frames, size, windows in snapshot.sql.execute(
        stored.join_from(contents, blocks, isouter=True).group_by(contents.c.id)
    ):
        first, stop = events.frames_of(
            events.read_around(snapshot, content, 0, frames, event_dimension).ids
        )
        if size != frames * frame_bytes or windows != window_count(frames):
            yield f"Video {content} lacks features or slots. Remove it and build again."
        elif not np.array_equal(np.append(first, frames), np.append(0, stop)):
            yield f"The events of video {content} do not cover it. Remove it and build again."
    if (file := current.vector_file) and file_digest(folder / file.name) != file.digest:
        yield (
            f"{file.name} is missing or altered. Delete it if it is there; the next build makes it "
            "anew."
        )
