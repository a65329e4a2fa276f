"""Finds words: said, shown in the picture, or in a name. Best first, and only as far as asked."""

import bisect
import functools
import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vindex.query.types import Hit
from vindex.query.words import scores as word_scores
from vindex.query.words.sources import Place, Source
from vindex.store import Snapshot
from vindex.store.assets import assets, filters
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.filters import Filter
from vindex.store.text import full_text, ocr

_FEW_EVENTS = 20_000  # A filter that allows so little footage says which rows to look at.


@dataclass(frozen=True)
class _Ceiling:
    """Stands in a run of hits before a look-up, so that a merge can put that off."""

    score: float


class Words:
    """One search, within one snapshot of the index."""

    def __init__(self, snapshot: Snapshot, allowed: Filter) -> None:
        self._snapshot, self._allowed = snapshot, allowed
        self._holders: dict[int, list[StoredAsset]] = {}

    def asked(
        self, said: str | None, shown: str | None, content: int | None = None
    ) -> Iterator[Hit]:
        """Where words are said or shown; with both, where the first are said beside the second."""
        (source, scores), *others = word_scores.asked(said, shown)
        contents = self._narrow if content is None else [content]
        hits = (hit for hit in self._hits(source, scores, contents) if isinstance(hit, Hit))
        if not others:
            return hits
        lines = functools.cache(lambda content: list(self.asked(None, shown, content)))
        return (
            hit
            for hit in hits
            if any(a.start < hit.end and hit.start < a.end for a in lines(hit.holders[0].content))
        )

    def few(self, said: str | None, shown: str | None, most: int) -> list[Hit] | None:
        """All that `asked` gives, or None if over `most` passages or lines hold the words."""
        source, _ = next(word_scores.asked(said, shown))
        if source.index.is_common(self._snapshot, source.lookups()[-1], most):
            return None
        return list(self.asked(said, shown))

    def merged(self, text: str, seen: Iterable[Hit], least: float) -> Iterator[Hit]:
        """A plain search: hits by the picture, best first, with those by words among them.

        Words that would score under `least` are not looked for. A name gives no hit for an asset
        that has had a better one, nor the picture for a moment that its text or name has given.
        """
        runs: list[Iterable[Any]] = [seen]
        for source, scores in word_scores.plain(text):
            if scores := [score for score in scores if score and score >= least]:
                runs.append(self._plain_hits(source, scores))
        given, lines = set[int](), defaultdict[int | None, list[Hit]](list)
        for hit in heapq.merge(*runs, key=lambda hit: -hit.score):
            if isinstance(hit, _Ceiling):
                continue
            first = hit.holders[0]
            if hit.matched == "name" and first.number in given:
                continue
            if hit.matched == "picture" and any(_is_same(hit, one) for one in lines[first.content]):
                continue
            if hit.matched in ("text", "name"):
                lines[first.content].append(hit)
            given.update(entry.number for entry in hit.holders)
            yield hit

    @functools.cached_property
    def _narrow(self) -> set[int] | None:
        return filters.narrow(self._snapshot, self._allowed, _FEW_EVENTS)

    def _plain_hits(self, source: Source, scores: list[float]) -> Iterator[Hit | _Ceiling]:
        """A logo gives one hit a video."""
        yield _Ceiling(scores[0])
        given = set[int]()
        for hit in self._hits(source, scores, self._narrow):
            if isinstance(hit, Hit) and source.index is ocr.LOGOS:
                if hit.holders[0].number in given:
                    continue
                given.add(hit.holders[0].number)
            yield hit

    def _hits(
        self, source: Source, scores: Sequence[float], contents: Collection[int] | None
    ) -> Iterator[Hit | _Ceiling]:
        given = defaultdict[object, _Spans](_Spans)
        for rank, found in enumerate(self._ranked(source, len(scores), contents)):
            yield _Ceiling(scores[rank])
            for row, place in found:
                # Two tracks may hold the same words, and a sentence may hold them twice.
                spans = given[row.asset if source.matched == "name" else row.content]
                holders = self._holders_of(row)
                duration = holders[0].asset.duration or 0
                if not spans.hold((place.cue.start + min(place.cue.end, duration)) / 2):
                    cue = source.span(self._snapshot, row, place)
                    if cue.start < (end := min(cue.end, duration)):
                        spans.add(cue.start, end)
                        yield Hit(holders, cue.start, end, scores[rank], source.matched, cue.text)

    def _ranked(
        self, source: Source, ranks: int, contents: Collection[int] | None
    ) -> Iterator[Iterator[tuple[Any, Place]]]:
        """For each rank, its places. A row is read once, and its worse places wait their turn."""
        keys = None if contents is None else source.index.keys(self._snapshot, contents)
        lookups, read = source.lookups()[:ranks], set[int]()
        waiting = defaultdict[int, list[tuple[Any, Place]]](list)
        pages = functools.partial(source.index.pages, self._snapshot, keys=keys)
        widest = functools.cache(lambda: next(pages(lookups[-1])))

        def places(rank: int) -> Iterator[tuple[Any, Place]]:
            yield from waiting.pop(rank, ())
            # Most words are rare, and then one look-up does for every rank.
            for page in (
                [widest()] if len(widest()) < full_text.FIRST_PAGE else pages(lookups[rank])
            ):
                rows = [row for row in page if row.content and row.key not in read]
                read.update(row.key for row in rows)
                rows = list(filter(source.may_hold, rows))
                self._find_holders({row.content for row in rows})
                for row in filter(self._holders_of, rows):
                    for place in source.places(row):
                        if place.rank <= rank:
                            yield row, place
                        else:
                            waiting[place.rank].append((row, place))

        return map(places, range(len(lookups)))

    def _find_holders(self, contents: set[int]) -> None:
        if unknown := [content for content in contents if content not in self._holders]:
            found = assets.holding(self._snapshot, unknown, self._allowed)
            self._holders |= {content: found.get(content, []) for content in unknown}

    def _holders_of(self, row: Any) -> list[StoredAsset]:
        """Words that belong to one copy of a video put it first, and need it to be allowed."""
        holders = sorted(self._holders[row.content], key=lambda entry: entry.number != row.asset)
        return holders if holders and row.asset in (None, holders[0].number) else []


def _is_same(one: Hit, other: Hit) -> bool:
    shared = min(one.end, other.end) - max(one.start, other.start)
    return shared > (max(one.end, other.end) - min(one.start, other.start)) / 2


class _Spans:
    """Stretches of one video, merged where they overlap."""

    def __init__(self) -> None:
        self._edges: list[float] = []  # a start, its end, the next start, and so on

    def hold(self, time: float) -> bool:
        return bisect.bisect(self._edges, time) % 2 == 1

    def add(self, start: float, end: float) -> None:
        first, stop = bisect.bisect_left(self._edges, start), bisect.bisect(self._edges, end)
        self._edges[first:stop] = [start] * (first % 2 == 0) + [end] * (stop % 2 == 0)
