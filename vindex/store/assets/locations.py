"""Where each asset's file was last seen, in the form that a build compares with the disk."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, false, func, null, or_, select, true

from vindex.store.assets.filters import Statement
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import among, among_names, bounds_of, under
from vindex.store.schema import assets, contents, ignored, retired
from vindex.system import stamps

_VIDEO = func.coalesce(assets.c.content, assets.c.former_content)
_DESCRIBED = or_(
    assets.c.own_id,
    assets.c.metadata != "{}",
    assets.c.master_path.is_not(None),
    assets.c.master_timecode.is_not(None),
)
_ASSETS: Statement = select(
    *assets.c["number", "asset_id", "path", "stamp", "inode", "volume", "arrived"],
    _VIDEO,
    _DESCRIBED,
    assets.c.content.is_(None),
    assets.c.offline & assets.c.failure.is_(None),
    *assets.c["vacated", "gone"],
).where(assets.c.path.is_not(None))
_REMEMBERED: Statement = select(
    null(),
    *retired.c["asset_id", "path", "stamp", "inode"],
    null(),
    *retired.c["arrived", "content"],
    *(false(), false(), false(), true(), true()),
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
    arrived: float | None  # None until a build has judged whether it is a moved file
    video: int | None  # the content that it holds, or held before its file broke
    described: bool  # A user gave it an id, metadata, a master or a timecode.
    failed: bool
    missed: bool  # The last build did not find it.
    vacated: bool  # Its path is only where it used to be.
    gone: bool  # It is known not to exist, as opposed to being on a drive that is elsewhere.

    @property
    def size(self) -> int | None:
        return stamps.size_of(self.stamp)


def _select(snapshot: Snapshot, *tests: ColumnElement[bool]) -> list[AssetLocation]:
    return [AssetLocation(*row) for row in snapshot.sql.execute(_ASSETS.where(*tests))]


def numbered(snapshot: Snapshot, number: int) -> AssetLocation | None:
    return next(iter(_select(snapshot, assets.c.number == number)), None)


def at_path(snapshot: Snapshot, path: str) -> AssetLocation | None:
    return next(iter(_select(snapshot, assets.c.path == path, ~assets.c.vacated)), None)


def at_paths(snapshot: Snapshot, paths: Iterable[str]) -> list[AssetLocation]:
    return _select(snapshot, among_names(assets.c.path, paths), ~assets.c.vacated)


def vacated_under(snapshot: Snapshot, root: str) -> list[AssetLocation]:
    return _select(snapshot, assets.c.vacated, under(assets.c.path, root))


def newcomers(snapshot: Snapshot) -> list[AssetLocation]:
    return _select(snapshot, assets.c.arrived.is_(None))


def without_video(snapshot: Snapshot) -> list[AssetLocation]:
    return _select(snapshot, assets.c.content.is_(None), assets.c.former_content.is_(None))


def on_volume(snapshot: Snapshot, volume: int) -> list[AssetLocation]:
    return _select(snapshot, assets.c.volume == volume, ~assets.c.vacated)


def holding(snapshot: Snapshot, videos: Sequence[int]) -> list[AssetLocation]:
    """With the deleted files that are remembered."""
    remembered = snapshot.sql.execute(_REMEMBERED.where(among(retired.c.content, videos)))
    return [
        *_select(snapshot, among(assets.c.content, videos)),
        *_select(snapshot, among(assets.c.former_content, videos)),
        *(AssetLocation(*row) for row in remembered),
    ]


def duration(snapshot: Snapshot, video: int) -> float | None:
    seconds: float | None = snapshot.sql.scalar(
        select(contents.c.duration).where(contents.c.id == video)
    )
    return seconds


def sizes(snapshot: Snapshot) -> set[int]:
    """Of every file that is known or remembered. No file of another size has their bytes."""
    statement = (
        "SELECT CAST(stamp AS INTEGER) FROM assets WHERE path IS NOT NULL UNION "
        "SELECT CAST(stamp AS INTEGER) FROM retired WHERE content IS NOT NULL"
    )
    return {size for (size,) in snapshot.driver.execute(statement)}


def welcome(transaction: Transaction, now: float) -> None:
    transaction.sql.execute(assets.update().where(assets.c.arrived.is_(None)), {"arrived": now})


def renumber(transaction: Transaction, file: tuple[str, str]) -> None:
    """A path and its inode. Shares and cards number all of their files anew at each mount."""
    statement = "UPDATE assets SET inode = ? WHERE path = ? AND NOT vacated"
    transaction.driver.execute(statement, (file[1], os.fsencode(file[0])))


def stamps_under(snapshot: Snapshot, root: str) -> dict[str, Any]:
    """Path to (stamp, subtitle stamp, inode, offline, failure), at or under a path."""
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
