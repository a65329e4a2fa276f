"""Writes the FAISS file. Only the writer does, and only when enough has changed to be worth it."""

import contextlib
import dataclasses
import errno
import os
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from vindex.store import events, packing, settings
from vindex.store.database import WriteAccess
from vindex.store.handles import Snapshot
from vindex.store.nearest import file_digest, open_mapped
from vindex.store.settings import VectorFile

CLUSTERED_FROM_EVENTS = 40_000
_NEWER_SHARE, _MOST_NEWER = 0.02, 30_000
_BUSY_NEWER_SHARE, _BUSY_LEAST_NEWER = 0.5, 200_000
_REMOVED_SHARE = 0.1
_REFIT_GROWTH = 4


def compact_if_due(
    access: WriteAccess,
    folder: Path,
    dimension: int,
    pause: Callable[[], None],
    busy: bool = False,
) -> None:
    """`busy` says that more videos are about to come. `pause` may raise, to cancel."""
    with access.snapshot() as snapshot:
        current = settings.read(snapshot)
        file = current.vector_file
        held = file.events if file else 0
        newer = events.count(snapshot, after=file.covers if file else 0)
        if busy and newer < max(_BUSY_LEAST_NEWER, _BUSY_NEWER_SHARE * held):
            return
        total = events.count(snapshot)
        if held + newer - total > _REMOVED_SHARE * held or not open_mapped(folder, file):
            file = None
        if file and newer <= min(_MOST_NEWER, _NEWER_SHARE * held):
            return
        if file and total > _REFIT_GROWTH * file.trained_on:
            file = None
        written = _write(snapshot, folder, dimension, file, total, pause)
    with access.transaction() as transaction:
        settings.write(transaction, dataclasses.replace(current, vector_file=written))
    for old in folder.glob("events-*.faiss"):
        if old.name != written.name:
            with contextlib.suppress(PermissionError):  # Windows keeps a mapped file until later.
                old.unlink()


def _write(
    snapshot: Snapshot,
    folder: Path,
    dimension: int,
    base: VectorFile | None,
    total: int,
    pause: Callable[[], None],
) -> VectorFile:
    import faiss

    from vindex.store import clusters

    def newer_than(content: int) -> Iterator[events.Events]:
        for page in events.read_after(snapshot, content, dimension, pages=128):
            pause()
            yield page

    pages = newer_than(base.covers if base else 0)
    trained_on = base.trained_on if base else total * (total >= CLUSTERED_FROM_EVENTS)
    index: Any = None
    if base:
        with (folder / base.name).open("rb") as stored:
            index = faiss.read_index(faiss.PyCallbackIOReader(stored.read))
    if trained_on:
        finder = clusters.nearest_finder(dimension, total - (base.events if base else 0))
        index = index or clusters.fit(newer_than(0), total, finder)
        clusters.fill(index, pages, finder)
    else:
        index = index or faiss.index_factory(dimension, "IDMap,SQfp16", faiss.METRIC_INNER_PRODUCT)
        for page in pages:
            index.add_with_ids(packing.unpack(page.vectors), page.ids)

    path = folder / f"events-{uuid.uuid4().hex[:12]}.faiss"
    try:
        with path.open("wb") as file:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
            file.flush()
            os.fsync(file.fileno())
    except (OSError, RuntimeError):  # FAISS hides the cause of a failed write.
        path.unlink(missing_ok=True)
        raise OSError(errno.ENOSPC, "the FAISS file could not be written") from None
    return VectorFile(
        path.name,
        path.stat().st_size,
        str(file_digest(path)),
        index.ntotal,
        events.newest_content(snapshot),
        trained_on,
    )
