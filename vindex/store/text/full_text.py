"""Reads the rows that match an FTS5 expression, a page at a time, so that a caller can stop."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import ColumnElement, Select, Text, bindparam, column, func, select, table

from vindex.store.db.handles import Snapshot
from vindex.store.db.sets import IDS, among, encoded

Row = TypeVar("Row")
FIRST_PAGE, _LARGEST_PAGE = 32, 2048


@dataclass(frozen=True)
class Lookup:
    expression: str  # in FTS5's syntax
    containing: str = ""  # terms that the row must hold exactly, since FTS5 matches only stems


def phrase(terms: Iterable[str]) -> str:
    """An FTS5 phrase. Terms hold no quotes, so nothing in them can act as an operator."""
    return f'"{" ".join(terms)}"'


@dataclass(frozen=True, eq=False)
class FullText(Generic[Row]):
    """A table, and the FTS5 index of one of its columns."""

    name: str  # of the FTS5 table
    rows: Select[*tuple[Any, ...]]  # Its first column is the key that the FTS5 table mirrors.
    text: ColumnElement[str]
    in_contents: ColumnElement[bool]  # true for the rows of the videos that are bound to IDS
    to_row: Callable[[Any], Row]

    def keys(self, snapshot: Snapshot, contents: Collection[int]) -> list[int]:
        return list(snapshot.sql.scalars(self._keys, {"ids": encoded(contents)}))

    def pages(
        self, snapshot: Snapshot, lookup: Lookup, keys: Collection[int] | None = None
    ) -> Iterator[list[Row]]:
        """The matching rows, in the order of indexing; with `keys`, only among those rows.

        Each page is a query of its own, so a caller that stops early leaves no cursor open.
        """
        values: dict[str, Any] = vars(lookup) | {"after": 0, "count": FIRST_PAGE}
        values["containing"] = lookup.containing and f" {lookup.containing} "
        if keys is not None:
            values |= {"after": min(keys, default=1) - 1, "last": max(keys, default=0)}
            values["ids"] = encoded(keys)
        while True:
            page = snapshot.sql.execute(self._all if keys is None else self._some, values).all()
            yield list(map(self.to_row, page))
            if len(page) < values["count"]:
                return
            values |= {"after": page[-1][0], "count": min(4 * len(page), _LARGEST_PAGE)}

    def is_common(self, snapshot: Snapshot, lookup: Lookup, most: int) -> bool:
        matches = self._index[self.name].match(lookup.expression)
        beyond = select(self._index.rowid).where(matches).offset(most).limit(1)
        return snapshot.sql.scalar(beyond) is not None

    # These statements are built once, since building takes longer than running them.
    @functools.cached_property
    def _keys(self) -> Select[*tuple[Any, ...]]:
        key = self.rows.selected_columns[0]
        return self.rows.with_only_columns(key).where(self.in_contents)

    @functools.cached_property
    def _index(self) -> Any:
        return table(self.name, column("rowid"), column(self.name)).c

    @functools.cached_property
    def _all(self) -> Select[*tuple[Any, ...]]:
        key, containing = self._index.rowid, bindparam("containing", type_=Text)
        return (
            self.rows.where(
                self._index[self.name].match(bindparam("expression")),
                key > bindparam("after"),
                # Adding 0 keeps SQLite from walking the table and asking the index row by row.
                self.rows.selected_columns[0] == key + 0,
                (containing == "") | (func.instr(" " + self.text + " ", containing) > 0),
            )
            .order_by(key)
            .limit(bindparam("count"))
        )

    @functools.cached_property
    def _some(self) -> Select[*tuple[Any, ...]]:
        key = self._index.rowid
        return self._all.where(key <= bindparam("last"), among(key + 0, IDS))
