"""Counts assets by folder, month and metadata, so that each count is what its filter lists."""

import collections
import heapq
import itertools
import json
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    CursorResult,
    LargeBinary,
    Table,
    exists,
    func,
    select,
    type_coerce,
)

from vindex.records import Facets, FolderCount, MetadataCounts, MonthCount, ValueCount
from vindex.storage import urls
from vindex.store.assets.browsing import AssetQuery, count_of
from vindex.store.assets.filters import Filter, Statement
from vindex.store.db.handles import Snapshot
from vindex.store.schema import assets, contents, passages, shown, tags
from vindex.system import limits, names

Parts = tuple[str, ...]  # a folder: its drive or "/", and then each name

# Stripping these from the end of a file's path leaves its folder.
_NOT_SEPARATORS = bytes(range(256)).translate(None, os.fsencode(f"/{os.sep}"))
_PATHS = [type_coerce(column, LargeBinary) for column in assets.c["path", "master_path"]]
_HAS_SPEECH = exists().where(passages.c.content == assets.c.content) | exists().where(
    passages.c.asset == assets.c.number
)
_HAS_TEXT = exists().where(shown.c.content == assets.c.content)
_LONGEST_VALUE = 200  # Anything longer is a description, and no one picks it from a list.


def of(snapshot: Snapshot, query: AssetQuery, above: Sequence[str] | None) -> Facets:
    """The folders are those just under any of `above` or, with None, the top ones."""
    count = count_of(snapshot, query.narrow(snapshot, assets.c.number))
    if not count:
        return Facets()
    if count == snapshot.sql.scalar(select(func.count()).select_from(assets)):
        # The filters leave nothing out, as for the top folder, and each count is quicker without.
        snapshot, query = Snapshot(snapshot.sql), AssetQuery(Filter())
    month = func.substr(contents.c.recorded_local, 1, 7)
    statement = query.narrow(snapshot, month, func.count(), func.total(contents.c.duration))
    months = snapshot.sql.execute(statement.group_by(month).order_by(month.desc())).all()
    return Facets(
        count,
        round(sum(seconds for _, _, seconds in months), 3),
        _count_with(snapshot, query, passages, _HAS_SPEECH),
        _count_with(snapshot, query, shown, _HAS_TEXT),
        _folders(snapshot, query, above),
        tuple(MonthCount(*row[:2]) for row in months),
        _metadata(snapshot, query),
    )


def _count_with(
    snapshot: Snapshot, query: AssetQuery, words: Table, has_words: ColumnElement[bool]
) -> int:
    if not snapshot.sql.scalar(select(exists().select_from(words))):
        return 0
    return count_of(snapshot, query.narrow(snapshot, assets.c.number).where(has_words))


def _folders(
    snapshot: Snapshot, query: AssetQuery, above: Sequence[str] | None
) -> tuple[FolderCount, ...]:
    """An asset counts in both its proxy's folder and its master's, as in the `folder` filter."""
    held = _held(snapshot, query.narrow(snapshot, *_PATHS))
    if above is not None:
        tops = list(map(_parts, above))
    elif query == AssetQuery(Filter()):
        tops = [_shared(itertools.chain(*held))]
    else:
        tops = [_top(snapshot)]
    parents = set(map(_folded, tops))
    depths = {len(parent) for parent in parents}
    counts = collections.Counter[Parts]()
    inside = collections.defaultdict[Parts, list[Parts]](list)
    for folders, count in held.items():
        children = {
            folder[: depth + 1]: folder
            for folder in folders
            for depth in depths
            if len(folder) > depth and _folded(folder[:depth]) in parents
        }
        for child in children:
            counts[child] += count
            inside[child] += (folder for folder in folders if folder[: len(child)] == child)
    # Two drives are /mnt/footage and /Volumes/card to their user, and not /mnt and /Volumes.
    found = (
        FolderCount(_joined(_shared(inside[child]) if above is None else child), count)
        for child, count in counts.most_common(limits.FACET_FOLDERS)
    )
    return tuple(sorted(found, key=lambda folder: (names.folded(folder.path), folder.path)))


def _top(snapshot: Snapshot) -> Parts:
    """The deepest folder that holds all that this user may see, whatever they filter by."""
    paths = AssetQuery(Filter()).narrow(snapshot, *_PATHS)
    files = paths.where(assets.c.path.is_not(None)).limit(1)
    # What the first path and the last share, all share.
    ends = files.order_by(assets.c.path), files.order_by(assets.c.path.desc())
    held = (_held(snapshot, part) for part in (*ends, paths.where(assets.c.master_key > "")))
    return _shared(folder for some in held for folders in some for folder in folders)


def _held(snapshot: Snapshot, paths: Statement) -> dict[tuple[Parts, ...], int]:
    """How many assets lie directly in each folder, or pair of folders."""
    with snapshot.sql.execute(paths) as result:
        counts = collections.Counter(
            (path and path.rstrip(_NOT_SEPARATORS), master and os.path.dirname(master))
            for path, master in _tuples(result)
        )
    held = collections.Counter[tuple[Parts, ...]]()
    for pair, count in counts.items():
        # A master's path may be another system's, which no filter here can name.
        held[
            tuple(
                _parts(os.fsdecode(path))
                for path in pair
                if path and urls.is_absolute(os.fsdecode(path))
            )
        ] += count
    return held


def _joined(parts: Parts) -> str:
    return "/".join(parts) if urls.is_url(parts[0]) else os.path.join(*parts)


def _parts(folder: str) -> Parts:
    if urls.is_url(folder):  # Its first part is the bucket or the host, as a path's is the drive.
        scheme, _, host, *below = folder.rstrip("/").split("/")
        return f"{scheme}//{host}", *below
    drive, rest = os.path.splitdrive(folder)
    return drive + os.sep, *filter(None, rest.split(os.sep))


def _folded(folder: Parts) -> Parts:
    return tuple(map(names.folded, folder))


def _shared(folders: Iterable[Parts]) -> Parts:
    levels = map(set, zip(*folders, strict=False))
    return tuple(
        level.pop() for level in itertools.takewhile(lambda level: len(level) == 1, levels)
    )


def _metadata(snapshot: Snapshot, query: AssetQuery) -> tuple[MetadataCounts, ...]:
    # Values are JSON. Only lists and objects, which no one picks from, begin with "[" and "{".
    is_plain = (tags.c.value < "[") | (tags.c.value >= "a") & (tags.c.value < "{")
    statement = select(tags.c.name, tags.c.value, func.count()).where(is_plain)
    if query != AssetQuery(Filter()) or snapshot.allowed != Filter():
        statement = statement.where(tags.c.asset.in_(query.narrow(snapshot, assets.c.number)))
    key = tags.c.name, tags.c.value
    with snapshot.sql.execute(statement.group_by(*key).order_by(*key)) as result:
        by_name = itertools.groupby(_tuples(result), operator.itemgetter(0))
        found = [MetadataCounts(name, tuple(_commonest(values))) for name, values in by_name]
    return tuple(
        heapq.nlargest(
            limits.FACET_NAMES,
            (counts for counts in found if counts.values),
            key=lambda counts: sum(value.assets for value in counts.values),
        )
    )


def _tuples(result: CursorResult[*tuple[Any, ...]]) -> Iterator[Any]:
    """The driver's own rows. For 100,000, SQLAlchemy's cost as much again as the statement."""
    return iter(result.cursor.fetchone, None)


def _commonest(rows: Iterable[Sequence[Any]]) -> Iterator[ValueCount]:
    for _, text, count in heapq.nlargest(limits.FACET_VALUES, rows, key=operator.itemgetter(2)):
        if len(str(value := json.loads(text))) <= _LONGEST_VALUE:
            yield ValueCount(value, count)
