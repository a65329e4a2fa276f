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

_LEAST_OF_A_MADE_ID = 6  # Any shorter run of digits is in hundreds of them by chance.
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
            # No index helps these. One pass in the table's own order beats hopping about in it.
            passing = select(assets.c.number).select_from(JOINED).where(*tests)
            statement = statement.where(assets.c.number.in_(passing.correlate(None)))
        return filters.apply(statement, self.allowed & snapshot.allowed)


def page(
    snapshot: Snapshot, shelf: AssetQuery, order: SortOrder, offset: int, limit: int | None
) -> list[StoredAsset]:
    """What is skipped is only counted. Whole rows are read for the page alone."""
    numbers: list[int] = []
    for part, keys in _parts(shelf.narrow(snapshot, assets.c.number), order):
        wanted = None if limit is None else limit - len(numbers)
        found = snapshot.sql.scalars(part.order_by(*keys).offset(offset).limit(wanted)).all()
        numbers += found
        if len(numbers) == limit:
            break
        if offset:
            offset = 0 if found else offset - _count(snapshot, part)
    return stored_assets.numbered(snapshot, numbers)


def _parts(rows: Statement, order: SortOrder) -> list[tuple[Statement, tuple[Any, ...]]]:
    """Undated assets come last. Asked for apart, both kinds are read in an index's order."""
    if order == "path":
        return [(rows, _BY_PATH)]
    recorded = contents.c.recorded_local
    by_date = recorded.desc() if order == "newest" else recorded.asc()
    return [
        (rows.where(recorded >= ""), (by_date, *_BY_PATH)),
        (rows.where(recorded.is_(None)), _BY_PATH),
    ]


def _count(snapshot: Snapshot, rows: Statement) -> int:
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
