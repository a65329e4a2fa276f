"""Decides which of the moments and selects that were asked for an export can have."""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vindex.errors import NotFoundError
from vindex.export import keeping
from vindex.export.formats.table import Format
from vindex.export.keeping import Keepable
from vindex.export.lengths import Lengths, fitted
from vindex.export.timeline.model import Clip
from vindex.query import collected
from vindex.query.collected import Located
from vindex.query.examples import Span, example, peak_of
from vindex.query.types import Hit
from vindex.query.visual.snap_to_cuts import exact
from vindex.records import Moment, Problem, Select, Topic
from vindex.store import Snapshot
from vindex.store.assets import collections
from vindex.store.assets.assets import StoredAsset
from vindex.store.content import contents
from vindex.system import arguments
from vindex.system.cores import usable_cores
from vindex.system.workers import WorkerPool

_REASONS = {
    "removed": "its asset was removed",
    "replaced": "its file was replaced by other footage",
}


@dataclass(frozen=True)
class Pick:
    """A span whose asset has been found."""

    hit: Hit
    is_exact: bool  # whether its ends are to move onto their cuts
    note: str | None = None


_Outcome = Pick | Problem


def of_collection(
    snapshot: Snapshot, collection: int, target: Format
) -> tuple[list[Pick], list[Problem]]:
    located = collected.locate(snapshot, collections.selects_of(snapshot, collection))
    return _picks_and_problems([_of_select(select, target) for select in located], "select")


def of_unsaved(
    snapshot: Snapshot, moments: Sequence[Keepable], target: Format
) -> tuple[list[Pick], list[Problem]]:
    """Selects that a client keeps itself, with the checks that a collection's get."""
    selects = dict(enumerate(keeping.as_selects(snapshot, moments, keep_unknown=True)))
    outcomes = [
        _of_select(select, target, peak_of(moment, select.kept.start, select.kept.end))
        for select, moment in zip(collected.locate(snapshot, selects), moments, strict=True)
    ]
    return _picks_and_problems(outcomes, "select")


def of_spans(
    snapshot: Snapshot, spans: Sequence[Span], target: Format
) -> tuple[list[Pick], list[Problem]]:
    return _picks_and_problems(list(_of_spans(snapshot, spans, target)), "moment")


def _of_spans(snapshot: Snapshot, spans: Sequence[Span], target: Format) -> Iterator[_Outcome]:
    given = {at: span for at, span in enumerate(spans) if isinstance(span, Select)}
    stored = collections.selects_with(snapshot, [select.id for select in given.values()])
    # The index says what footage a select is of. Its points and note are the caller's.
    as_given = {
        at: replace(
            stored[select.id],
            start=select.start,
            end=select.end,
            note=select.note,
            exact=select.exact,
        )
        for at, select in given.items()
        if select.id in stored
    }
    located = dict(zip(as_given, collected.locate(snapshot, as_given), strict=True))
    is_replaced = functools.cache(StoredAsset.is_replaced)
    for at, span in enumerate(spans):
        if at in located:
            yield _of_select(located[at], target)
        elif isinstance(span, Select):
            yield Problem(span.path or span.asset_id, "it is no longer in its collection")
        elif is_replaced(entry := (picked := pick(snapshot, span)).hit.holders[0]):
            yield Problem(str(entry.asset.path), "its file has changed since it was indexed")
        elif isinstance(span, Moment) and span.digest not in (None, entry.digest):
            yield Problem(str(entry.asset.path), _REASONS["replaced"])
        else:
            yield picked


def _of_select(located: Located, target: Format, peak: float | None = None) -> _Outcome:
    select, kept, entry = located.select, located.kept, located.entry
    name = select.path or select.asset_id
    if entry is None:
        return Problem(name, _REASONS[str(select.problem)])
    if target.needs_footage and not entry.asset.frame_rate:
        return Problem(name, "it was imported as features, and has no footage")
    if target.is_video and not entry.is_at_hand():
        return Problem(name, "its file cannot be reached")
    matched = "speech" if kept.said else kept.matched
    hit = Hit([entry], kept.start, kept.end, kept.score or 0, matched, kept.said, peak)
    return Pick(hit, kept.exact, kept.note)


def _picks_and_problems(
    outcomes: Sequence[_Outcome], noun: str
) -> tuple[list[Pick], list[Problem]]:
    picks = [outcome for outcome in outcomes if isinstance(outcome, Pick)]
    left_out = [
        Problem(outcome.path, f"{noun} {number} was left out, since {outcome.reason}")
        for number, outcome in enumerate(outcomes, 1)
        if isinstance(outcome, Problem)
    ]
    if left_out and not picks:
        raise NotFoundError(f"Nothing can be exported. {left_out[0].path}: {left_out[0].reason}.")
    return picks, left_out


def several(moments: object) -> list[Any]:
    """A list, from one moment or many."""
    is_single = isinstance(moments, Moment | Select | Mapping | Topic)
    return [moments] if is_single else arguments.several("moments", moments)


def pick(snapshot: Snapshot, span: Span | Pick) -> Pick:
    """Search results move onto their cuts. Times that the caller chose stay as they are."""
    if isinstance(span, Pick):
        return span
    chosen = example(snapshot, span)
    hit = Hit([chosen.entry], chosen.start, chosen.end, 0)
    if not isinstance(span, Moment):
        return Pick(hit, is_exact=False)
    matched = "speech" if span.said else span.matched
    hit = replace(hit, score=span.score, matched=matched, words=span.said, peak=span.peak)
    return Pick(hit, is_exact=True)


def clips(
    snapshot: Snapshot, workers: WorkerPool, spans: Sequence[Span | Pick], lengths: Lengths
) -> list[Clip]:
    picks = [pick(snapshot, span) for span in spans]
    # A running time may end early, and then the cuts of the later picks need not be found.
    batch_size = 4 * usable_cores() if lengths.total < math.inf else max(1, len(picks))
    batches = (picks[at : at + batch_size] for at in range(0, len(picks), batch_size))
    return list(fitted(_whole_clips(snapshot, workers, batches), lengths))


def _whole_clips(
    snapshot: Snapshot, workers: WorkerPool, batches: Iterable[Sequence[Pick]]
) -> Iterator[tuple[Clip, float]]:
    """Each with its peak."""
    landmarks = functools.cache(lambda content: contents.read_landmarks(snapshot, content))
    footage = functools.cache(lambda content: contents.read(snapshot, content))
    for batch in batches:
        for picked, verified in zip(batch, _on_their_cuts(snapshot, workers, batch), strict=True):
            hit, [entry] = verified or picked.hit, picked.hit.holders
            clip = Clip(
                entry.asset,
                entry.file_as_indexed,
                start=hit.start,
                end=hit.end,
                score=hit.score or None,
                said=hit.words,
                landmarks=landmarks(entry.content),
                footage=footage(entry.content),
                is_unverified=verified is None,
                note=picked.note,
            )
            yield clip, peak_of(hit, hit.start, hit.end)


def _on_their_cuts(
    snapshot: Snapshot, workers: WorkerPool, picks: Sequence[Pick]
) -> Iterator[Hit | None]:
    """Each pick's hit, or None if its footage cannot be read. A repeated span is decoded once."""

    def span_of(picked: Pick) -> tuple[int, float, float] | None:
        hit = picked.hit
        moves = picked.is_exact and hit.matched == "picture"
        return (hit.holders[0].number, hit.start, hit.end) if moves else None

    due = {span: picked.hit for picked in picks if (span := span_of(picked))}
    moved = dict(zip(due, exact(snapshot, workers, list(due.values())), strict=True))
    for picked in picks:
        found = moved[span] if (span := span_of(picked)) else picked.hit
        yield found and replace(picked.hit, start=found.start, end=found.end)
