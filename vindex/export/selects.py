"""Moments that a caller hands back: to find more like them, or to export."""

from collections.abc import Sequence
from dataclasses import replace

from vindex.errors import VindexError
from vindex.export.edit import Clip
from vindex.query.embedding import content_of
from vindex.query.exact import exact
from vindex.query.records import Example, Hit
from vindex.records import Moment
from vindex.store import Snapshot, assets, contents, facts
from vindex.system import arguments
from vindex.system.workers import WorkerPool

Span = Moment | tuple[str, float, float]  # an asset id, a start and an end


def example(snapshot: Snapshot, span: Span) -> Example:
    if isinstance(span, Moment):
        span = span.asset_id, span.start, span.end
    if not isinstance(span, tuple | list) or len(span) != 3:
        raise VindexError("A moment is a search result, or (asset id, start, end).")
    entry = assets.require(snapshot, arguments.name(span[0]))
    content_of(entry)
    return Example(entry, *arguments.span(span[1], span[2], entry.asset.duration or 0))


def clips(
    snapshot: Snapshot, workers: WorkerPool, spans: Sequence[Span], handles: float
) -> list[Clip]:
    """Search results move onto their cuts. Times that the caller chose stay as they are."""
    hits, results = [], []
    for index, span in enumerate(spans):
        chosen = example(snapshot, span)
        hits.append(Hit([chosen.entry], chosen.start, chosen.end, 0))
        if isinstance(span, Moment):
            matched = "speech" if span.said else span.matched
            hits[-1] = replace(hits[-1], score=span.score, matched=matched, words=span.said)
            results.append(index)
    moved = dict(zip(results, exact(snapshot, workers, [hits[at] for at in results]), strict=True))
    made = []
    for index, given in enumerate(hits):
        one, [entry] = moved.get(index) or given, given.holders
        start = max(0, one.start - handles)
        end = min(one.end + handles, entry.asset.duration or 0)
        landmarks = contents.read_landmarks(snapshot, content_of(entry))
        footage = facts.read(snapshot, content_of(entry))
        is_unverified = moved.get(index, given) is None
        about = one.score or None, one.words, landmarks, footage, is_unverified
        made.append(Clip(entry.asset, entry.file_as_indexed, start, end, *about))
    return made
