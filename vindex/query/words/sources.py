"""The places where words are found: speech and names here, and the picture's text in `ocr`.

A source gives the full-text look-ups that find its rows, and ranks the matches within a row.
"""

import bisect
import functools
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from vindex.media.types import Cue
from vindex.query.words import file_names, transcript
from vindex.query.words.phrase import EXACT, Match, Phrase
from vindex.query.words.spans import Spans
from vindex.records import Matched
from vindex.store import Snapshot
from vindex.store.text import names, speech
from vindex.store.text.full_text import FullText, Lookup
from vindex.store.text.terms import name_terms

# The longest pause, in seconds, within an exact and within a loose match.
_EXACT_PAUSE, _LOOSE_PAUSE = 10.0, 3.0
_EXCERPT_CHARACTERS = 200


@dataclass(frozen=True)
class Place:
    """A match within a row."""

    rank: int  # 0 is best
    cues: Sequence[Cue]  # those that hold the matching words
    first: int = 0  # the position of the first of them in its passage


class Source(Protocol):
    @property
    def matched(self) -> Matched: ...

    @property
    def index(self) -> FullText[Any]: ...

    @property
    def lookups(self) -> list[Lookup]:
        """A look-up for each rank, which finds the rows of that rank and of all better ones."""

    def may_hold(self, row: Any) -> bool:
        """A quick test that spares `places` the rows which a look-up found by chance."""
        return True

    def places(self, row: Any) -> Iterator[Place]: ...

    def span(self, snapshot: Snapshot, row: Any, place: Place, given: Spans) -> Cue:
        """The time and the words of the hit. `given` is what earlier hits cover."""
        return place.cues[0]


@dataclass(frozen=True)
class Speech(Source):
    """Subtitles and transcriptions. The ranks are those of `Phrase`."""

    phrase: Phrase
    matched: Matched = "speech"
    index: FullText[speech.Passage] = speech.INDEX

    @functools.cached_property
    def lookups(self) -> list[Lookup]:
        return [self.phrase.lookup(rank) for rank in range(self.phrase.last_rank + 1)]

    def places(self, row: speech.Passage) -> Iterator[Place]:
        for match in self.phrase.matches(row.terms.split()):
            first, last = (bisect.bisect(row.ends, at) for at in (match.first, match.stop - 1))
            run = row.cues[first : last + 1]
            pause = _LOOSE_PAUSE if match.rank else _EXACT_PAUSE
            if first < row.own and all(b.start - a.end < pause for a, b in itertools.pairwise(run)):
                yield Place(match.rank, run, first)

    def span(self, snapshot: Snapshot, row: speech.Passage, place: Place, given: Spans) -> Cue:
        """The sentence around the match, which may reach into the neighbouring passages."""
        before, cues, reach = list[Cue](), row.cues, transcript.SENTENCE_SECONDS
        is_near_start = place.cues[0].start - cues[0].start < reach
        is_near_end = cues[-1].end - place.cues[-1].end < reach
        if is_near_start and (previous := speech.neighbour(snapshot, row, -1)):
            before = previous.cues[: previous.own]
        if is_near_end and (following := speech.neighbour(snapshot, row, 1)):
            cues = cues[: row.own] + following.cues
        first = len(before) + place.first
        last = first + len(place.cues) - 1
        return transcript.sentence(before + cues, first, last, row.is_transcribed, given)


@dataclass(frozen=True)
class Names(Source):
    """Paths, ids and metadata. Ranks: 0 a whole name or value, 1 exact words, 2 a loose match."""

    phrase: Phrase
    matched: Matched = "name"
    index: FullText[names.Named] = names.INDEX

    @classmethod
    def of(cls, text: str) -> "Names":
        """A file's name may be typed with its extension."""
        if file_names.has_video_extension(text):
            text = text.rpartition(".")[0]
        return cls(Phrase.parse(re.sub(r"[-_/\\.]", " ", text), name_terms))

    @functools.cached_property
    def lookups(self) -> list[Lookup]:
        ranks = sorted({EXACT, self.phrase.last_rank})
        return [names.whole(self.phrase.terms), *map(self.phrase.lookup, ranks)]

    def places(self, row: names.Named) -> Iterator[Place]:
        words = row.terms.split()

        def rank(match: Match) -> int:
            is_whole = words[match.first - 1] == words[match.stop] == names.BREAK
            return 2 if match.rank else 0 if is_whole else 1

        if best := min(self.phrase.matches(words), key=rank, default=None):
            first, last = (words[:at].count(names.BREAK) - 1 for at in (best.first, best.stop))
            label = ", ".join(dict.fromkeys(row.labels[first : last + 1]))
            yield Place(rank(best), [Cue(0, math.inf, self._excerpt(label))])

    def _excerpt(self, label: str) -> str:
        """A long description is cut down to the part around the words."""
        if len(label) <= _EXCERPT_CHARACTERS:
            return label
        wanted = max((part.terms[0] for part in self.phrase.needed), key=len, default="")
        start = max(0, label.lower().find(wanted) - _EXCERPT_CHARACTERS // 2)
        return f"\u2026{label[start : start + _EXCERPT_CHARACTERS]}\u2026"
