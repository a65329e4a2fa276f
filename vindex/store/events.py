"""Events: runs of frames that tile a video, each with the vector that the shortlist searches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from vindex.store import packing
from vindex.store.handles import Snapshot, Transaction
from vindex.store.packing import Packed
from vindex.store.schema import contents, event_pages
from vindex.store.sets import among

_PAGE_EVENTS = 64
# An event's id says where it is, so that a FAISS result needs no look-up.
_FIRST_BITS, _LENGTH_BITS = 20, 12
_CONTENT_SHIFT = _FIRST_BITS + _LENGTH_BITS
_COLUMNS = select(event_pages.c.content, event_pages.c.bounds, event_pages.c.vectors).order_by(
    event_pages.c.content, event_pages.c.first
)
_AROUND = (
    "SELECT content, bounds, vectors FROM event_pages "
    "WHERE content = ? AND first < ? AND stop > ? ORDER BY first"
)
_NEWEST = select(func.max(contents.c.id))


@dataclass(frozen=True)
class Events:
    ids: NDArray[np.int64]
    vectors: Packed


def ids_of(owners: NDArray[Any], firsts: NDArray[Any], stops: NDArray[Any]) -> NDArray[np.int64]:
    return np.asarray(owners << _CONTENT_SHIFT | firsts << _LENGTH_BITS | (stops - firsts))


def content_of(ids: NDArray[np.int64]) -> NDArray[np.int64]:
    return ids >> _CONTENT_SHIFT


def frames_of(ids: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each event's first frame, and the frame after its last."""
    first = (ids >> _LENGTH_BITS) & ((1 << _FIRST_BITS) - 1)
    return first, first + (ids & ((1 << _LENGTH_BITS) - 1))


def write(
    transaction: Transaction, content: int, bounds: NDArray[np.int64], vectors: Packed
) -> None:
    """Event i runs from frame `bounds[i]` to `bounds[i + 1]`. Replaces the content's events."""
    transaction.sql.execute(event_pages.delete().where(event_pages.c.content == content))
    pages = []
    for at in range(0, len(vectors), _PAGE_EVENTS):
        page = bounds[at : at + _PAGE_EVENTS + 1]
        pages.append(
            {
                "content": content,
                "first": int(page[0]),
                "stop": int(page[-1]),
                "bounds": page.astype("<i4").tobytes(),
                "vectors": vectors[at : at + _PAGE_EVENTS].tobytes(),
            }
        )
    transaction.sql.execute(event_pages.insert(), pages)
    transaction.sql.execute(
        contents.update().where(contents.c.id == content), {"events": len(vectors)}
    )


def read(snapshot: Snapshot, ids: Iterable[int], dimension: int) -> Events:
    return _joined(
        snapshot.sql.execute(_COLUMNS.where(among(event_pages.c.content, ids))).all(), dimension
    )


def read_around(snapshot: Snapshot, content: int, first: int, stop: int, dimension: int) -> Events:
    """At least the events that touch these frames."""
    return _joined(snapshot.driver.execute(_AROUND, (content, stop, first)).fetchall(), dimension)


def read_touching(
    snapshot: Snapshot, places: Iterable[tuple[int, int, int]], dimension: int
) -> Events:
    """Just the events that touch any of these (content, first frame, stop), each once."""
    parts = [_joined((), dimension)]
    for content, first, stop in places:
        around = read_around(snapshot, content, first, stop, dimension)
        firsts, stops = frames_of(around.ids)
        kept = (firsts < stop) & (stops > first)
        parts.append(Events(around.ids[kept], around.vectors[kept]))
    ids, rows = np.unique(np.concatenate([part.ids for part in parts]), return_index=True)
    return Events(ids, np.concatenate([part.vectors for part in parts])[rows])


def read_after(
    snapshot: Snapshot, content: int, dimension: int, pages: int = 1024
) -> Iterator[Events]:
    """The events of every later content, a bounded number at a time."""
    for rows in snapshot.sql.execute(_COLUMNS.where(event_pages.c.content > content)).partitions(
        pages
    ):
        yield _joined(rows, dimension)


def count(snapshot: Snapshot, after: int = 0) -> int:
    return (
        snapshot.sql.scalar(select(func.sum(contents.c.events)).where(contents.c.id > after)) or 0
    )


def newest_content(snapshot: Snapshot) -> int:
    return snapshot.sql.scalar(_NEWEST) or 0


def _joined(rows: Any, dimension: int) -> Events:
    owners, bounds, vectors = zip(*rows, strict=True) if rows else ((), (), ())
    first = np.frombuffer(b"".join(page[:-4] for page in bounds), "<i4").astype(np.int64)
    stop = np.frombuffer(b"".join(page[4:] for page in bounds), "<i4")
    content = np.repeat(np.array(owners, np.int64), [len(page) // 4 - 1 for page in bounds])
    ids = ids_of(content, first, stop)
    return Events(ids, np.frombuffer(b"".join(vectors), packing.layout(dimension)))
