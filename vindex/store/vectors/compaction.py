"""Writes a space's FAISS file, when enough has changed to be worth it."""

import contextlib
import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from vindex.store import Snapshot
from vindex.store.db.database import Database, WriteAccess
from vindex.store.vectors import embeddings, events, spaces, vector_file
from vindex.store.vectors.spaces import StoredSpace, VectorFile
from vindex.system.workers import WorkerPool

CLUSTERED_FROM_EVENTS = 40_000  # A smaller file is flat, and every search reads all of it.
# Searches read the events that are newer than the file from SQLite. The file is written again when
# they are this share of it, or this many.
_NEWER_SHARE, _MOST_NEWER = 0.02, 30_000
_MOST_NEWER_WHILE_BUSY = 200_000  # In the middle of a build, it is written less often.
_REMOVED_SHARE = 0.1  # It is also written again when this share of its events has been removed.
_REFIT_GROWTH = 4  # Its clusters are fitted again when it has grown so many times.
_DRAFT = "events.draft"  # A file has this name until it is whole, so a crash leaves only one.
_LONGEST_WRITE_SECONDS = 24 * 3600

EventsAfter = Callable[[int], Iterator[events.Events]]  # those of the embeddings after this id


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
        if busy and newer < _MOST_NEWER_WHILE_BUSY:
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
        recorded = spaces.file_names(transaction)
    _remove(path for path in folder.glob("events-*.faiss") if path.name not in recorded)


def remove_files(folder: Path, space: StoredSpace) -> None:
    _remove(folder.glob(f"events-{space.id}-*.faiss"))


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(PermissionError):  # Windows keeps a mapped file until later.
            path.unlink(missing_ok=True)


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
    from vindex.store.vectors import file_layout

    newest, dimension = embeddings.newest(snapshot, space), space.event_dimension + 1

    def after(embedding: int) -> Iterator[events.Events]:
        for page in events.read_between(snapshot, space, embedding, newest.id):
            check_cancelled()
            yield page

    path = folder / f"events-{space.id}-{uuid.uuid4().hex[:12]}.faiss"
    newer = embeddings.event_count(snapshot, space, after=base.covers) if base else 0
    with _drafting(path) as file:
        if base and _extend(file, folder / base.name, base, newer, after, check_cancelled):
            held, trained_on = base.events + newer, base.trained_on
        elif total >= CLUSTERED_FROM_EVENTS:
            held = trained_on = total
            _write_clustered(file, dimension, total, after)
        else:
            held, trained_on = total, 0
            file_layout.write_flat(file, dimension, after(0))
    status, digest = path.stat(), vector_file.digest_of(path)
    sizes = status.st_size, status.st_mtime_ns
    return VectorFile(path.name, *sizes, digest, held, newest.id, newest.mark, trained_on)


def _write_clustered(file: BinaryIO, dimension: int, total: int, after: EventsAfter) -> None:
    """Reads the events three times: to sample them, to size the clusters, and to write them."""
    from vindex.store.vectors import clusters, file_layout

    finder = clusters.nearest_finder(dimension, total)
    filled, assigned = clusters.assign(clusters.fit(after(0), total, finder), after(0), finder)
    file_layout.ClusteredWriter(file, filled).add(after(0), assigned)


def _extend(
    file: BinaryIO,
    path: Path,
    base: VectorFile,
    newer: int,
    after: EventsAfter,
    check_cancelled: Callable[[], None],
) -> bool:
    """Writes the events of `base` and the newer ones, unless its clusters no longer suit them."""
    from vindex.store.vectors import clusters, file_layout

    if (index := vector_file.mapped(path)) is None:
        return False
    before = file_layout.clusters_of(index)
    finder = clusters.nearest_finder(index.d, newer)
    filled, assigned = clusters.assign(before, after(base.covers), finder)
    if filled.are_stale:
        return False
    writer = file_layout.ClusteredWriter(file, filled)
    writer.copy(path, before.sizes, check_cancelled)
    writer.add(after(base.covers), assigned)
    return True


@contextlib.contextmanager
def _drafting(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(_DRAFT)
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
