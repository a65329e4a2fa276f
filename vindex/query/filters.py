"""Checks the filters that a caller gives, and turns them into the store's."""

import dataclasses
import datetime
import operator
import os
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from vindex.errors import VindexError
from vindex.media.types import recording_time
from vindex.records import STATES, Filters, Names, State
from vindex.store import Snapshot
from vindex.store.assets import assets
from vindex.store.assets.browsing import AssetQuery
from vindex.store.assets.conditions import Condition, Fact, Filter, OneOf, Range, Selection
from vindex.system import arguments, limits, quantities

_OPERATORS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_LAST_INSTANT_OF_A_DAY = 86_400 - 1e-4


class OnlyId(str):
    """Text that is never read as a path, even if it has a separator."""


def selection(label: str, values: Names) -> Selection:
    """A `Path` is a path. A `str` is an id, or else a path if it has a separator."""
    given = arguments.several(label, values)
    texts = [arguments.name(value) for value in given if isinstance(value, str)]
    return Selection(
        tuple(texts),
        tuple(arguments.path(value) for value in given if not isinstance(value, str)),
        tuple(
            (text, arguments.location(text))
            for text in texts
            if (os.sep in text or "/" in text) and not isinstance(text, OnlyId)
        ),
    )


def filter_of(given: Filters) -> Filter:
    arguments.known(given, Filters.__annotations__)
    return Filter(tuple(_conditions(given)))


def with_file_names(snapshot: Snapshot, allowed: Filter) -> Filter:
    """The same filter, in which a name in `within` such as "a.mp4" also means that file's asset.

    A restricted library's own filter never goes through this: a file name grants no access.
    """

    def resolved(condition: Condition) -> Condition:
        if not isinstance(condition, Selection):
            return condition
        ids = assets.ids_by_file_name(snapshot, condition.ids).values()
        return dataclasses.replace(condition, ids=(*condition.ids, *ids))

    return Filter(tuple(map(resolved, allowed.conditions)))


def asset_query(
    snapshot: Snapshot, state: State | None, name: str | None, given: Filters
) -> AssetQuery:
    if state is not None:
        arguments.known([str(state)], STATES, "state")
    part = None if name is None or str(name).strip() == "" else arguments.name(name).strip()
    return AssetQuery(with_file_names(snapshot, filter_of(given)), state, part)


def folders(given: Names) -> tuple[str, ...]:
    return tuple(map(arguments.location, arguments.several("folder", given)))


def _conditions(given: Mapping[str, Any]) -> Iterator[Condition]:
    for name, value in given.items():
        if value is None:
            continue
        if name == "within":
            yield selection(name, value)
        elif name == "folder":
            yield Selection(paths=folders(value))
        elif name == "where":
            yield from _where(arguments.mapping(name, value))
        elif name in ("recorded_from", "recorded_before"):
            holds = operator.ge if name == "recorded_from" else operator.lt
            yield Fact(_clock_for(value), holds, _recording_time(name, value))
        else:
            holds = operator.ge if name == "min_duration" else operator.le
            yield Fact("duration", holds, round(arguments.number(name, value, 0), 3))


def _clock_for(bound: Any) -> Literal["recorded", "recorded_local"]:
    """A date means that day on the camera's clock. A time of day means an instant."""
    try:
        datetime.date.fromisoformat(_written(bound))
    except (TypeError, ValueError):
        return "recorded"
    return "recorded_local"


def _recording_time(label: str, value: Any) -> str:
    try:
        return recording_time(datetime.datetime.fromisoformat(_written(value)))
    except (TypeError, ValueError, OverflowError):
        raise arguments.wrong(label, "a date such as 2024-05-31", value) from None


def _written(value: Any) -> Any:
    """A date as ISO text. Any other value stays as it is."""
    return value.isoformat() if isinstance(value, datetime.date) else value


def _where(given: Mapping[str, Any]) -> Iterator[OneOf | Range]:
    if len(given) > limits.WHERE_KEYS:
        raise VindexError(f"where has {len(given)} keys; the limit is {limits.WHERE_KEYS}.")
    plain = {
        name: {key: _written(bound) for key, bound in value.items()}
        if isinstance(value, Mapping)
        else value
        for name, value in given.items()
    }
    for name, value in arguments.metadata("where", plain).items():
        if isinstance(value, Mapping):
            yield _range(name, value)
        else:
            yield OneOf(name, tuple(value) if isinstance(value, list | tuple) else (value,))


def _range(name: str, given: Mapping[str, Any]) -> Range:
    arguments.known(given, _OPERATORS, "operator")
    numbers = {key: quantities.number(value) for key, value in given.items()}
    instants = {key: quantities.instant(value) for key, value in given.items()}
    is_numeric = None not in numbers.values()
    if not given or not (is_numeric or None not in instants.values()):
        should = 'numbers or dates, as in {"gte": 4} or {"gte": "2024-05-01", "lt": "2024-06-01"}'
        raise arguments.wrong(f"The bounds of {name!r}", should, given)
    bounds = []
    for key, bound in (numbers if is_numeric else instants).items():
        # "Up to the 31st" takes in all of that day, and "after the 31st" none of it.
        is_days_end = key in ("gt", "lte") and quantities.is_whole_day(given[key])
        bounds.append((_OPERATORS[key], (bound or 0.0) + _LAST_INSTANT_OF_A_DAY * is_days_end))
    return Range(name, "number" if is_numeric else "instant", tuple(bounds))
