"""What the index keeps of assets that were removed.

A generated id is kept for good, so that it never names another video. A deleted file's video is
also remembered for a time. No search, listing or total sees it, since it has no asset.
"""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import exists, func, literal, select

from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import among, among_names, under
from vindex.store.schema import assets, contents, retired

_FORGOTTEN = dict.fromkeys(("content", "path", "stamp", "inode", "arrived", "until"))
_VIDEO = func.coalesce(assets.c.content, assets.c.former_content)


def retire(transaction: Transaction, numbers: Iterable[int], until: float | None = None) -> None:
    """Reserves the assets' ids, before their rows are deleted. Their videos stay `until` then."""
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
    """The contents that no asset holds and that are not remembered."""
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
