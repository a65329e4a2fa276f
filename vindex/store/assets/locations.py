"""Where each asset's file was last seen, in the form that a build compares with the disk."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, exists, false, func, null, or_, select, true

from vindex.store.assets.filters import Statement
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import among, among_names, bounds_of, under
from vindex.store.schema import assets, ignored, retired, selects
from vindex.system import stamps

# stamp, subtitle stamp, inode, whether it is offline, and why it failed
Stamps = tuple[str | None, str | None, str | None, bool | None, str | None]
_VIDEO = func.coalesce(assets.c.content, assets.c.former_content)
_DESCRIBED = or_(
    assets.c.own_id,
    assets.c.metadata != "{}",
    assets.c.master_path.is_not(None),
    assets.c.master_timecode.is_not(None),
)
_ASSETS: Statement = select(
    *assets.c["number", "asset_id", "path", "stamp", "inode", "volume"],
    func.coalesce(assets.c.file_seen, 0.0),
    _VIDEO,
    _DESCRIBED,
    exists().where(selects.c.asset_id == assets.c.asset_id),
    assets.c.content.is_(None),
    assets.c.offline,
    assets.c.offline & assets.c.failure.is_(None),
    *assets.c["vacated", "gone"],
    func.coalesce(assets.c.arrived, 0.0),
).where(assets.c.path.is_not(None))
_REMEMBERED: Statement = select(
    null(),
    *retired.c["asset_id", "path", "stamp", "inode"],
    null(),
    func.coalesce(retired.c.arrived, 0.0),
    retired.c.content,
    *(false(), false(), false(), true(), false(), true(), true()),
    retired.c.arrived.label("first_seen"),
)


@dataclass(frozen=True)
class AssetLocation:
    """An asset that has a file, or a deleted file that is remembered."""

    number: int | None  # None if it is only remembered
    asset_id: str
    path: str
    stamp: str | None
    inode: str | None
    volume: int | None
    file_seen: float  # when its file was first seen with these bytes
    video: int | None  # the content that it holds, or held before its file broke
    described: bool = False  # A user gave it an id, metadata, a master or a timecode.
    collected: bool = False  # A collection has a moment of it.
    failed: bool = False
    offline: bool = False
    missed: bool = False  # It is offline because the last build found nothing at its path.
    vacated: bool = False  # Its path is only where it used to be.
    gone: bool = False  # It no longer exists, as opposed to being on a drive that is away.
    arrived: float = 0.0  # when the asset was made

    @property
    def size(self) -> int | None:
        return stamps.size_of(self.stamp)


def _select(snapshot: Snapshot, *tests: ColumnElement[bool]) -> list[AssetLocation]:
    return [AssetLocation(*row) for row in snapshot.sql.execute(_ASSETS.where(*tests))]


def numbered(snapshot: Snapshot, numbers: Iterable[int]) -> list[AssetLocation]:
    return _select(snapshot, among(assets.c.number, numbers))


def at_path(snapshot: Snapshot, path: str) -> AssetLocation | None:
    return next(iter(_select(snapshot, assets.c.path == path, ~assets.c.vacated)), None)


def at_paths(snapshot: Snapshot, paths: Iterable[str]) -> list[AssetLocation]:
    return _select(snapshot, among_names(assets.c.path, paths), ~assets.c.vacated)


def vacated_under(snapshot: Snapshot, root: str) -> list[AssetLocation]:
    return _select(snapshot, assets.c.vacated, under(assets.c.path, root))


def without_video(snapshot: Snapshot) -> list[AssetLocation]:
    return _select(snapshot, assets.c.content.is_(None), assets.c.former_content.is_(None))


def on_volume(snapshot: Snapshot, volume: int) -> list[AssetLocation]:
    return _select(snapshot, assets.c.volume == volume, ~assets.c.gone)


def holding(snapshot: Snapshot, videos: Sequence[int]) -> list[AssetLocation]:
    """The assets that have or had these videos, and the remembered files that had them."""
    remembered = snapshot.sql.execute(_REMEMBERED.where(among(retired.c.content, videos)))
    return [
        *_select(snapshot, among(assets.c.content, videos)),
        *_select(snapshot, among(assets.c.former_content, videos)),
        *(AssetLocation(*row) for row in remembered),
    ]


def sizes(snapshot: Snapshot) -> set[int]:
    """The size of every known or remembered file. A file of another size has new bytes."""
    statement = (
        "SELECT CAST(stamp AS INTEGER) FROM assets WHERE path IS NOT NULL UNION "
        "SELECT CAST(stamp AS INTEGER) FROM retired WHERE content IS NOT NULL"
    )
    return {size for (size,) in snapshot.driver.execute(statement)}


def videos_by_etag(snapshot: Snapshot) -> dict[str | None, int]:
    """The video that each known object in S3 holds, by `stamps.size_and_date`."""
    statement = select(*assets.c["stamp", "content"]).where(
        assets.c.path.between("s3://", "s3:0"), assets.c.content.is_not(None)
    )
    return {stamps.size_and_date(stamp): video for stamp, video in snapshot.sql.execute(statement)}


def renumber(transaction: Transaction, file: tuple[str, str]) -> None:
    """Stores a path's new inode. Shares and cards renumber all their files at each mount."""
    statement = "UPDATE assets SET inode = ? WHERE path = ? AND NOT vacated"
    transaction.driver.execute(statement, (file[1], os.fsencode(file[0])))


def stamps_under(snapshot: Snapshot, root: str) -> dict[str, Stamps]:
    """By path, for the assets at or under a root. Plain tuples, since there may be millions."""
    columns = "stamp, subtitle_stamp, inode, offline, iif(content IS NULL, failure, NULL)"
    return _under(snapshot, f"SELECT path, {columns} FROM assets WHERE NOT vacated AND", root)


def ignored_under(snapshot: Snapshot, root: str) -> dict[str, tuple[str]]:
    return _under(snapshot, "SELECT path, stamp FROM ignored WHERE", root)


def _under(snapshot: Snapshot, statement: str, root: str) -> dict[str, Any]:
    rows = snapshot.driver.execute(
        f"{statement} path = ? UNION ALL {statement} path >= ? AND path < ?",
        tuple(map(os.fsencode, bounds_of(root))),
    )
    codec = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()  # as `os.fsdecode`, faster
    return {row[0].decode(*codec): row[1:] for row in rows}


def ignore(transaction: Transaction, path: str, stamp: str) -> None:
    transaction.sql.execute(
        ignored.insert().prefix_with("OR REPLACE"), {"path": path, "stamp": stamp}
    )


def stop_ignoring(transaction: Transaction, path: str) -> None:
    transaction.sql.execute(ignored.delete().where(ignored.c.path == path))
