"""Decides which of the moments and selects that were asked for an export can have."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vindex.errors import NotFoundError
from vindex.export import keeping
from vindex.export.keeping import Keepable
from vindex.export.timeline.model import Clip
from vindex.export.write import Form
from vindex.query import collected
from vindex.query.collected import Located
from vindex.query.examples import Span, example
from vindex.query.types import Hit
from vindex.query.visual.snap_to_cuts import exact
from vindex.records import Moment, Problem, Select
from vindex.store import Snapshot
from vindex.store.assets import collections
from vindex.store.assets.assets import StoredAsset
from vindex.store.content import contents
from vindex.system import arguments
from vindex.system.workers import WorkerPool

_REASONS = {
    "removed": "its asset was removed",
    "replaced": "its file was replaced by other footage",
}


@dataclass(frozen=True)
class Pick:
    """A span whose asset has been found."""

    hit: Hit
    is_exact: bool  # Its ends are to move onto their cuts.
    note: str | None = None


_Outcome = Pick | Problem


def of_collection(
    snapshot: Snapshot, collection: int, form: Form
) -> tuple[list[Pick], list[Problem]]:
    located = collected.locate(snapshot, collections.selects_of(snapshot, collection))
    return _parted([_of_select(one, form) for one in located], "select")


def of_unsaved(
    snapshot: Snapshot, moments: Sequence[Keepable], form: Form
) -> tuple[list[Pick], list[Problem]]:
    """Selects that a client keeps itself, with the checks that a collection's get."""
    selects = dict(enumerate(keeping.as_selects(snapshot, moments, keep_unknown=True)))
    located = collected.locate(snapshot, selects)
    return _parted([_of_select(select, form) for select in located], "select")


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
    is_replaced = functools.cache(StoredAsset.is_replaced)
    for at, span in enumerate(spans):
        if at in located:
            yield _of_select(located[at], form)
        elif isinstance(span, Select):
            yield Problem(span.path or span.asset_id, "it is no longer in its collection")
        elif is_replaced(entry := (picked := pick(snapshot, span)).hit.holders[0]):
            yield Problem(str(entry.asset.path), "its file has changed since it was indexed")
        elif isinstance(span, Moment) and span.digest not in (None, entry.digest):
            yield Problem(str(entry.asset.path), _REASONS["replaced"])
        else:
            yield picked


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


def several(moments: object) -> list[Any]:
    is_one = isinstance(moments, Moment | Select | Mapping)
    return [moments] if is_one else arguments.several("moments", moments)


def pick(snapshot: Snapshot, span: Span | Pick) -> Pick:
    """Search results move onto their cuts. Times that the caller chose stay as they are."""
    if isinstance(span, Pick):
        return span
    chosen = example(snapshot, span)
    hit = Hit([chosen.entry], chosen.start, chosen.end, 0)
    if not isinstance(span, Moment):
        return Pick(hit, is_exact=False)
    matched = "speech" if span.said else span.matched
    return Pick(replace(hit, score=span.score, matched=matched, words=span.said), is_exact=True)


def clips(
    snapshot: Snapshot, workers: WorkerPool, spans: Sequence[Span | Pick], handles: float
) -> list[Clip]:
    picks = [pick(snapshot, span) for span in spans]
    moved = iter(exact(snapshot, workers, [one.hit for one in picks if one.is_exact]))
    landmarks = functools.cache(lambda content: contents.read_landmarks(snapshot, content))
    footage = functools.cache(lambda content: contents.read(snapshot, content))
    made = []
    for one in picks:
        verified = next(moved) if one.is_exact else one.hit
        hit, [entry] = verified or one.hit, one.hit.holders
        made.append(
            Clip(
                entry.asset,
                entry.file_as_indexed,
                start=max(0, hit.start - handles),
                end=min(hit.end + handles, entry.asset.duration or 0),
                score=hit.score or None,
                said=hit.words,
                landmarks=landmarks(entry.content),
                footage=footage(entry.content),
                is_unverified=verified is None,
                note=one.note,
            )
        )
    return made
