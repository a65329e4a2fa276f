"""Checks a moment that a caller hands back, to find more like it or to export it."""

from vindex.errors import NotFoundError, VindexError
from vindex.query.types import Example
from vindex.query.visual.embedding import content_of
from vindex.records import Moment, Select
from vindex.store import Snapshot
from vindex.store.assets import assets
from vindex.system import arguments

Span = Moment | Select | tuple[str, float, float]  # an asset id, a start and an end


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
