"""Checks the moments that a caller wants to keep, and records which footage each refers to."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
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
from vindex.store.assets.conditions import Filter
from vindex.system import arguments, limits

Keepable = Span | Mapping[str, Any]  # A mapping is a hit or a select in its JSON form.

_DIGEST_CHARACTERS = 128


def as_selects(
    snapshot: Snapshot,
    moments: Sequence[Keepable],
    keep_unknown: bool,
    labels: Sequence[str] | None = None,
) -> list[StoredSelect]:
    """An error begins with the wrong moment's label, which is "Moment 3" by default."""
    if len(moments) > limits.SELECTS:
        raise VindexError(f"These are {len(moments):,} selects; the limit is {limits.SELECTS:,}.")
    labels = labels or [f"Moment {number}" for number in range(1, len(moments) + 1)]
    rows = []
    for label, moment in zip(labels, moments, strict=True):
        with _blaming(label):
            rows.append(_as_row(snapshot, moment))
    ids = {row["asset_id"] for row in rows}
    entries = assets.with_ids(snapshot, ids)
    # A restricted user must not learn which assets have been removed.
    last_digests = tombstones.digests(snapshot, ids) if snapshot.allowed == Filter() else {}
    selects = []
    for label, row in zip(labels, rows, strict=True):
        with _blaming(label):
            asset_id = row["asset_id"]
            selects.append(
                _with_footage(row, entries.get(asset_id), last_digests.get(asset_id), keep_unknown)
            )
    return selects


def trimmed(
    snapshot: Snapshot, select_id: int, start: float | None, end: float | None
) -> dict[str, object]:
    """The columns of a select that change with its points."""
    [old] = collections.selects_with(snapshot, [select_id]).values()
    if not (holders := assets.with_digests(snapshot, [old.digest or ""]).get(old.digest)):
        raise VindexError("This select has lost its footage, so it cannot be trimmed.")
    points = old.start if start is None else start, old.end if end is None else end
    first, last = arguments.span(*points, holders[0].asset.duration or 0)
    is_untouched = (first, last) == (old.start, old.end)
    return {"start": first, "end": last, "exact": old.exact and is_untouched}


def note(text: object) -> str:
    return arguments.prose("A note", text, limits.NOTE_CHARACTERS)


@contextlib.contextmanager
def _blaming(label: str) -> Iterator[None]:
    try:
        yield
    except VindexError as error:
        raise type(error)(f"{label}: {error}") from None


def _as_row(snapshot: Snapshot, moment: Keepable) -> Mapping[str, Any]:
    if isinstance(moment, Mapping):
        arguments.asset_id(moment.get("asset_id"))
        return moment
    if isinstance(moment, Moment | Select):
        return vars(moment)
    span = examples.example(snapshot, moment)
    asset_id = span.entry.asset.asset_id
    return {"asset_id": asset_id, "start": span.start, "end": span.end, "exact": False}


def _with_footage(
    row: Mapping[str, Any], entry: StoredAsset | None, last_digest: str | None, keep_unknown: bool
) -> StoredSelect:
    """A moment that has a digest keeps it. Any other refers to its asset's present footage."""
    select, problem = _checked(row), row.get("problem")
    is_copied_select = "problem" in row and select.digest
    if entry is None and not (keep_unknown or problem or is_copied_select):
        raise NotFoundError(f"The index has no asset {select.asset_id!r}.")
    if select.digest and (entry is None or entry.digest != select.digest):
        return select
    if entry is None or (problem and not select.digest):
        return dataclasses.replace(select, digest=None if problem == "replaced" else last_digest)
    try:
        content_of(entry)
        start, end = arguments.span(select.start, select.end, entry.asset.duration or 0)
    except VindexError:
        # With a path, it was saved from an earlier video. Without one, its times are a mistake.
        if keep_unknown and select.path and not select.digest:
            return select
        raise
    return dataclasses.replace(
        select, digest=entry.digest, path=entry.asset.path, start=start, end=end
    )


def _checked(row: Mapping[str, Any]) -> StoredSelect:
    given: dict[str, Any] = {"note": "", "exact": True, "matched": "picture"}
    given |= {name: value for name, value in row.items() if value is not None}
    arguments.known([str(given["matched"])], get_args(Matched), "kind of match")
    if not isinstance(given["exact"], bool):
        raise arguments.wrong("exact", "true or false", given["exact"])
    digest, path, said, score = (given.get(name) for name in ("digest", "path", "said", "score"))
    return StoredSelect(
        row["asset_id"],
        arguments.prose("digest", digest, _DIGEST_CHARACTERS) if digest else None,
        arguments.name(path) if path else None,
        *arguments.span(given.get("start"), given.get("end"), limits.DURATION_SECONDS),
        note(given["note"]),
        arguments.prose("said", said, limits.NOTE_CHARACTERS) if said else None,
        given["exact"],
        arguments.number("score", score, 0, 1) if score else None,
        given["matched"],
    )
