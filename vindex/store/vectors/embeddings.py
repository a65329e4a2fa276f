"""Embeddings: a video's frames, slots and events in one space."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, exists, func, select

from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import IDS, among, encoded
from vindex.store.schema import assets, contents, embeddings, spaces
from vindex.store.vectors.spaces import StoredSpace

_ROWS = select(embeddings.c.id, embeddings.c.content, embeddings.c.frames)
_IN_SPACE = embeddings.c.space == bindparam("space")
# Joins a video to its embedding in the current space.
IS_CURRENT = (embeddings.c.content == contents.c.id) & (
    embeddings.c.space == select(spaces.c.id).where(spaces.c.stage == "current").scalar_subquery()
)
# Built once, since every search runs them.
_WITH_IDS = _ROWS.where(among(embeddings.c.id, IDS))
_OF_CONTENTS = _ROWS.where(_IN_SPACE, among(embeddings.c.content, IDS))
_NEWEST = "SELECT id, mark FROM embeddings WHERE space = ? ORDER BY id DESC LIMIT 1"
_MARK = "SELECT mark FROM embeddings WHERE id = ?"


@dataclass(frozen=True)
class Embedding:
    id: int
    content: int
    frame_count: int


@dataclass(frozen=True)
class Mark:
    """An embedding's id with a random number, which together name a point in an index's history.

    After a backup is restored the same ids are given out again, but with other random numbers.
    """

    id: int = 0
    mark: int = 0

    def stands(self, snapshot: Snapshot) -> bool:
        row = snapshot.driver.execute(_MARK, (self.id,)).fetchone()
        return not self.id or row == (self.mark,)


def add(
    transaction: Transaction, space: StoredSpace, content: int, frame_count: int, event_count: int
) -> int:
    """Its frames and events must be written in the same transaction."""
    values = {"space": space.id, "content": content, "frames": frame_count, "events": event_count}
    number: int = transaction.sql.execute(
        embeddings.insert(), values | {"mark": secrets.randbits(63)}
    ).lastrowid
    return number


def find(snapshot: Snapshot, space: StoredSpace, content: int) -> Embedding | None:
    return next(iter(of_contents(snapshot, space, [content])), None)


def of_contents(snapshot: Snapshot, space: StoredSpace, ids: Iterable[int]) -> list[Embedding]:
    rows = snapshot.sql.execute(_OF_CONTENTS, {"space": space.id, "ids": encoded(ids)})
    return [Embedding(*row) for row in rows]


def with_ids(snapshot: Snapshot, ids: Iterable[int]) -> list[Embedding]:
    return [Embedding(*row) for row in snapshot.sql.execute(_WITH_IDS, {"ids": encoded(ids)})]


def in_space(snapshot: Snapshot, space: StoredSpace) -> list[Embedding]:
    rows = snapshot.sql.execute(_ROWS.where(_IN_SPACE).order_by("id"), {"space": space.id})
    return [Embedding(*row) for row in rows]


def lacking(snapshot: Snapshot, space: StoredSpace) -> list[int]:
    """The videos that have an asset, but no embedding in this space."""
    held = select(func.count()).select_from(embeddings).where(embeddings.c.space == space.id)
    if snapshot.sql.scalar(held) == snapshot.sql.scalar(select(func.count()).select_from(contents)):
        return []
    return list(snapshot.sql.scalars(select(contents.c.id).where(_lacks(space))))


def seconds_lacking(snapshot: Snapshot, space: StoredSpace) -> float:
    return snapshot.sql.scalar(select(func.sum(contents.c.duration)).where(_lacks(space))) or 0


def _lacks(space: StoredSpace) -> ColumnElement[bool]:
    own = (embeddings.c.content == contents.c.id) & (embeddings.c.space == space.id)
    return ~exists().where(own) & exists().where(assets.c.content == contents.c.id)


def newest(snapshot: Snapshot, space: StoredSpace) -> Mark:
    return Mark(*snapshot.driver.execute(_NEWEST, (space.id,)).fetchone() or ())


def event_count(snapshot: Snapshot, space: StoredSpace, after: int = 0) -> int:
    statement = select(func.sum(embeddings.c.events)).where(_IN_SPACE, embeddings.c.id > after)
    return snapshot.sql.scalar(statement, {"space": space.id}) or 0


def remove(transaction: Transaction, embedding: Embedding) -> None:
    transaction.sql.execute(embeddings.delete().where(embeddings.c.id == embedding.id))
