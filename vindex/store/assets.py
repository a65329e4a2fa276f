"""Assets: the files and ids that users know, and what each is made of."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, case, func, select

from vindex.errors import NotFoundError
from vindex.records import Asset, State
from vindex.store import filters
from vindex.store.contents import FOOTAGE_COLUMNS, footage_of
from vindex.store.filters import Filter, Selection
from vindex.store.handles import Snapshot, Transaction
from vindex.store.schema import assets, contents, ignored, tags
from vindex.store.sets import IDS, among, encoded

_STATE = case(
    (assets.c.offline, "offline"),
    (assets.c.content.is_(None), "failed"),
    (contents.c.damage.is_not(None), "partial"),
    else_="indexed",
)
_ROWS = select(assets, _STATE.label("state"), *FOOTAGE_COLUMNS).join_from(
    assets, contents, isouter=True
)
_HOLDERS = _ROWS.where(among(assets.c.content, IDS)).order_by(
    assets.c.offline, assets.c.path, assets.c.asset_id
)


@dataclass(frozen=True)
class Entry:
    """An asset, with what only the store and the indexer need to know of it."""

    number: int
    asset: Asset
    file: str | None  # the file that is decoded
    content: int | None
    stamp: str | None
    subtitle_stamp: str | None
    anchor: str | None
    own_id: bool

    @property
    def size(self) -> int | None:
        """Of the file, when it was indexed."""
        return int(self.stamp.partition(" ")[0]) if self.stamp else None

    def file_as_indexed(self) -> str:
        """The file, unless it is out of reach or has plainly become another."""
        with contextlib.suppress(OSError):
            if self.file and os.stat(self.file).st_size == self.size:
                return self.file
        name = self.file or self.asset.asset_id
        raise NotFoundError(f"The footage of {name} cannot be reached, or has changed.")


def _entry(row: Any) -> Entry:
    facts: dict[str, Any] = (
        vars(footage_of(row)) if row.content else {"damage": None, "timecode": None}
    )
    reason = facts.pop("damage")
    facts.pop("specs", None)
    if row.offline:
        reason = row.failure or "its drive or folder cannot be reached"
    asset = Asset(
        asset_id=row.asset_id,
        path=row.master_path or row.path,
        state=row.state,
        reason=reason or row.failure or row.subtitle_problem,
        proxy_path=row.master_path and row.path,
        metadata=json.loads(row.metadata),
        **facts | {"timecode": row.master_timecode or facts["timecode"]},
    )
    return Entry(
        row.number,
        asset,
        row.path,
        row.content,
        row.stamp,
        row.subtitle_stamp,
        row.anchor,
        row.own_id,
    )


def _find(snapshot: Snapshot, test: ColumnElement[bool]) -> Entry | None:
    row = snapshot.sql.execute(_ROWS.where(test)).first()
    return _entry(row) if row else None


def with_id(snapshot: Snapshot, asset_id: str) -> Entry | None:
    return _find(snapshot, assets.c.asset_id == asset_id)


def at_path(snapshot: Snapshot, path: str) -> Entry | None:
    return _find(snapshot, assets.c.path == path)


def require(snapshot: Snapshot, name: str) -> Entry:
    """By id or, failing that, by path."""
    path = os.path.abspath(name)
    found = (
        with_id(snapshot, name)
        or at_path(snapshot, path)
        or _find(snapshot, assets.c.master_path == path)
    )
    if found is None:
        raise NotFoundError(f"The index has no asset {name!r}. `vindex list` shows those it has.")
    return found


def listing(
    snapshot: Snapshot,
    allowed: Filter,
    state: State | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> Iterator[Entry]:
    statement = filters.apply(_ROWS, allowed).order_by(assets.c.path, assets.c.number)
    if state:
        statement = statement.where(_STATE.in_([state]))
    return map(_entry, snapshot.sql.execute(statement.offset(offset).limit(limit)))


def holding(snapshot: Snapshot, ids: Iterable[int], allowed: Filter) -> dict[int, list[Entry]]:
    """For each content, the allowed assets that hold it: reachable ones first, then by path."""
    found: dict[int, list[Entry]] = {}
    statement = filters.apply(_HOLDERS, allowed, few=True)
    for row in snapshot.sql.execute(statement, {"ids": encoded(ids)}):
        found.setdefault(row.content, []).append(_entry(row))
    return found


def counts(snapshot: Snapshot) -> dict[State, int]:
    statement = (
        select(_STATE, func.count()).join_from(assets, contents, isouter=True).group_by(_STATE)
    )
    return {state: count for state, count in snapshot.sql.execute(statement)}


def total_seconds(snapshot: Snapshot) -> float:
    return snapshot.sql.scalar(select(func.sum(contents.c.duration))) or 0.0


def known_under(
    snapshot: Snapshot, root: str
) -> dict[str, tuple[str | None, str | None, int, str | None]]:
    """Path to (stamp, subtitle stamp, offline, failure), for every asset at or under a path."""
    return _under(
        snapshot, "SELECT path, stamp, subtitle_stamp, offline, failure FROM assets", root
    )


def ignored_under(snapshot: Snapshot, root: str) -> dict[str, tuple[str]]:
    return _under(snapshot, "SELECT path, stamp FROM ignored", root)


def _under(snapshot: Snapshot, statement: str, root: str) -> dict[str, Any]:
    stem = os.fsencode(root.rstrip(os.sep))
    bounds = (stem, stem + os.sep.encode(), stem + bytes([ord(os.sep) + 1]))
    rows = snapshot.driver.execute(
        f"{statement} WHERE path = ? UNION ALL {statement} WHERE path >= ? AND path < ?", bounds
    )
    return {os.fsdecode(row[0]): row[1:] for row in rows}


def ignore(transaction: Transaction, path: str, stamp: str) -> None:
    transaction.sql.execute(
        ignored.insert().prefix_with("OR REPLACE"), {"path": path, "stamp": stamp}
    )


def stop_ignoring(transaction: Transaction, path: str) -> None:
    transaction.sql.execute(ignored.delete().where(ignored.c.path == path))


def create(transaction: Transaction, asset_id: str | None, path: str | None) -> int:
    """Without an id, one is made from the path, so that two builds of a library agree."""
    name, seed = asset_id, os.fsencode(path or "")
    while name is None or (asset_id is None and with_id(transaction, name)):
        seed = hashlib.sha256(seed).digest()
        name = seed.hex()[:12]
    values = {"asset_id": name, "own_id": asset_id is not None, "path": path}
    number: int = transaction.sql.execute(assets.insert(), values).lastrowid
    return number


def update(transaction: Transaction, number: int, **columns: Any) -> None:
    transaction.sql.execute(assets.update().where(assets.c.number == number), columns)


def set_metadata(transaction: Transaction, number: int, metadata: Mapping[str, Any]) -> None:
    update(transaction, number, metadata=json.dumps(metadata))
    transaction.sql.execute(tags.delete().where(tags.c.asset == number))
    rows = [
        {"asset": number, "name": name, "value": text}
        for name, value in metadata.items()
        for text in filters.tag_values(value)
    ]
    if rows:
        transaction.sql.execute(tags.insert(), rows)


def remove(transaction: Transaction, numbers: Iterable[int]) -> None:
    transaction.sql.execute(assets.delete().where(among(assets.c.number, numbers)))


def select_entries(snapshot: Snapshot, selection: Selection) -> list[Entry]:
    return list(listing(snapshot, Filter(selections=(selection,))))
