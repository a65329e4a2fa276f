"""Membership tests of any size. SQLite allows only so many parameters in a statement."""

import json
import os
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, LargeBinary, Text, cast, func, literal, select


def listed(values: Iterable[int] | Iterable[str]) -> Any:
    """A table with one column, `value`. It travels as bytes, since a name need not be UTF-8."""
    data = os.fsencode(json.dumps(list(values), ensure_ascii=False))
    return func.json_each(cast(literal(data, LargeBinary), Text)).table_valued("value")


def among(column: Any, values: Iterable[int]) -> ColumnElement[bool]:
    test: ColumnElement[bool] = column.in_(select(listed(values).c.value))
    return test
