"""SQL conditions on lists of any length, and on folders.

SQLite limits the number of parameters in a statement, so a list is passed as one JSON parameter.
"""

import json
import os
from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    LargeBinary,
    Text,
    bindparam,
    cast,
    func,
    literal,
    select,
)

from vindex.storage import urls

# Lets a statement that every search runs be built once: building it takes longer than running it.
IDS = bindparam("ids", type_=LargeBinary)


def listed(values: Iterable[Any]) -> Any:
    """A table with one column, `value`."""
    return _table(literal(encoded(values), LargeBinary))


def among(column: Any, values: Iterable[int] | BindParameter[bytes]) -> ColumnElement[bool]:
    """`column IN values`. If `values` is IDS, run the statement with `ids=encoded(...)`."""
    table = _table(values) if isinstance(values, BindParameter) else listed(values)
    test: ColumnElement[bool] = column.in_(select(table.c.value))
    return test


def among_names(column: Any, names: Iterable[str]) -> ColumnElement[bool]:
    test: ColumnElement[bool] = column.in_(select(cast(listed(names).c.value, LargeBinary)))
    return test


def bounds_of(path: str) -> tuple[str, str, str]:
    """The path itself, then the start and the end of the sorted range of paths under it."""
    separator = urls.separator(path)
    stem = path.rstrip(separator)
    return stem, stem + separator, stem + chr(ord(separator) + 1)


def under(column: Any, path: str) -> ColumnElement[bool]:
    itself, first, beyond = bounds_of(path)
    test: ColumnElement[bool] = (column == itself) | (column >= first) & (column < beyond)
    return test


def encoded(values: Iterable[Any]) -> bytes:
    """A JSON list, as bytes because a file's name need not be UTF-8."""
    return os.fsencode(json.dumps(list(values), ensure_ascii=False))


def _table(data: ColumnElement[bytes]) -> Any:
    return func.json_each(cast(data, Text)).table_valued("value")
