"""One search, from a probe or spoken words to moments, within one snapshot of the index."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import islice

from vindex.media.video import Cue
from vindex.models.grounder.runtime import Grounder
from vindex.models.vectors import Vectors
from vindex.query.grounding import Grounding
from vindex.query.ranking import Ranking
from vindex.query.shortlist import leads
from vindex.query.visual import VisualSearch
from vindex.records import DEFAULT_MIN_SCORE
from vindex.store import Snapshot, assets, filters, speech
from vindex.store.assets import Entry
from vindex.store.filters import Filter
from vindex.store.nearest import Nearest
from vindex.store.settings import Settings
from vindex.store.speech import Spoken

_FEW_EVENTS = 20_000  # Speech in so little footage is read through; in more, it is looked up.
_LEAST_TERMS_UNASKED, _LEAST_LETTERS_UNASKED = 2, 4
Wanted = Callable[[int, int, int], bool]  # content, first frame, stop


@dataclass(frozen=True)
class Finding:
    holders: list[Entry]  # the allowed assets that hold it
    start: float
    end: float
    score: float
    said: str | None = None


class Searcher:
    def __init__(
        self,
        snapshot: Snapshot,
        settings: Settings,
        nearest: Nearest,
        allowed: Filter,
        threads: Executor,
    ) -> None:
        self._snapshot = snapshot
        self._settings = settings
        self._nearest = nearest
        self._allowed = allowed
        self._threads = threads
        self._holders = functools.cache(self._find_holders)

    def seen(
        self,
        grounder: Grounder,
        probes: Vectors,
        words: str | None,
        count: int,
        min_score: float,
        wanted: Wanted | None = None,
        exhaustive: bool = False,
    ) -> list[Finding]:
        """The best moments by their pictures. With `words`, only where those are said."""
        said = functools.cache(lambda content: self._said_in(content, str(words)))

        def said_during(content: int, first: int, stop: int) -> list[Spoken]:
            return [one for one in said(content) if one.cue.start < stop and first < one.cue.end]

        def is_wanted(content: int, first: int, stop: int) -> bool:
            is_other = wanted is None or wanted(content, first, stop)
            return is_other and (not words or bool(said_during(content, first, stop)))

        event_probe = grounder.event_probe(probes)
        search = VisualSearch(
            leads(
                self._snapshot,
                self._settings,
                self._nearest,
                grounder,
                event_probe,
                self._allowed,
                words,
            ),
            Grounding(self._snapshot, grounder, probes, self._threads),
            Ranking(self._snapshot, grounder, event_probe),
            is_wanted,
        )
        least = math.log(max(min_score, 1e-300) / max(1 - min_score, 1e-300))
        hits = search.best_of_all(count) if exhaustive else search.best(count, least)
        holders = assets.holding(self._snapshot, {hit.content for hit in hits}, self._allowed)
        findings: list[Finding] = []
        for hit in hits:
            score = (1 + math.tanh(hit.seed.logit / 2)) / 2
            if words:
                inside = said_during(hit.content, hit.first, hit.stop)
                findings += self._findings(inside, score, findings)
            else:
                findings.append(Finding(holders[hit.content], hit.start, hit.end, score))
        return findings[:count]

    def heard(self, words: str, count: int, score: float = 1.0) -> list[Finding]:
        """Exact words have no better or worse, so they come in the order of indexing."""
        narrow = filters.narrow(self._snapshot, self._allowed, _FEW_EVENTS)
        if narrow is None:
            spoken = speech.find(self._snapshot, words)
        else:
            spoken = speech.find_in(self._snapshot, words, narrow)
        return list(islice(self._findings(spoken, score, []), count))

    def with_speech(self, seen: list[Finding], text: str, count: int) -> list[Finding]:
        """Where a plain query is also said word for word, that ranks below every visual match."""
        terms = speech.terms(text)
        is_telling = (
            len(terms) >= _LEAST_TERMS_UNASKED or len("".join(terms)) >= _LEAST_LETTERS_UNASKED
        )
        sure = sum(finding.score >= DEFAULT_MIN_SCORE for finding in seen)
        if sure >= count or not is_telling or len(terms) > speech.MOST_TERMS:
            return seen
        heard = self.heard(text, count - sure, DEFAULT_MIN_SCORE)
        return [*seen[:sure], *heard, *seen[sure:]][:count]

    def _findings(
        self, spoken: Iterable[Spoken], score: float, before: list[Finding]
    ) -> Iterator[Finding]:
        given: dict[int | None, list[Cue]] = {}
        for finding in before:
            given.setdefault(finding.holders[0].content, []).append(
                Cue(finding.start, finding.end, "")
            )
        for one in spoken:
            holders = sorted(
                self._holders(one.content), key=lambda entry: entry.number != one.asset
            )
            if not holders or one.asset not in (None, holders[0].number):
                continue
            # Two tracks may hold the same words, and a cue may hold them twice.
            others = given.setdefault(one.content, [])
            if not any(
                min(one.cue.end, cue.end) - max(one.cue.start, cue.start)
                > (one.cue.end - one.cue.start) / 2
                for cue in others
            ):
                others.append(one.cue)
                end = min(one.cue.end, holders[0].asset.duration or 0)
                if one.cue.start < end:
                    yield Finding(holders, one.cue.start, end, score, one.cue.text)

    def _said_in(self, content: int, words: str) -> list[Spoken]:
        return [
            one
            for one in speech.find_in(self._snapshot, words, [content])
            if one.asset is None or one.asset in (entry.number for entry in self._holders(content))
        ]

    def _find_holders(self, content: int) -> list[Entry]:
        return assets.holding(self._snapshot, [content], self._allowed).get(content, [])
