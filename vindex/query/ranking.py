"""The last step: one ranking of all that matched, and the page of it that was asked for."""

import itertools
from collections.abc import Iterable, Iterator

from vindex.media.metadata.timecode import Timecode
from vindex.query.types import Example, Hit, Page, Request
from vindex.query.visual.tuning import Tuning
from vindex.query.words.matching import Words
from vindex.records import Moment


def rank(hits: Iterable[Hit], request: Request, words: Words) -> Iterator[Hit]:
    """`hits` are the picture's, best first. So is the result."""
    subject = request.subject
    if isinstance(subject, Example):
        hits = (hit for hit in hits if not _is_itself(hit, subject))
    if request.said is not None or request.shown is not None:
        return _words_during(hits, request, words)
    if isinstance(subject, str):
        return words.merged(subject, hits, request.page.min_score)
    return iter(hits)


def page_of(ranked: Iterator[Hit], page: Page, tuning: Tuning) -> tuple[list[Hit], list[Hit]]:
    """The hits and, if nothing at all reaches the cut-off, the nearest misses."""
    first = list(itertools.islice(ranked, 1))
    ranked = itertools.chain(first, ranked)
    if first and first[0].score < page.min_score and not page.offset:
        return [], list(itertools.islice(ranked, min(page.k, tuning.guesses)))
    sure = itertools.takewhile(lambda hit: hit.score >= page.min_score, ranked)
    return list(itertools.islice(sure, page.offset, page.offset + page.k)), []


def moment_of(hit: Hit) -> Moment:
    asset, *copies = (entry.asset for entry in hit.holders)
    timecodes: list[str | None] = [None, None]
    if asset.frame_rate:
        origin = Timecode.parse(asset.timecode or "00:00:00:00", asset.frame_rate)
        timecodes = [str(origin.after(time)) for time in (hit.start, hit.end)]
    return Moment(
        asset_id=asset.asset_id,
        path=asset.path,
        start=round(hit.start, 3),
        end=round(hit.end, 3),
        score=round(hit.score, 4),
        frame_rate=asset.frame_rate,
        start_timecode=timecodes[0],
        end_timecode=timecodes[1],
        offline=asset.state == "offline",
        said=hit.words if hit.matched == "speech" else None,
        other_paths=tuple(copy.path for copy in copies if copy.path),
        matched=hit.matched,
        words=hit.words,
    )


def _is_itself(hit: Hit, example: Example) -> bool:
    shared = min(hit.end, example.end) - max(hit.start, example.start)
    shorter = min(hit.end - hit.start, example.end - example.start)
    return hit.holders[0].content == example.entry.content and shared >= shorter / 2


def _words_during(hits: Iterable[Hit], request: Request, words: Words) -> Iterator[Hit]:
    """Each takes the score of the best picture that it occurs with."""
    given = set[tuple[int | None, float, float]]()
    for hit in hits:
        content = hit.holders[0].content
        for one in words.asked(request.said, request.shown, content):
            key = content, one.start, one.end
            if one.start < hit.end and hit.start < one.end and key not in given:
                given.add(key)
                yield Hit(one.holders, one.start, one.end, hit.score, one.matched, one.words)
