"""Membership tests of any size. SQLite allows only so many parameters in a statement."""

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

# For a statement that every search runs, since building one takes longer than running it.
IDS = bindparam("ids", type_=LargeBinary)


def listed(values: Iterable[int] | Iterable[str]) -> Any:
    """A table with one column, `value`."""
    return _table(literal(encoded(values), LargeBinary))


def among(column: Any, values: Iterable[int] | BindParameter[bytes]) -> ColumnElement[bool]:
    """With IDS, the statement is run with `ids`, which must be `encoded`."""
    table = _table(values) if isinstance(values, BindParameter) else listed(values)
    test: ColumnElement[bool] = column.in_(select(table.c.value))
    return test


def encoded(values: Iterable[int] | Iterable[str]) -> bytes:
    """Bytes, since a name need not be UTF-8."""
    return os.fsencode(json.dumps(list(values), ensure_ascii=False))


def _table(data: ColumnElement[bytes]) -> Any:
    return func.json_each(cast(data, Text)).table_valued("value")
