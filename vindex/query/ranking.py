"""The last step: one ranking of all that matched, and the page of it that was asked for."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator

from vindex.media.metadata.timecode import Timecode
from vindex.query.types import Example, Hit, Page, Request
from vindex.query.visual.tuning import Tuning
from vindex.query.words.matching import Words
from vindex.records import Moment


def rank(hits: Iterable[Hit], request: Request, words: Words) -> Iterator[Hit]:
    """Joins the hits by picture, which come best first, with those by words."""
    if not request.steps:
        return words.asked(request.said, request.shown)
    if len(request.steps) == 1:
        examples = [part for part in request.steps[0].wanted if isinstance(part, Example)]
        hits = (hit for hit in hits if not any(_is_itself(hit, example) for example in examples))
    if request.said is not None or request.shown is not None:
        return _words_during(hits, request, words)
    if request.words is not None:
        return words.merged(request.words, hits, request.page.min_score)
    return iter(hits)


def page_of(ranked: Iterator[Hit], page: Page, tuning: Tuning) -> tuple[list[Hit], list[Hit]]:
    """The page's hits, and the nearest misses if nothing at all reaches the cut-off."""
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
    peak = (hit.start + hit.end) / 2 if hit.peak is None else hit.peak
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
        peak=round(min(max(peak, hit.start), hit.end), 3),
        digest=hit.holders[0].digest,
    )


def _is_itself(hit: Hit, example: Example) -> bool:
    """An example is no answer to a search for more like it."""
    shared = min(hit.end, example.end) - max(hit.start, example.start)
    shorter = min(hit.end - hit.start, example.end - example.start)
    return hit.holders[0].content == example.entry.content and shared >= shorter / 2


def _words_during(hits: Iterable[Hit], request: Request, words: Words) -> Iterator[Hit]:
    """The words that occur during the hits. Each gets the score of the best hit that it is in."""
    given = set[tuple[int | None, float, float]]()
    for hit in hits:
        content = hit.holders[0].content
        for phrase in words.asked(request.said, request.shown, content):
            key = content, phrase.start, phrase.end
            if phrase.start < hit.end and hit.start < phrase.end and key not in given:
                given.add(key)
                yield dataclasses.replace(phrase, score=hit.score)
