"""Writes a space's FAISS file, when enough has changed to be worth it."""

import contextlib
import errno
import os
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from vindex.store import Snapshot
from vindex.store.db.database import Database, WriteAccess
from vindex.store.vectors import embeddings, events, spaces, vector_file
from vindex.store.vectors.spaces import StoredSpace, VectorFile
from vindex.system.workers import WorkerPool

CLUSTERED_FROM_EVENTS = 40_000  # A smaller file is flat, and every search reads all of it.
# Searches read the events that are newer than the file from SQLite. The file is written again when
# they are this share of it, or this many.
_NEWER_SHARE, _MOST_NEWER = 0.02, 30_000
# In the middle of a build it waits for both of these, so that it is written only a few times.
_BUSY_NEWER_SHARE, _BUSY_LEAST_NEWER = 0.5, 200_000
_REMOVED_SHARE = 0.1  # It is also written again when this share of its events has been removed.
# Its clusters are fitted again when it has grown so many times, or has this share of outliers.
_REFIT_GROWTH, _REFIT_OUTLIER_SHARE = 4, 0.1
_LONGEST_WRITE_SECONDS = 24 * 3600


def compact_if_due(
    access: WriteAccess,
    folder: Path,
    space: StoredSpace,
    check_cancelled: Callable[[], None],
    busy: bool = False,
) -> None:
    """`busy` says that more videos are about to come. `check_cancelled` may raise."""
    with access.snapshot() as snapshot:
        if not (now := spaces.find(snapshot, space.id)):
            return
        file = now.vector_file
        held = file.events if file else 0
        newer = embeddings.event_count(snapshot, space, after=file.covers if file else 0)
        if busy and newer < max(_BUSY_LEAST_NEWER, _BUSY_NEWER_SHARE * held):
            return
        total = embeddings.event_count(snapshot, space)
        has_many_removed = held + newer - total > _REMOVED_SHARE * held
        if not file or has_many_removed or not vector_file.seems_whole(folder, file):
            file = None
        elif newer <= min(_MOST_NEWER, _NEWER_SHARE * held):
            return
        elif total > _REFIT_GROWTH * file.trained_on or not vector_file.is_whole(folder, file):
            file = None  # Extending a damaged file would give its damage a valid digest.
        if vector_file.IS_KEPT_APART:
            with contextlib.closing(
                WorkerPool(1, _LONGEST_WRITE_SECONDS, check_cancelled)
            ) as child:
                written = child.call(_write_apart, folder, space, file, total)
        else:
            written = _write(snapshot, folder, space, file, total, check_cancelled)
    with access.transaction() as transaction:
        spaces.record_file(transaction, space, written)
    remove_files(folder, space, but=written.name)


def remove_files(folder: Path, space: StoredSpace, but: str | None = None) -> None:
    """Also removes those of format 0001, whose names hold no space's id."""
    for old in folder.glob("events-*.faiss"):
        if old.name != but and old.name.split("-")[1:-1] in ([str(space.id)], []):
            with contextlib.suppress(PermissionError):  # Windows keeps a mapped file until later.
                old.unlink(missing_ok=True)


def _write_apart(
    folder: Path, space: StoredSpace, base: VectorFile | None, total: int
) -> Iterator[VectorFile]:
    """Worker task. It sees the same events as its parent, which holds the writer's lock."""
    with contextlib.closing(Database(folder, wait=0)) as database, database.snapshot() as snapshot:
        written = _write(snapshot, folder, space, base, total, lambda: None)
    yield written


def _write(
    snapshot: Snapshot,
    folder: Path,
    space: StoredSpace,
    base: VectorFile | None,
    total: int,
    check_cancelled: Callable[[], None],
) -> VectorFile:
    import faiss

    from vindex.store.vectors import clusters

    newest, dimension = embeddings.newest(snapshot, space), space.event_dimension + 1

    def after(embedding: int) -> Iterator[events.Events]:
        for page in events.read_between(snapshot, space, embedding, newest.id):
            check_cancelled()
            yield page

    index: Any = None
    trained_on = total * (total >= CLUSTERED_FROM_EVENTS)
    if base:
        with (folder / base.name).open("rb") as stored:
            index, trained_on = (
                faiss.read_index(faiss.PyCallbackIOReader(stored.read)),
                base.trained_on,
            )
        finder = clusters.nearest_finder(dimension, total - base.events)
        clusters.fill(index, after(base.covers), finder)
        if clusters.sizes(index)[0] > _REFIT_OUTLIER_SHARE * total:  # The footage has changed.
            index, trained_on = None, total
    if index is None and trained_on:
        finder = clusters.nearest_finder(dimension, total)
        index = clusters.fit(after(0), total, finder)
        clusters.fill(index, after(0), finder)
    elif index is None:
        index = clusters.flat(dimension)
        for page in after(0):
            index.add_with_ids(clusters.widened(page.vectors), page.ids)

    path = folder / f"events-{space.id}-{uuid.uuid4().hex[:12]}.faiss"
    try:
        with path.open("wb") as file:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
            file.flush()
            os.fsync(file.fileno())
    except (OSError, RuntimeError):  # FAISS hides the cause of a failed write.
        path.unlink(missing_ok=True)
        raise OSError(errno.ENOSPC, "the FAISS file could not be written") from None
    status, digest = path.stat(), vector_file.digest_of(path)
    sizes = status.st_size, status.st_mtime_ns
    return VectorFile(path.name, *sizes, digest, index.ntotal, newest.id, newest.mark, trained_on)
