"""Named lists of selects.

A select stores an asset's id, and the digest of the footage that its times refer to. A build
therefore never updates selects: whether one still has its footage is worked out when it is read.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, func, select

from vindex.errors import NotFoundError, TakenError, VindexError
from vindex.records import CollectionSummary, Matched
from vindex.store.assets.filters import Statement
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import among
from vindex.store.schema import collections, selects
from vindex.system import limits, names

_COUNT = select(func.count()).where(selects.c.collection == collections.c.id).scalar_subquery()
_SUMMARIES: Statement = select(*collections.c["id", "name", "note"], _COUNT, collections.c.revision)


@dataclass(frozen=True)
class StoredSelect:
    """A select as it is stored."""

    asset_id: str
    digest: str | None  # None if its footage was unknown from the start
    path: str | None  # where its asset last was
    start: float
    end: float
    note: str
    said: str | None
    exact: bool
    score: float | None
    matched: Matched


def summaries(snapshot: Snapshot) -> list[CollectionSummary]:
    rows = snapshot.sql.execute(_SUMMARIES.order_by(collections.c.name_key))
    return [CollectionSummary(*row) for row in rows]


def require(snapshot: Snapshot, key: int | str) -> CollectionSummary:
    """By id, or by name in any case."""
    test = collections.c.id == key if isinstance(key, int) else _is_named(key)
    if row := snapshot.sql.execute(_SUMMARIES.where(test)).first():
        return CollectionSummary(*row)
    raise NotFoundError(f"There is no collection {key!r}. `vindex collections` lists them.")


def create(transaction: Transaction, name: str, note: str) -> int:
    if (transaction.sql.scalar(select(func.count(collections.c.id))) or 0) >= limits.COLLECTIONS:
        raise VindexError(f"The limit is {limits.COLLECTIONS:,} collections. Delete some first.")
    values = _naming(transaction, name, None) | {"note": note, "revision": 0}
    made: int = transaction.sql.execute(collections.insert(), values).lastrowid
    return made


def revise(transaction: Transaction, collection: int) -> None:
    """Raises the revision. Call it with every change to a collection or its selects."""
    _update(transaction, collection, revision=collections.c.revision + 1)


def describe(transaction: Transaction, collection: int, name: str | None, note: str | None) -> None:
    if name is not None:
        _update(transaction, collection, **_naming(transaction, name, collection))
    if note is not None:
        _update(transaction, collection, note=note)


def _update(transaction: Transaction, collection: int, **columns: Any) -> None:
    transaction.sql.execute(
        collections.update().where(collections.c.id == collection).values(columns)
    )


def delete(transaction: Transaction, collection: int) -> None:
    transaction.sql.execute(collections.delete().where(collections.c.id == collection))


def _is_named(name: str) -> ColumnElement[bool]:
    return collections.c.name_key == names.folded(name)


def _naming(snapshot: Snapshot, name: str, collection: int | None) -> dict[str, Any]:
    others = select(collections.c.name).where(_is_named(name), collections.c.id != collection)
    if taken := snapshot.sql.scalar(others):
        raise TakenError(f"There is already a collection called {taken!r}.")
    return {"name": name, "name_key": names.folded(name)}


def selects_of(snapshot: Snapshot, collection: int) -> dict[int, StoredSelect]:
    """Keyed by id, in the collection's order."""
    return _read(snapshot, selects.c.collection == collection)


def selects_with(snapshot: Snapshot, ids: Iterable[int]) -> dict[int, StoredSelect]:
    return _read(snapshot, among(selects.c.id, ids))


def _read(snapshot: Snapshot, test: ColumnElement[bool]) -> dict[int, StoredSelect]:
    statement = select(*selects.c["id", *StoredSelect.__annotations__]).where(test)
    rows = snapshot.sql.execute(statement.order_by(selects.c.position))
    return {number: StoredSelect(*values) for number, *values in rows}


def append(
    transaction: Transaction, collection: CollectionSummary, new: Sequence[StoredSelect]
) -> None:
    if collection.count + len(new) > limits.SELECTS:
        raise VindexError(
            f"{collection.name!r} would have {collection.count + len(new):,} selects; the limit "
            f"is {limits.SELECTS:,}."
        )
    rows = [
        vars(kept) | {"collection": collection.id, "position": position}
        for position, kept in enumerate(new, collection.count)
    ]
    if rows:
        transaction.sql.execute(selects.insert(), rows)


def position_of(snapshot: Snapshot, collection: CollectionSummary, number: int) -> int:
    """Positions run from 0, without gaps."""
    tests = selects.c.collection == collection.id, selects.c.id == number
    position: int | None = snapshot.sql.scalar(select(selects.c.position).where(*tests))
    if position is None:
        raise NotFoundError(f"The collection {collection.name!r} has no select {number}.")
    return position


def change(transaction: Transaction, number: int, **columns: Any) -> None:
    transaction.sql.execute(selects.update().where(selects.c.id == number), columns)


def move(transaction: Transaction, collection: CollectionSummary, number: int, to: int) -> None:
    """A position past the end is the end, since someone else may have shortened the list."""
    old, new = position_of(transaction, collection, number), min(to, collection.count - 1)
    first, last = sorted((old, new))
    passed = selects.c.collection == collection.id, selects.c.position.between(first, last)
    step = 1 if new < old else -1
    transaction.sql.execute(
        selects.update().where(*passed).values(position=selects.c.position + step)
    )
    change(transaction, number, position=new)


def remove(transaction: Transaction, collection: CollectionSummary, number: int) -> None:
    move(transaction, collection, number, collection.count)
    transaction.sql.execute(selects.delete().where(selects.c.id == number))
