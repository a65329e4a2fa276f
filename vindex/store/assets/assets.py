"""Finds and changes assets: the files and ids that users know."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from sqlalchemy import ColumnElement, case, exists, func, select

from vindex.errors import NotFoundError
from vindex.records import State
from vindex.storage import urls
from vindex.store.assets import filters, tombstones
from vindex.store.assets.filters import Filter
from vindex.store.assets.stored_asset import StoredAsset as StoredAsset
from vindex.store.assets.stored_asset import from_row
from vindex.store.content.contents import FOOTAGE_COLUMNS
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import IDS, among, among_names, encoded, listed
from vindex.store.schema import assets, contents, embeddings, passages, selects, tags, volumes
from vindex.store.vectors.embeddings import IS_CURRENT
from vindex.system import disk, names, quantities

_KEYS = {"path": "path_key", "master_path": "master_key"}
_WHEREABOUTS = assets.c[
    *("path", "content", "failure", "offline", "vacated", "gone", "volume", "stamp", "inode"),
    *("file_seen", "subtitle_stamp", "subtitle_problem"),
]
STATE = case(
    (assets.c.offline, "offline"),
    (embeddings.c.id.is_(None), "failed"),
    (contents.c.damage.is_not(None), "partial"),
    else_="indexed",
)
JOINED = assets.outerjoin(contents).outerjoin(embeddings, IS_CURRENT)
_ROWS = select(
    assets,
    STATE.label("state"),
    embeddings.c.id.label("embedding"),
    contents.c.digest,
    select(volumes.c.path).where(volumes.c.number == assets.c.volume).label("root"),
    *FOOTAGE_COLUMNS,
).select_from(JOINED)
_HOLDERS = _ROWS.where(among(assets.c.content, IDS)).order_by(
    assets.c.offline, assets.c.path, assets.c.asset_id
)


def _find(snapshot: Snapshot, test: ColumnElement[bool]) -> StoredAsset | None:
    statement = filters.apply(_ROWS.where(test), snapshot.allowed, few=True)
    row = snapshot.sql.execute(statement.order_by(assets.c.vacated)).first()
    return from_row(row) if row else None


def with_id(snapshot: Snapshot, asset_id: str) -> StoredAsset | None:
    return _find(snapshot, assets.c.asset_id == asset_id)


def with_ids(snapshot: Snapshot, ids: Iterable[str]) -> dict[str, StoredAsset]:
    statement = _ROWS.where(among_names(assets.c.asset_id, ids))
    rows = snapshot.sql.execute(filters.apply(statement, snapshot.allowed, few=True))
    return {row.asset_id: from_row(row) for row in rows}


def with_digests(snapshot: Snapshot, digests: Iterable[str]) -> dict[str | None, list[StoredAsset]]:
    """As `holding`, by the videos' bytes."""
    ids = select(contents.c.id).where(contents.c.digest.in_(select(listed(digests).c.value)))
    found = holding(snapshot, snapshot.sql.scalars(ids), Filter())
    return {entries[0].digest: entries for entries in found.values()}


def at_path(snapshot: Snapshot, path: str) -> StoredAsset | None:
    return _find(snapshot, (assets.c.path == path) & ~assets.c.vacated)


def require(snapshot: Snapshot, name: str) -> StoredAsset:
    """By id or, failing that, by path, or by a file name that only one asset has."""
    path = urls.absolute(name)
    found = (
        with_id(snapshot, name)
        or at_path(snapshot, path)
        or _find(snapshot, assets.c.path_key.in_(names.keys(path)))
        or _find(snapshot, assets.c.master_key.in_(names.keys(path)))
    )
    if found is None and (named := ids_by_file_name(snapshot, [name])):
        found = with_id(snapshot, named[name])
    if found is None:
        raise NotFoundError(
            f"The index has no asset {urls.shown(name)!r}. `vindex list` shows those it has."
        )
    return found


def ids_by_file_name(snapshot: Snapshot, given: Iterable[str]) -> dict[str, str]:
    """For each that is a file name such as "a.mp4", and no asset's id: the id of that file's asset.

    A name that several files have is an error. It reads every path, so only names with a dot count.
    """
    wanted = {name for name in given if "." in name and name == os.path.basename(name)}
    if wanted:
        wanted -= with_ids(snapshot, wanted).keys()
    if not wanted:
        return {}
    owners: dict[str, dict[str, str]] = {names.folded(name): {} for name in wanted}
    paths = select(*assets.c["asset_id", "path", "master_path"]).select_from(JOINED)
    for asset_id, *own in snapshot.sql.execute(filters.apply(paths, snapshot.allowed)):
        for file in filter(None, own):
            owners.get(names.folded(os.path.basename(file)), {})[asset_id] = file
    ids = {}
    for name in wanted:
        if len(files := owners[names.folded(name)]) > 1:
            some = " and ".join(sorted(files.values())[:2])
            raise NotFoundError(
                f"{len(files)} files are called {name!r}, such as {some}. Give a path."
            )
        if files:
            [ids[name]] = files
    return ids


def listing(snapshot: Snapshot, allowed: Filter) -> Iterator[StoredAsset]:
    statement = filters.apply(_ROWS, allowed & snapshot.allowed)
    return map(from_row, snapshot.sql.execute(statement.order_by(assets.c.path, assets.c.number)))


def numbered(snapshot: Snapshot, numbers: Sequence[int]) -> list[StoredAsset]:
    """In the order given. The numbers are from this snapshot, so they are allowed."""
    rows = snapshot.sql.execute(_ROWS.where(among(assets.c.number, numbers)))
    found = {row.number: from_row(row) for row in rows}
    return [found[number] for number in numbers]


def holding(
    snapshot: Snapshot, ids: Iterable[int], allowed: Filter
) -> dict[int, list[StoredAsset]]:
    """For each content, the allowed assets that hold it: reachable ones first, then by path."""
    found: dict[int, list[StoredAsset]] = {}
    statement = filters.apply(_HOLDERS, allowed & snapshot.allowed, few=True)
    for row in snapshot.sql.execute(statement, {"ids": encoded(ids)}):
        found.setdefault(row.content, []).append(from_row(row))
    return found


def added_since(snapshot: Snapshot, when: float, allowed: Filter) -> list[str]:
    rows = select(assets.c.asset_id).join_from(assets, contents, isouter=True)
    statement = filters.apply(rows.where(assets.c.arrived >= when), allowed & snapshot.allowed)
    return list(snapshot.sql.scalars(statement.order_by(assets.c.number)))


def counts(snapshot: Snapshot) -> dict[State, int]:
    statement = select(STATE, func.count()).select_from(JOINED).group_by(STATE)
    return {
        state: count
        for state, count in snapshot.sql.execute(filters.apply(statement, snapshot.allowed))
    }


def any_has_a_file(snapshot: Snapshot) -> bool:
    files = select(assets.c.number).select_from(JOINED).where(assets.c.path.is_not(None))
    return snapshot.sql.scalar(filters.apply(files, snapshot.allowed).limit(1)) is not None


def in_use(snapshot: Snapshot) -> ColumnElement[bool]:
    """Holds for the contents that a search can find: not those that are only remembered."""
    holders = select(assets.c.number).where(assets.c.content == contents.c.id)
    return exists(filters.apply(holders, snapshot.allowed, few=True).correlate(contents))


def total_seconds(snapshot: Snapshot) -> float:
    return snapshot.sql.scalar(select(func.sum(contents.c.duration)).where(in_use(snapshot))) or 0.0


def total_events(snapshot: Snapshot) -> int:
    events = select(func.sum(embeddings.c.events)).join_from(contents, embeddings, IS_CURRENT)
    return snapshot.sql.scalar(events.where(in_use(snapshot))) or 0


def digest(snapshot: Snapshot, content: int | None) -> str | None:
    found: str | None = snapshot.sql.scalar(
        select(contents.c.digest).where(contents.c.id == content)
    )
    return found


def frame_rate(snapshot: Snapshot, content: int) -> Fraction | None:
    rate = snapshot.sql.scalar(select(contents.c.frame_rate).where(contents.c.id == content))
    return Fraction(rate) if rate else None


def new_id(snapshot: Snapshot, path: str, content: int | None) -> str:
    """Made from the path and the bytes, so that two builds of a library agree."""
    video = digest(snapshot, content)
    seed = os.fsencode(f"{path}\0{video}")
    while True:
        seed = hashlib.sha256(seed).digest()
        name = seed.hex()[:12]
        if not with_id(snapshot, name) and not tombstones.is_reserved(snapshot, name, video):
            return name


def create(transaction: Transaction, asset_id: str, own_id: bool = True, arrived: float = 0) -> int:
    tombstones.release(transaction, asset_id)
    values = {"asset_id": asset_id, "own_id": own_id, "arrived": arrived}
    number: int = transaction.sql.execute(assets.insert(), values).lastrowid
    return number


def update(transaction: Transaction, number: int | None, **columns: Any) -> None:
    for path, key in _KEYS.items():
        if path in columns:
            columns[key] = columns[path] and names.key(columns[path])
    transaction.sql.execute(assets.update().where(assets.c.number == number), columns)


def locate(
    transaction: Transaction, number: int | None, file: disk.File, volume: int, **columns: Any
) -> None:
    """The asset is online, and this is its file."""
    place = {"path": file.path, "stamp": file.stamp, "inode": file.inode, "volume": volume}
    online = dict.fromkeys(("offline", "vacated", "gone"), False)
    update(transaction, number, **place | online | columns)


def set_content(transaction: Transaction, number: int | None, content: int | None) -> None:
    """An asset whose file breaks keeps hold of its video, in case the bytes come back."""
    former = None if content else func.coalesce(assets.c.content, assets.c.former_content)
    statement = assets.update().where(assets.c.number == number)
    transaction.sql.execute(statement.values(content=content, former_content=former))


def rename(transaction: Transaction, number: int | None, asset_id: str) -> None:
    tombstones.retire(transaction, filter(None, [number]))
    tombstones.release(transaction, asset_id)
    _pass_selects(transaction, number, asset_id)
    update(transaction, number, asset_id=asset_id, own_id=True)


def take_over(transaction: Transaction, number: int, copy: int | None) -> None:
    """An asset gets the file and the subtitle files of a copy, which ceases to be an asset."""
    row = transaction.sql.execute(select(*_WHEREABOUTS).where(assets.c.number == copy)).one()
    _pass_selects(transaction, copy, _id_of(number))
    transaction.sql.execute(passages.delete().where(passages.c.asset == number))
    transaction.sql.execute(passages.update().where(passages.c.asset == copy), {"asset": number})
    remove(transaction, filter(None, [copy]))
    update(transaction, number, **row._asdict(), former_content=None)


def _pass_selects(transaction: Transaction, number: int | None, to: object) -> None:
    statement = selects.update().where(selects.c.asset_id == _id_of(number))
    transaction.sql.execute(statement.values(asset_id=to))


def _id_of(number: int | None) -> ColumnElement[str]:
    return select(assets.c.asset_id).where(assets.c.number == number).scalar_subquery()


def set_metadata(transaction: Transaction, number: int, metadata: Mapping[str, Any]) -> None:
    update(transaction, number, metadata=json.dumps(metadata))
    transaction.sql.execute(tags.delete().where(tags.c.asset == number))
    rows = [
        {"asset": number, "name": name, "value": text}
        | {"number": quantities.number(item), "instant": quantities.instant(item)}
        for name, value in metadata.items()
        for text, item in filters.tag_values(value).items()
    ]
    if rows:
        transaction.sql.execute(tags.insert(), rows)


def remove(
    transaction: Transaction, numbers: Iterable[int], remembered_until: float | None = None
) -> None:
    numbers = list(numbers)
    tombstones.retire(transaction, numbers, remembered_until)
    is_removed = among(assets.c.number, numbers)
    # Its last path is all that will tell a person what a select was.
    theirs = selects.update().where(selects.c.asset_id == assets.c.asset_id, is_removed)
    transaction.sql.execute(theirs.values(path=func.coalesce(*assets.c["master_path", "path"])))
    transaction.sql.execute(assets.delete().where(is_removed))
