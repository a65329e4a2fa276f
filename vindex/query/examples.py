"""Checks a moment that a caller hands back, to find more like it or to export it."""

import re
from collections.abc import Mapping
from typing import Any

from vindex.errors import NotFoundError, VindexError
from vindex.query.types import Example
from vindex.query.visual.embedding import content_of
from vindex.records import Moment, Select
from vindex.store import Snapshot
from vindex.store.assets import assets
from vindex.system import arguments

Span = Moment | Select | tuple[str, float, float]  # The tuple is an asset, a start and an end.
GivenSpan = Span | Mapping[str, Any] | str  # also a hit's JSON form, or "ASSET@START-END"

WRITTEN = re.compile(r"(.+)@\s*([\d:.]+)\s*-\s*([\d:.]+)\s*", re.DOTALL)


def example(snapshot: Snapshot, span: GivenSpan) -> Example:
    asset, start, end = _parts(span)
    entry = assets.require(snapshot, arguments.name(asset))
    content_of(entry)  # raises if the asset was not indexed
    return Example(entry, *arguments.span(start, end, entry.asset.duration or 0))


def field_of(span: object, name: str) -> Any:
    """A field of a hit, as a record or in its JSON form. None if the moment has none."""
    return span.get(name) if isinstance(span, Mapping) else getattr(span, name, None)


def peak_of(span: object, start: float, end: float) -> float:
    """A hit's peak, kept between `start` and `end`. The middle, for a moment without one."""
    if (peak := field_of(span, "peak")) is None:
        return (start + end) / 2
    return min(max(start, arguments.number("peak", peak, 0)), end)


def _parts(span: GivenSpan) -> tuple[object, ...]:
    if isinstance(span, Select) and span.problem:
        raise NotFoundError(f"The footage of this select was {span.problem}.")
    if isinstance(span, Moment | Select):
        return span.asset_id, span.start, span.end
    if isinstance(span, Mapping):
        return span.get("asset_id"), span.get("start"), span.get("end")
    if isinstance(span, str) and (match := WRITTEN.fullmatch(span)):
        return match.groups()
    if isinstance(span, tuple | list) and len(span) == 3:
        return tuple(span)
    raise VindexError(
        "A moment is a search result, (asset id, start, end), or ASSET@START-END such as "
        "a.mp4@0:12.0-0:16.5."
    )
