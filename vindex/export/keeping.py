"""Checks the moments that a caller wants kept, and ties each to the bytes of its footage."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from vindex.errors import NotFoundError, VindexError
from vindex.query import examples
from vindex.query.examples import Span
from vindex.query.visual.embedding import content_of
from vindex.records import Matched, Moment, Select
from vindex.store import Snapshot
from vindex.store.assets import assets, collections, tombstones
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.collections import StoredSelect
from vindex.system import arguments, limits

Keepable = Span | Mapping[str, Any]  # The latter is a hit or a select, as JSON has it.


def kept(snapshot: Snapshot, given: Sequence[Keepable], keep_unknown: bool) -> list[StoredSelect]:
    if len(given) > limits.SELECTS:
        raise VindexError(f"These are {len(given):,} selects; the limit is {limits.SELECTS:,}.")
    rows = [_as_row(snapshot, one) for one in given]
    ids = {arguments.asset_id(row.get("asset_id")) for row in rows}
    entries, former = assets.with_ids(snapshot, ids), tombstones.digests(snapshot, ids)
    copied = collections.selects_with(snapshot, [it.id for it in given if isinstance(it, Select)])
    made = []
    for one, row in zip(given, rows, strict=True):
        new, entry = _untied(row), entries.get(row["asset_id"])
        if isinstance(one, Select) and one.id in copied:
            new = dataclasses.replace(new, digest=copied[one.id].digest)
        elif not row.get("problem") and (entry or not keep_unknown):
            # With its path, it is a record of an earlier video, and not just a wrong number.
            new = _tied(new, entry, may_be_stale=keep_unknown and bool(new.path))
        elif row.get("problem") != "replaced":
            new = dataclasses.replace(new, digest=former.get(new.asset_id))
        made.append(new)
    return made


def trimmed(
    snapshot: Snapshot, number: int, start: float | None, end: float | None
) -> dict[str, object]:
    """The columns of a select that change with its points."""
    [old] = collections.selects_with(snapshot, [number]).values()
    if not (holders := assets.with_digests(snapshot, [old.digest or ""]).get(old.digest)):
        raise VindexError("This select has lost its footage, so it cannot be trimmed.")
    points = old.start if start is None else start, old.end if end is None else end
    first, last = arguments.span(*points, holders[0].asset.duration or 0)
    is_untouched = (first, last) == (old.start, old.end)
    return {"start": first, "end": last, "exact": old.exact and is_untouched}


def note(text: object) -> str:
    return arguments.prose("A note", text, limits.NOTE_CHARACTERS)


def _as_row(snapshot: Snapshot, one: Keepable) -> Mapping[str, Any]:
    if isinstance(one, Mapping):
        return one
    if isinstance(one, Moment | Select):
        return vars(one)
    span = examples.example(snapshot, one)
    asset_id = span.entry.asset.asset_id
    return {"asset_id": asset_id, "start": span.start, "end": span.end, "exact": False}


def _untied(row: Mapping[str, Any]) -> StoredSelect:
    given: dict[str, Any] = {"note": "", "exact": True, "matched": "picture"}
    given |= {name: value for name, value in row.items() if value is not None}
    arguments.known([str(given["matched"])], get_args(Matched), "kind of match")
    if not isinstance(given["exact"], bool):
        raise arguments.wrong("exact", "true or false", given["exact"])
    path, said, score = (given.get(name) for name in ("path", "said", "score"))
    return StoredSelect(
        row["asset_id"],
        None,
        arguments.name(path) if path else None,
        *arguments.span(given.get("start"), given.get("end"), limits.DURATION_SECONDS),
        note(given["note"]),
        arguments.prose("said", said, limits.NOTE_CHARACTERS) if said else None,
        given["exact"],
        arguments.number("score", score, 0, 1) if score else None,
        given["matched"],
    )


def _tied(new: StoredSelect, entry: StoredAsset | None, may_be_stale: bool) -> StoredSelect:
    if entry is None:
        raise NotFoundError(f"The index has no asset {new.asset_id!r}.")
    try:
        content_of(entry)
        start, end = arguments.span(new.start, new.end, entry.asset.duration or 0)
    except VindexError:
        if may_be_stale:
            return new
        raise
    return dataclasses.replace(
        new, digest=entry.digest, path=entry.asset.path, start=start, end=end
    )
