"""Which assets a search may see."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import (
    ColumnElement,
    LargeBinary,
    Select,
    cast,
    exists,
    select,
    union_all,
)

from vindex.store.handles import Snapshot
from vindex.store.schema import assets, contents, tags
from vindex.store.sets import IDS, among, encoded, listed

Statement = Select[*tuple[Any, ...]]
_LENGTHS = (
    select(contents.c.id, contents.c.frames)
    .join_from(assets, contents)
    .where(among(contents.c.id, IDS))
)


@dataclass(frozen=True)
class Selection:
    """The assets with any of these ids, and those at or under any of these absolute paths."""

    ids: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Filter:
    """Every part must hold."""

    selections: tuple[Selection, ...] = ()
    where: Mapping[str, Any] = field(default_factory=dict)  # a list means any of its values
    recorded_from: str | None = None
    recorded_before: str | None = None
    min_duration: float | None = None
    max_duration: float | None = None


def tag_values(value: Any) -> set[str]:
    """How a metadata value is matched: a list by each of its items, and 2.0 as 2."""
    items = value if isinstance(value, list | tuple) else [value]
    whole = (int(item) if isinstance(item, float) and item.is_integer() else item for item in items)
    return {json.dumps(item, sort_keys=True) for item in whole}


def selected(selection: Selection) -> ColumnElement[bool]:
    other = assets.alias()
    parts = [
        select(other.c.number).where(
            other.c.asset_id.in_(select(cast(listed(selection.ids).c.value, LargeBinary)))
        )
    ]
    for column in (other.c.path, other.c.master_path) if selection.paths else ():
        paths = listed(path.rstrip(os.sep) for path in selection.paths)
        itself, first, beyond = (
            cast(paths.c.value.concat(end), LargeBinary)
            for end in ("", os.sep, chr(ord(os.sep) + 1))
        )
        parts.append(select(other.c.number).select_from(paths).join(other, column == itself))
        parts.append(
            select(other.c.number)
            .select_from(paths)
            .join(other, (column >= first) & (column < beyond))
        )
    return assets.c.number.in_(union_all(*parts))


def apply(statement: Statement, allowed: Filter, few: bool = False) -> Statement:
    """For a statement over assets joined to contents. `few`: it has few rows to test."""
    for selection in allowed.selections:
        statement = statement.where(selected(selection))
    for name, value in allowed.where.items():
        tagged = (tags.c.name == name) & tags.c.value.in_(select(listed(tag_values(value)).c.value))
        if few:
            statement = statement.where(exists().where(tags.c.asset == assets.c.number, tagged))
        else:
            statement = statement.where(assets.c.number.in_(select(tags.c.asset).where(tagged)))
    if allowed.recorded_from:
        statement = statement.where(contents.c.recorded >= allowed.recorded_from)
    if allowed.recorded_before:
        statement = statement.where(contents.c.recorded < allowed.recorded_before)
    if allowed.min_duration is not None:
        statement = statement.where(contents.c.duration >= allowed.min_duration)
    if allowed.max_duration is not None:
        statement = statement.where(contents.c.duration <= allowed.max_duration)
    return statement


def narrow(snapshot: Snapshot, allowed: Filter, most_events: int) -> set[int] | None:
    """The contents that a filter allows, or None if they have more events than this."""
    if allowed == Filter():
        return None
    statement = apply(select(contents.c.id, contents.c.events).join_from(assets, contents), allowed)
    found: set[int] = set()
    with snapshot.sql.execute(statement) as rows:
        for content, events in rows:
            most_events -= events * (content not in found)
            if most_events < 0:
                return None
            found.add(content)
    return found


def permitted(snapshot: Snapshot, allowed: Filter, candidates: Iterable[int]) -> dict[int, int]:
    """Those of the contents that exist and are allowed, each with its number of frames."""
    rows = snapshot.sql.execute(apply(_LENGTHS, allowed, few=True), {"ids": encoded(candidates)})
    return {content: frames for content, frames in rows.all()}
