"""What is left of assets that are no more.

A generated id is kept for good, so that it never names another video. A deleted file's video is
also remembered for a time. No search, listing or total sees it, since it has no asset.
"""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from sqlalchemy import exists, func, literal, select

from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import among, among_names, under
from vindex.store.schema import assets, contents, removals, retired
from vindex.system import names

_FORGOTTEN = dict.fromkeys(("content", "path", "stamp", "inode", "arrived", "until"))
_VIDEO = func.coalesce(assets.c.content, assets.c.former_content)


def retire(transaction: Transaction, numbers: Iterable[int], until: float | None = None) -> None:
    """Call it before their rows are deleted. With `until`, their videos are remembered."""
    columns: dict[str, Any] = {"asset_id": assets.c.asset_id, "digest": contents.c.digest}
    rows = select(*columns.values())
    if until is not None:
        kept = {name: assets.c[name] for name in ("path", "stamp", "inode", "arrived")}
        more = kept | {"content": _VIDEO, "until": literal(until)}
        columns, rows = columns | more, rows.add_columns(*more.values())
    rows = rows.select_from(assets.outerjoin(contents, contents.c.id == _VIDEO))
    transaction.sql.execute(
        retired.insert()
        .prefix_with("OR REPLACE")
        .from_select(list(columns), rows.where(among(assets.c.number, numbers), ~assets.c.own_id))
    )


def is_reserved(snapshot: Snapshot, asset_id: str, digest: str | None) -> bool:
    """Whether an id is kept for a remembered file, or has named another video than this."""
    row = snapshot.sql.execute(select(retired).where(retired.c.asset_id == asset_id)).first()
    return row is not None and bool(row.content or digest is None or row.digest != digest)


def digests(snapshot: Snapshot, ids: Iterable[str]) -> dict[str, str | None]:
    """The bytes that these ids last named."""
    statement = select(*retired.c["asset_id", "digest"]).where(among_names(retired.c.asset_id, ids))
    return {asset_id: digest for asset_id, digest in snapshot.sql.execute(statement)}


def release(transaction: Transaction, asset_id: str) -> None:
    transaction.sql.execute(retired.delete().where(retired.c.asset_id == asset_id))


def expire(transaction: Transaction, now: float) -> None:
    transaction.sql.execute(retired.update().where(retired.c.until <= now), _FORGOTTEN)


def forget_under(transaction: Transaction, paths: Iterable[str]) -> int:
    return sum(
        transaction.sql.execute(
            retired.update().where(under(retired.c.path, path)), _FORGOTTEN
        ).rowcount
        for path in paths
    )


def unused_contents(snapshot: Snapshot, ids: Iterable[int] | None = None) -> list[int]:
    """Those that no asset holds, and that are not remembered."""
    statement = select(contents.c.id).where(
        *(
            ~exists().where(holder == contents.c.id)
            for holder in (assets.c.content, assets.c.former_content, retired.c.content)
        )
    )
    return list(
        snapshot.sql.scalars(statement.where(among(contents.c.id, ids)) if ids else statement)
    )


def reclaim(transaction: Transaction, content: int) -> None:
    """Delete a video, unless it has come into use again."""
    if unused_contents(transaction, [content]):
        transaction.sql.execute(contents.delete().where(contents.c.id == content))


def note_removal(transaction: Transaction, paths: Iterable[str], others: Iterable[str]) -> None:
    """So that a build which is under way does not bring them back. `others` are ids and digests."""
    places = (str(PurePath(names.folded(path))) for path in paths)
    if rows := [{"name": name} for name in (*places, *others)]:
        transaction.sql.execute(removals.insert().prefix_with("OR IGNORE"), rows)


def was_removed(snapshot: Snapshot, path: str | None, *others: str | None) -> bool:
    """Whether a file, a folder above it, or an id or digest was removed since the build began."""
    if not snapshot.driver.execute("SELECT 1 FROM removals").fetchone():
        return False
    places = [place := PurePath(names.folded(path)), *place.parents] if path else []
    tests = [*map(str, places), *filter(None, others)]
    return bool(snapshot.sql.scalar(select(exists().where(removals.c.name.in_(tests)))))


def clear_removals(transaction: Transaction) -> None:
    transaction.sql.execute(removals.delete())
