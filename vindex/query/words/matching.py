"""Finds words in speech, in the picture's text and in names. Hits come lazily, best first."""

import functools
import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from vindex.query.types import Hit
from vindex.query.words import file_names, scores
from vindex.query.words.scores import Scored
from vindex.query.words.sources import Place, Source
from vindex.query.words.spans import Spans
from vindex.store import Snapshot
from vindex.store.assets import assets, filters
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.filters import Filter
from vindex.store.text import full_text, ocr

# If the filter allows no more events than this, only the rows of those videos are looked at.
_FEW_EVENTS = 20_000


@dataclass(frozen=True)
class _Ceiling:
    """Promises that no later hit of a stream scores more.

    A stream yields one before each look-up, so a merge runs the look-up only if it needs such hits.
    """

    score: float


class Words:
    """The word look-ups of one search, within one snapshot. Each look-up runs at most once."""

    def __init__(self, snapshot: Snapshot, allowed: Filter) -> None:
        self._snapshot, self._allowed = snapshot, allowed
        self._holders: dict[int, list[StoredAsset]] = {}
        self._files: dict[str, list[Hit]] = {}
        # By `said` and `shown`: the hits of each video that was asked about, or of all videos.
        self._in_video: dict[tuple[str | None, str | None, int | None], list[Hit]] = {}
        self._everywhere: dict[tuple[str | None, str | None], list[Hit]] = {}

    def asked(
        self, said: str | None, shown: str | None, content: int | None = None
    ) -> Iterator[Hit]:
        """Where the words are said or shown, in all videos or in the one with this `content`.

        With both, the hits are the sentences that are said while the text is shown.
        """
        if content is None:
            known = self._everywhere.get((said, shown))
            return self._find(said, shown, self._few_contents) if known is None else iter(known)
        key = said, shown, content
        if key not in self._in_video and (said, shown) not in self._everywhere:
            self._in_video[key] = list(self._find(said, shown, [content]))
        return iter(self._in_video.get(key, ()))

    def few(self, said: str | None, shown: str | None, most: int) -> list[Hit] | None:
        """All that `asked` gives, or None if over `most` passages or lines hold the words."""
        if (said, shown) not in self._everywhere:
            source = _main_source(said, shown).source
            if source.index.is_common(self._snapshot, source.lookups[-1], most):
                return None
            self._everywhere[said, shown] = hits = list(self.asked(said, shown))
            by_video = defaultdict[tuple[str | None, str | None, int | None], list[Hit]](list)
            for hit in hits:
                by_video[said, shown, hit.holders[0].content].append(hit)
            self._in_video |= by_video
        return self._everywhere[said, shown]

    def is_file_name(self, text: str) -> bool:
        """Whether the query asks for a file, such as "interview.mp4", rather than for a picture."""
        return file_names.has_video_extension(text) or bool(self._files_named(text))

    def merged(self, text: str, seen: Iterable[Hit], least: float) -> Iterator[Hit]:
        """A plain search: the picture's hits, `seen`, with the hits by words ranked among them.

        Words that would score under `least` are not looked for. A moment that is found in several
        ways is given once, and a name gives no hit for an asset that has had a better one.
        """
        streams: list[Iterable[Any]] = [
            self._files_named(text) if self.is_file_name(text) else seen
        ]
        for scored in scores.plain(text):
            if high_enough := [score for score in scored.scores if score >= least]:
                streams.append(self._plain_hits(Scored(scored.source, high_enough)))
        given_assets, given_hits = set[int](), defaultdict[tuple[int | None, str], list[Hit]](list)
        for hit in heapq.merge(*streams, key=lambda hit: -hit.score):
            if isinstance(hit, _Ceiling):
                continue
            asset = hit.holders[0]
            if hit.matched == "name":
                is_repeat = asset.number in given_assets
            else:
                other_ways = {"picture", "speech", "text", "name"} - {hit.matched}
                earlier = (other for way in other_ways for other in given_hits[asset.content, way])
                is_repeat = any(_is_same_moment(hit, other) for other in earlier)
            if not is_repeat:
                given_hits[asset.content, hit.matched].append(hit)
                given_assets.update(holder.number for holder in hit.holders)
                yield hit

    @functools.cached_property
    def _few_contents(self) -> set[int] | None:
        return filters.narrow(self._snapshot, self._allowed, _FEW_EVENTS)

    def _files_named(self, text: str) -> list[Hit]:
        if text not in self._files:
            rows = [row for row in file_names.candidates(self._snapshot, text) if row.content]
            self._load_holders({row.content for row in rows if row.content})
            self._files[text] = [
                Hit([entry], 0, entry.asset.duration or 0, 1.0, "name", label)
                for row in rows
                for entry in self._holders_of(row)[:1]
                if (label := file_names.label_if_named(row, entry, text))
            ]
        return self._files[text]

    def _find(
        self, said: str | None, shown: str | None, contents: Collection[int] | None
    ) -> Iterator[Hit]:
        stream = self._hits(_main_source(said, shown), contents)
        hits = (hit for hit in stream if isinstance(hit, Hit))
        if said is None or shown is None:
            return hits
        _main_source(None, shown)  # An unusable phrase is refused even if nothing is said.
        return (
            hit
            for hit in hits
            if any(
                line.start < hit.end and hit.start < line.end
                for line in self.asked(None, shown, hit.holders[0].content)
            )
        )

    def _plain_hits(self, scored: Scored) -> Iterator[Hit | _Ceiling]:
        """Like `_hits`, but a logo gives only one hit for each video."""
        yield _Ceiling(scored.scores[0])
        with_logo = set[int]()
        for hit in self._hits(scored, self._few_contents):
            if isinstance(hit, Hit) and scored.source.index is ocr.LOGOS:
                if hit.holders[0].number in with_logo:
                    continue
                with_logo.add(hit.holders[0].number)
            yield hit

    def _hits(self, scored: Scored, contents: Collection[int] | None) -> Iterator[Hit | _Ceiling]:
        """One source's hits. Words inside an earlier hit give no new one.

        Two tracks may hold the same words, a sentence may hold them twice, and the end of one cue
        may match loosely together with the start of the next.
        """
        source, given = scored.source, defaultdict[object, Spans](Spans)
        ranked = self._places_by_rank(source, len(scored.scores), contents)
        for score, places in zip(scored.scores, ranked, strict=False):
            yield _Ceiling(score)
            for row, place in places:
                spans = given[row.asset if source.matched == "name" else row.content]
                holders = self._holders_of(row)
                duration = holders[0].asset.duration or 0
                if not any(spans.hold(cue.start, min(cue.end, duration)) for cue in place.cues):
                    cue = source.span(self._snapshot, row, place, spans)
                    if cue.start < (end := min(cue.end, duration)):
                        spans.add(cue.start, end)
                        yield Hit(holders, cue.start, end, score, source.matched, cue.text)

    def _places_by_rank(
        self, source: Source, ranks: int, contents: Collection[int] | None
    ) -> Iterator[Iterator[tuple[Any, Place]]]:
        """Each row is read once. Its places of a worse rank are kept until that rank's turn."""
        keys = None if contents is None else source.index.keys(self._snapshot, contents)
        lookups, read = source.lookups[:ranks], set[int]()
        waiting = defaultdict[int, list[tuple[Any, Place]]](list)
        pages = functools.partial(source.index.pages, self._snapshot, keys=keys)
        widest = functools.cache(lambda: next(pages(lookups[-1])))

        def places(rank: int) -> Iterator[tuple[Any, Place]]:
            yield from waiting.pop(rank, ())
            if rank and lookups[rank] == lookups[rank - 1]:
                return
            # Most words are rare, and then one page of the widest look-up serves every rank.
            is_rare = len(widest()) < full_text.FIRST_PAGE
            for page in [widest()] if is_rare else pages(lookups[rank]):
                rows = [row for row in page if row.content and row.key not in read]
                read.update(row.key for row in rows)
                rows = list(filter(source.may_hold, rows))
                self._load_holders({row.content for row in rows})
                for row in filter(self._holders_of, rows):
                    for place in source.places(row):
                        if place.rank <= rank:
                            yield row, place
                        else:
                            waiting[place.rank].append((row, place))

        return map(places, range(len(lookups)))

    def _load_holders(self, contents: set[int]) -> None:
        if unknown := [content for content in contents if content not in self._holders]:
            found = assets.holding(self._snapshot, unknown, self._allowed)
            self._holders |= {content: found.get(content, []) for content in unknown}

    def _holders_of(self, row: Any) -> list[StoredAsset]:
        """The allowed assets that hold a row's video.

        A name or a subtitle file belongs to one copy. That copy must be allowed, and comes first.
        """
        holders = sorted(self._holders[row.content], key=lambda entry: entry.number != row.asset)
        return holders if holders and row.asset in (None, holders[0].number) else []


@functools.lru_cache(maxsize=16)  # A search with a sentence asks about hundreds of videos in turn.
def _main_source(said: str | None, shown: str | None) -> Scored:
    return scores.shown(shown or "") if said is None else scores.said(said)


def _is_same_moment(hit: Hit, other: Hit) -> bool:
    """Whether two hits that were found in different ways overlap for most of their time.

    The picture and its text describe the same frames, so for them most of the shorter is enough.
    """
    shared = min(hit.end, other.end) - max(hit.start, other.start)
    if {hit.matched, other.matched} == {"picture", "text"}:
        return shared > min(hit.end - hit.start, other.end - other.start) / 2
    return shared > (max(hit.end, other.end) - min(hit.start, other.start)) / 2
