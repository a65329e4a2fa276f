"""Decides which of the moments and selects that were asked for an export can have."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

from vindex.errors import NotFoundError
from vindex.export import selects
from vindex.export.selects import Pick, Span
from vindex.export.write import Form
from vindex.query import collected
from vindex.query.collected import Located
from vindex.query.records import Hit
from vindex.records import Problem, Select
from vindex.store import Snapshot, collections
from vindex.store.assets import Entry

_REASONS = {
    "removed": "its asset was removed",
    "replaced": "its file was replaced by other footage",
}
_Outcome = Pick | Problem


def of_collection(
    snapshot: Snapshot, collection: int, form: Form
) -> tuple[list[Pick], list[Problem]]:
    located = collected.locate(snapshot, collections.selects_of(snapshot, collection))
    return _parted([_of_select(one, form) for one in located], "select")


def of_spans(
    snapshot: Snapshot, spans: Sequence[Span], form: Form
) -> tuple[list[Pick], list[Problem]]:
    return _parted(list(_of_spans(snapshot, spans, form)), "moment")


def _of_spans(snapshot: Snapshot, spans: Sequence[Span], form: Form) -> Iterator[_Outcome]:
    given = {at: one for at, one in enumerate(spans) if isinstance(one, Select)}
    stored = collections.selects_with(snapshot, [one.id for one in given.values()])
    # The index says what footage a select is of. Its points and note are the caller's.
    as_given = {
        at: dataclasses.replace(
            stored[one.id], start=one.start, end=one.end, note=one.note, exact=one.exact
        )
        for at, one in given.items()
        if one.id in stored
    }
    located = dict(zip(as_given, collected.locate(snapshot, as_given), strict=True))
    is_replaced = functools.cache(Entry.is_replaced)
    for at, span in enumerate(spans):
        if at in located:
            yield _of_select(located[at], form)
        elif isinstance(span, Select):
            yield Problem(span.path or span.asset_id, "it is no longer in its collection")
        elif is_replaced(entry := (pick := selects.pick(snapshot, span)).hit.holders[0]):
            yield Problem(str(entry.asset.path), "its file has changed since it was indexed")
        else:
            yield pick


def _of_select(one: Located, form: Form) -> _Outcome:
    select, kept, entry = one.select, one.kept, one.entry
    name = select.path or select.asset_id
    if entry is None:
        return Problem(name, _REASONS[str(select.problem)])
    if form != "table" and not entry.asset.frame_rate:
        return Problem(name, "it was imported as features, and has no footage")
    if form == "clips" and not entry.is_at_hand():
        return Problem(name, "its file cannot be reached")
    matched = "speech" if kept.said else kept.matched
    hit = Hit([entry], kept.start, kept.end, kept.score or 0, matched, kept.said)
    return Pick(hit, kept.exact, kept.note)


def _parted(outcomes: Sequence[_Outcome], noun: str) -> tuple[list[Pick], list[Problem]]:
    picks = [one for one in outcomes if isinstance(one, Pick)]
    left_out = [
        Problem(one.path, f"{noun} {number} was left out, since {one.reason}")
        for number, one in enumerate(outcomes, 1)
        if isinstance(one, Problem)
    ]
    if left_out and not picks:
        raise NotFoundError(f"Nothing can be exported. {left_out[0].path}: {left_out[0].reason}.")
    return picks, left_out
