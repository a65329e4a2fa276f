"""Recomputes the stored terms, so that a migrated index matches words as a new one does."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Table, select

from vindex.store.db.handles import Transaction
from vindex.store.db.sets import among
from vindex.store.schema import assets, passages, shown, stale_names
from vindex.store.text import names, ocr, speech

_ROWS_AT_ONCE = 1000


def reindex(transaction: Transaction) -> None:
    _rewrite(transaction, passages, speech.recomputed)
    _rewrite(transaction, shown, ocr.recomputed)
    every_asset = stale_names.insert().from_select(["asset"], select(assets.c.number))
    transaction.sql.execute(every_asset.prefix_with("OR IGNORE"))
    names.refresh(transaction)


def _rewrite(
    transaction: Transaction, table: Table, recomputed: Callable[[Any], dict[str, str]]
) -> None:
    """Changed rows are deleted and inserted, since only that updates the full-text index."""
    page, last = select(table).order_by(table.c.id).limit(_ROWS_AT_ONCE), 0
    while rows := transaction.sql.execute(page.where(table.c.id > last)).all():
        pairs = ((row._asdict(), recomputed(row)) for row in rows)
        if changed := [old | new for old, new in pairs if old | new != old]:
            ids = [int(row["id"]) for row in changed]
            transaction.sql.execute(table.delete().where(among(table.c.id, ids)))
            transaction.sql.execute(table.insert(), changed)
        last = rows[-1].id
