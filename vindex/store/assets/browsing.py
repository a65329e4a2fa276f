"""Pages of assets in an order, for those who look through a library without a query."""

import os
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, LargeBinary, Text, case, cast, func, or_, select

from vindex.records import SortOrder, State
from vindex.store.assets import assets as stored_assets
from vindex.store.assets import filters
from vindex.store.assets.assets import JOINED, STATE, StoredAsset
from vindex.store.assets.filters import Filter, Statement
from vindex.store.db.handles import Snapshot
from vindex.store.schema import assets, contents
from vindex.system import names

_LEAST_OF_A_MADE_ID = 6  # Any fewer characters occur by chance in hundreds of generated ids.
_DEEP_OFFSET = 2000  # To skip fewer assets than this costs less than to count them all.
_BY_PATH = assets.c.path, assets.c.number


@dataclass(frozen=True)
class AssetQuery:
    """The assets that someone is looking through."""

    allowed: Filter
    state: State | None = None
    name: str | None = None  # part of a path or an id, in any case

    def narrow(self, snapshot: Snapshot, *columns: Any) -> Statement:
        """Selects these columns of its assets and their contents."""
        statement: Statement = select(*columns).select_from(assets.outerjoin(contents))
        tests: list[ColumnElement[bool]] = [STATE.in_([self.state])] if self.state else []
        tests += [_named(self.name)] if self.name else []
        if self.state == "indexed" and not self.name:  # Nearly all are, so a page is soon full.
            statement = select(*columns).select_from(JOINED).where(*tests)
        elif tests:
            # No index helps these tests, so they run in one pass over the table, in its own order.
            passing = select(assets.c.number).select_from(JOINED).where(*tests)
            statement = statement.where(assets.c.number.in_(passing.correlate(None)))
        return filters.apply(statement, self.allowed & snapshot.allowed)


def page(
    snapshot: Snapshot, query: AssetQuery, order: SortOrder, offset: int, limit: int | None
) -> list[StoredAsset]:
    """Whole rows are read for the page alone, and a deep page is reached from the nearer end."""
    rows = query.narrow(snapshot, assets.c.number)
    if offset >= _DEEP_OFFSET and (left := max(0, count_of(snapshot, rows) - offset)) < offset:
        limit = left if limit is None else min(limit, left)
        numbers = _slice(snapshot, _parts(rows, order, backwards=True), left - limit, limit)[::-1]
    else:
        numbers = _slice(snapshot, _parts(rows, order), offset, limit)
    return stored_assets.numbered(snapshot, numbers)


def _slice(snapshot: Snapshot, parts: list[Statement], offset: int, limit: int | None) -> list[int]:
    """Of the parts' rows, one part after another."""
    numbers: list[int] = []
    for part in parts:
        wanted = None if limit is None else limit - len(numbers)
        found = snapshot.sql.scalars(part.offset(offset).limit(wanted)).all()
        numbers += found
        if len(numbers) == limit:
            break
        if offset:
            offset = 0 if found else offset - count_of(snapshot, part.order_by(None))
    return numbers


def _parts(rows: Statement, order: SortOrder, backwards: bool = False) -> list[Statement]:
    """Undated assets come last. As two statements, both kinds are read in an index's order."""
    by_path = [key.desc() if backwards else key.asc() for key in _BY_PATH]
    if order == "path":
        return [rows.order_by(*by_path)]
    recorded = contents.c.recorded_local
    by_date = recorded.desc() if (order == "newest") != backwards else recorded.asc()
    dated = rows.where(recorded >= "").order_by(by_date, *by_path)
    is_undated: ColumnElement[bool] = recorded.is_(None)
    if rows.whereclause is None:
        # With no filter to narrow them, listing the undated assets first spares a look-up of every
        # asset's content. Adding 0 keeps SQLite on the index of paths, so that it sorts nothing.
        listed = select(assets.c.number).outerjoin(contents).where(is_undated).correlate(None)
        is_undated = (assets.c.number + 0).in_(listed)
    undated = rows.where(is_undated).order_by(*by_path)
    return [undated, dated] if backwards else [dated, undated]


def count_of(snapshot: Snapshot, rows: Statement) -> int:
    return snapshot.sql.scalar(rows.with_only_columns(func.count())) or 0


def _named(name: str) -> ColumnElement[bool]:
    """Ignores case, accents and separators: "cafe noel" finds "Café_Noël.mov"."""
    separators = " _-" if "." in name else " _-."  # A dot that was typed counts, as in ".mov".
    part = os.fsencode(names.unaccented(name).translate(str.maketrans("", "", separators)))

    def has_part(column: Any) -> ColumnElement[bool]:
        # SQLite knows the case of ASCII alone, but is several times quicker at that than Python.
        text = cast(column, Text)
        is_wide = func.length(text) != func.length(column)
        folded: ColumnElement[Any] = case((is_wide, func.folded(column)), else_=func.lower(text))
        for separator in separators:
            folded = func.replace(folded, separator, "")
        return func.instr(cast(folded, LargeBinary), part) > 0

    in_id = has_part(assets.c.asset_id)
    return or_(
        has_part(assets.c.path),
        has_part(assets.c.master_path),
        in_id if len(name) >= _LEAST_OF_A_MADE_ID else assets.c.own_id & in_id,
    )
