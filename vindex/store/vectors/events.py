"""Events: runs of frames that tile a video, each with the vector that the shortlist searches."""

import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from vindex.errors import DamagedError
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import among
from vindex.store.schema import embeddings, event_pages
from vindex.store.vectors.spaces import StoredSpace
from vindex.vectors import packing

_PAGE_EVENTS = 32  # Reading one event reads its whole page.
# An event's id says where it is, so that a FAISS result needs no look-up.
_FIRST_BITS, _LENGTH_BITS = 22, 10
_OWNER_SHIFT = _FIRST_BITS + _LENGTH_BITS
MOST_FRAMES = (1 << _LENGTH_BITS) - 1

_COLUMNS = select(*(event_pages.c[name] for name in ("embedding", "checksum", "bounds", "vectors")))
_AROUND = (
    "SELECT embedding, checksum, bounds, vectors FROM event_pages "
    "WHERE embedding = ? AND first < ? AND stop > ? ORDER BY first"
)
_HOLDING = (
    "SELECT embedding, checksum, bounds, vectors FROM event_pages "
    "WHERE embedding = ?1 AND first <= ?2 AND stop > ?2 ORDER BY first DESC LIMIT 1"
)


@dataclass(frozen=True)
class Events:
    ids: NDArray[np.int64]
    vectors: NDArray[np.int8]

    def __getitem__(self, rows: Any) -> "Events":
        return Events(self.ids[rows], self.vectors[rows])


def embedding_of(ids: NDArray[np.int64]) -> NDArray[np.int64]:
    return ids >> _OWNER_SHIFT


def frames_of(ids: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each event's first frame, and the frame after its last."""
    first = (ids >> _LENGTH_BITS) & ((1 << _FIRST_BITS) - 1)
    return first, first + (ids & MOST_FRAMES)


def write(
    transaction: Transaction, embedding: int, bounds: NDArray[np.int64], vectors: NDArray[np.int8]
) -> None:
    """Event i runs from frame `bounds[i]` to `bounds[i + 1]`."""
    pages = []
    for at in range(0, len(vectors), _PAGE_EVENTS):
        page = bounds[at : at + _PAGE_EVENTS + 1]
        blobs = {
            "bounds": page.astype("<i4").tobytes(),
            "vectors": vectors[at : at + _PAGE_EVENTS].tobytes(),
        }
        place = {"embedding": embedding, "first": int(page[0]), "stop": int(page[-1])}
        pages.append(place | blobs | {"checksum": packing.checksum(*blobs.values())})
    transaction.sql.execute(event_pages.insert(), pages)


def read(snapshot: Snapshot, space: StoredSpace, ids: Iterable[int]) -> Events:
    """Those of these embeddings, in order."""
    statement = _COLUMNS.where(among(event_pages.c.embedding, ids))
    ordered = statement.order_by(event_pages.c.embedding, event_pages.c.first)
    return _joined(space, snapshot.sql.execute(ordered).all())


def read_touching(
    snapshot: Snapshot, space: StoredSpace, places: Iterable[tuple[int, int, int]]
) -> Events:
    """The events that touch any of these (embedding, first frame, stop), each once."""
    parts = [_joined(space, ())]
    for embedding, first, stop in places:
        rows = snapshot.driver.execute(_AROUND, (embedding, stop, first)).fetchall()
        around = _joined(space, rows)
        firsts, stops = frames_of(around.ids)
        parts.append(around[(firsts < stop) & (stops > first)])
    ids, kept = np.unique(np.concatenate([part.ids for part in parts]), return_index=True)
    return Events(ids, np.concatenate([part.vectors for part in parts])[kept])


def vectors_of(snapshot: Snapshot, space: StoredSpace, ids: NDArray[np.int64]) -> NDArray[np.int8]:
    """In the order given. An event whose video has been removed gets zeros."""
    vectors = np.zeros((len(ids), space.event_dimension), np.int8)
    order = np.argsort(ids)
    wanted = ids[order]
    owners, firsts = embedding_of(wanted).tolist(), frames_of(wanted)[0].tolist()
    page_owner, bounds, page = None, [0], vectors[:0]
    for row, owner, first in zip(order.tolist(), owners, firsts, strict=True):
        if owner != page_owner or first >= bounds[-1]:
            if not (found := snapshot.driver.execute(_HOLDING, (owner, first)).fetchone()):
                continue
            _verify([found])
            page_owner, bounds = owner, np.frombuffer(found[2], "<i4").tolist()
            page = np.frombuffer(found[3], np.int8).reshape(-1, space.event_dimension)
        vectors[row] = page[bisect.bisect_left(bounds, first)]
    return vectors


def read_between(
    snapshot: Snapshot, space: StoredSpace, after: int, last: int, pages: int = 256
) -> Iterator[Events]:
    """The events of the embeddings with ids over `after` and up to `last`, in batches."""
    statement = _COLUMNS.join_from(embeddings, event_pages).where(
        embeddings.c.space == space.id, embeddings.c.id > after, embeddings.c.id <= last
    )
    with snapshot.sql.execute(statement.order_by(embeddings.c.id, event_pages.c.first)) as result:
        for rows in result.partitions(pages):
            yield _joined(space, rows)


def _verify(rows: Any) -> None:
    if any(checksum != packing.checksum(*blobs) for _, checksum, *blobs in rows):
        raise DamagedError.of_vectors()


def _joined(space: StoredSpace, rows: Any) -> Events:
    _verify(rows)
    owners, _, bounds, vectors = zip(*rows, strict=True) if rows else ((), (), (), ())
    first = np.frombuffer(b"".join(page[:-4] for page in bounds), "<i4").astype(np.int64)
    stop = np.frombuffer(b"".join(page[4:] for page in bounds), "<i4")
    owner = np.repeat(np.array(owners, np.int64), [len(page) // 4 - 1 for page in bounds])
    ids = owner << _OWNER_SHIFT | first << _LENGTH_BITS | (stop - first)
    return Events(ids, np.frombuffer(b"".join(vectors), np.int8).reshape(-1, space.event_dimension))
