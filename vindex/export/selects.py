"""Moments that a caller hands back: to find more like them, or to export."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vindex.errors import NotFoundError, VindexError
from vindex.export.edit import Clip
from vindex.query.embedding import content_of
from vindex.query.exact import exact
from vindex.query.records import Example, Hit
from vindex.records import Moment, Select
from vindex.store import Snapshot, assets, contents, facts
from vindex.system import arguments
from vindex.system.workers import WorkerPool

Span = Moment | Select | tuple[str, float, float]  # an asset id, a start and an end


@dataclass(frozen=True)
class Pick:
    """A span whose asset has been found."""

    hit: Hit
    is_exact: bool  # Its ends are to move onto their cuts.
    note: str | None = None


def several(moments: object) -> list[Any]:
    is_one = isinstance(moments, Moment | Select | Mapping)
    return [moments] if is_one else arguments.several("moments", moments)


def example(snapshot: Snapshot, span: Span) -> Example:
    if isinstance(span, Select) and span.problem:
        raise NotFoundError(f"The footage of this select was {span.problem}.")
    if isinstance(span, Moment | Select):
        span = span.asset_id, span.start, span.end
    if not isinstance(span, tuple | list) or len(span) != 3:
        raise VindexError("A moment is a search result, or (asset id, start, end).")
    entry = assets.require(snapshot, arguments.name(span[0]))
    content_of(entry)
    return Example(entry, *arguments.span(span[1], span[2], entry.asset.duration or 0))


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
    footage = functools.cache(lambda content: facts.read(snapshot, content))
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
