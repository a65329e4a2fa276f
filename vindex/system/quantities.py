"""The metadata values that have an order: numbers, and dates in ISO 8601."""

import contextlib
import datetime
import re

_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


def number(value: object) -> float | None:
    with contextlib.suppress(OverflowError):
        if isinstance(value, int | float) and not isinstance(value, bool):
            return float(value)
    return None


def instant(value: object) -> float | None:
    """Seconds since 1970. A time without a zone is taken to be UTC."""
    with contextlib.suppress(ValueError):
        if isinstance(value, str) and _DATE.match(value):
            when = datetime.datetime.fromisoformat(value)
            return when.replace(tzinfo=when.tzinfo or datetime.UTC).timestamp()
    return None


def is_whole_day(value: object) -> bool:
    return isinstance(value, str) and bool(_DATE.fullmatch(value))
