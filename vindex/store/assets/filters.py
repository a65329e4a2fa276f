"""Turns a `Filter` into SQL conditions, and finds the videos that pass it."""

import json
from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    ColumnElement,
    LargeBinary,
    Select,
    cast,
    exists,
    func,
    select,
    union_all,
)

from vindex.storage import urls
from vindex.store.assets.conditions import Fact, OneOf, Range, Selection
from vindex.store.assets.conditions import Filter as Filter
from vindex.store.db.handles import Snapshot
from vindex.store.db.sets import IDS, among, among_names, encoded, listed
from vindex.store.schema import assets, contents, embeddings, tags
from vindex.store.vectors.embeddings import IS_CURRENT
from vindex.system import names

Statement = Select[*tuple[Any, ...]]
_SIZES = (
    select(contents.c.id, func.coalesce(embeddings.c.events, 0))
    .join_from(assets, contents)
    .outerjoin(embeddings, IS_CURRENT)
)
_AMONG = select(contents.c.id).join_from(assets, contents).where(among(contents.c.id, IDS))


def tag_values(value: Any) -> dict[str, Any]:
    """The tags of a metadata value, by their JSON. A list has one for each item, and 2.0 is 2."""
    items = value if isinstance(value, list | tuple) else [value]
    whole = (int(item) if isinstance(item, float) and item.is_integer() else item for item in items)
    return {json.dumps(item, sort_keys=True): item for item in whole}


def _selected(selection: Selection) -> ColumnElement[bool]:
    """Holds for the assets with any of the ids, and for those at or under any of the paths."""
    other, named = assets.alias(), assets.alias()
    parts = [select(other.c.number).where(among_names(other.c.asset_id, selection.ids))]
    # Each path comes with the id that its text may also be, or "". An asset with that id wins.
    pairs = [
        (asset_id, key, urls.separator(path))
        for asset_id, path in (*(("", path) for path in selection.paths), *selection.unless_ids)
        for key in names.keys(path.rstrip(urls.separator(path)))
    ]
    for column in (other.c.path_key, other.c.master_key) if pairs else ():
        rows = listed(pairs)
        asset_id, key, separator = (func.json_extract(rows.c.value, f"$[{at}]") for at in range(3))
        is_path = ~exists().where(named.c.asset_id == cast(asset_id, LargeBinary))
        # The paths under "/a" sort from "/a/" up to "/a0", since "0" follows "/".
        itself, first, beyond = (
            cast(key.concat(end), LargeBinary)
            for end in ("", separator, func.char(func.unicode(separator) + 1))
        )
        for test in (column == itself, (column >= first) & (column < beyond)):
            parts.append(select(other.c.number).select_from(rows).join(other, test).where(is_path))
    return assets.c.number.in_(union_all(*parts))


def _tagged(condition: OneOf | Range, few: bool) -> ColumnElement[bool]:
    tests = [tags.c.name == condition.name]
    if isinstance(condition, OneOf):
        tests.append(tags.c.value.in_(select(listed(tag_values(condition.values)).c.value)))
    else:
        tests += [holds(tags.c[condition.kind], bound) for holds, bound in condition.bounds]
    if few:
        return exists().where(tags.c.asset == assets.c.number, *tests)
    return assets.c.number.in_(select(tags.c.asset).where(*tests))


def apply(statement: Statement, allowed: Filter, few: bool = False) -> Statement:
    """Adds the filter to a statement over assets joined to contents.

    Pass `few` if the statement selects few rows anyway. Each row's tags are then looked up, in
    place of listing every asset that has the tag.
    """
    for condition in allowed.conditions:
        if isinstance(condition, Selection):
            statement = statement.where(_selected(condition))
        elif isinstance(condition, Fact):
            statement = statement.where(
                condition.holds(contents.c[condition.name], condition.bound)
            )
        else:
            statement = statement.where(_tagged(condition, few))
    return statement


def narrow(snapshot: Snapshot, allowed: Filter, most_events: int) -> set[int] | None:
    """The contents that pass a filter. None if there is no filter, or they have too many events."""
    allowed &= snapshot.allowed
    if allowed == Filter():
        return None
    statement = apply(_SIZES, allowed)
    found: set[int] = set()
    with snapshot.sql.execute(statement) as rows:
        for content, events in rows:
            most_events -= events * (content not in found)
            if most_events < 0:
                return None
            found.add(content)
    return found


def permitted(snapshot: Snapshot, allowed: Filter, candidates: Iterable[int]) -> set[int]:
    """Those of the contents that exist and are allowed."""
    statement = apply(_AMONG, allowed & snapshot.allowed, few=True)
    return set(snapshot.sql.scalars(statement, {"ids": encoded(candidates)}))
