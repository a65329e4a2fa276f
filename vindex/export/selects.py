"""Moments that a caller hands back: to find more like them, or to export."""

from collections.abc import Sequence

from vindex.errors import NotFoundError, VindexError
from vindex.export.edit import Clip
from vindex.query.engine import Engine, Example, content_of
from vindex.query.searcher import Finding
from vindex.records import Moment
from vindex.store import Snapshot, assets, contents, facts
from vindex.system import arguments

Span = Moment | tuple[str, float, float]  # an asset id, a start and an end


def example(snapshot: Snapshot, span: Span) -> Example:
    if isinstance(span, Moment):
        span = span.asset_id, span.start, span.end
    if not isinstance(span, tuple | list) or len(span) != 3:
        raise VindexError("A moment is a search result, or (asset id, start, end).")
    entry = assets.require(snapshot, arguments.name(span[0]))
    content_of(entry)
    return Example(entry, *arguments.span(span[1], span[2], entry.asset.duration or 0))


def clips(snapshot: Snapshot, engine: Engine, spans: Sequence[Span], handles: float) -> list[Clip]:
    """Search results move onto their cuts. Times that the caller chose stay as they are."""
    findings, results = [], {}
    for index, span in enumerate(spans):
        chosen = example(snapshot, span)
        findings.append(Finding([chosen.entry], chosen.start, chosen.end, 0))
        if isinstance(span, Moment):
            results[index] = Finding(
                [chosen.entry], chosen.start, chosen.end, span.score, span.said
            )
    results = dict(zip(results, engine.exact(snapshot, list(results.values())), strict=True))
    made = []
    for index, given in enumerate(findings):
        one, [entry] = results.get(index, given), given.holders
        start = max(0, one.start - handles)
        end = min(one.end + handles, entry.asset.duration or 0)
        landmarks = contents.read_landmarks(snapshot, content_of(entry))
        file = entry.file_as_indexed
        footage = facts.read(snapshot, content_of(entry))
        is_unverified = index in results and not one.said and not _is_reachable(entry)
        about = one.score or None, one.said, landmarks, footage, is_unverified
        made.append(Clip(entry.asset, file, start, end, *about))
    return made


def _is_reachable(entry: assets.Entry) -> bool:
    try:
        return bool(entry.file_as_indexed())
    except NotFoundError:
        return False
