"""Checks the filters that a caller gives, and turns them into the store's."""

import datetime
import os
from typing import Any

from vindex.errors import VindexError
from vindex.media.video import recording_time
from vindex.records import Filters, Names
from vindex.store.filters import Filter, Selection
from vindex.system import arguments, limits


def selection(label: str, values: Names) -> Selection:
    """Text is an id, and also a path if it has a separator. So a stale id never names a folder."""
    given = arguments.several(label, values)
    paths = (
        one
        for one in given
        if isinstance(one, os.PathLike) or any(s in arguments.name(one) for s in (os.sep, "/"))
    )
    return Selection(
        tuple(arguments.name(one) for one in given if isinstance(one, str)),
        tuple(map(arguments.path, paths)),
    )


def _instant(label: str, value: Any) -> str | None:
    if value is None:
        return None
    try:
        written = value.isoformat() if isinstance(value, datetime.date) else value
        return recording_time(datetime.datetime.fromisoformat(written))
    except (TypeError, ValueError, OverflowError):
        raise arguments.wrong(label, "a date such as 2024-05-31", value) from None


def filter_of(given: Filters) -> Filter:
    arguments.known(given, Filters)
    within = given.get("within")
    folder = given.get("folder")
    where = given.get("where")
    selections = [] if within is None else [selection("within", within)]
    if folder is not None:
        selections.append(
            Selection(paths=tuple(map(arguments.path, arguments.several("folder", folder))))
        )
    conditions = {} if where is None else arguments.metadata("where", where)
    if len(conditions) > limits.WHERE_KEYS:
        raise VindexError(f"where has {len(conditions)} keys; the limit is {limits.WHERE_KEYS}.")
    least, most = given.get("min_duration"), given.get("max_duration")
    return Filter(
        tuple(selections),
        conditions,
        _instant("recorded_from", given.get("recorded_from")),
        _instant("recorded_before", given.get("recorded_before")),
        None if least is None else arguments.number("min_duration", least, 0),
        None if most is None else arguments.number("max_duration", most, 0),
    )
