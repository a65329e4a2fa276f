"""Where words are found. Each source says how to look a phrase up, and ranks what a row holds."""

import bisect
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from vindex.media.container import formats
from vindex.media.types import Cue
from vindex.query.words import transcript
from vindex.query.words.phrase import EXACT, Match, Phrase
from vindex.records import Matched
from vindex.store import Snapshot
from vindex.store.text import full_text, names, speech
from vindex.store.text.full_text import FullText, Lookup
from vindex.store.text.terms import name_terms

_EXACT_PAUSE, _LOOSE_PAUSE = 10.0, 3.0  # Words further apart than this are no phrase.
_NAME_CHARACTERS = 200


@dataclass(frozen=True)
class Place:
    rank: int  # 0 is best
    cue: Cue  # the matching words, and when
    first: int = 0  # of a passage's cues
    last: int = 0


class Source(Protocol):
    @property
    def matched(self) -> Matched: ...

    @property
    def index(self) -> FullText[Any]: ...

    def lookups(self) -> list[Lookup]:
        """For each rank, one that finds its rows. The last finds those of every rank."""

    def may_hold(self, row: Any) -> bool:
        """A quick test of a row that a look-up found."""
        return True

    def places(self, row: Any) -> Iterator[Place]: ...

    def span(self, snapshot: Snapshot, row: Any, place: Place) -> Cue:
        """What to give as a hit."""
        return place.cue


@dataclass(frozen=True)
class Speech(Source):
    """Its ranks are the phrase's."""

    phrase: Phrase
    matched: Matched = "speech"
    index: FullText[speech.Passage] = speech.INDEX

    def lookups(self) -> list[Lookup]:
        return [self.phrase.lookup(rank) for rank in range(self.phrase.last_rank + 1)]

    def places(self, row: speech.Passage) -> Iterator[Place]:
        for match in self.phrase.matches(row.terms.split()):
            first, last = (bisect.bisect(row.ends, at) for at in (match.first, match.stop - 1))
            run, pause = (
                row.cues[first : last + 1],
                _LOOSE_PAUSE if match.rank else _EXACT_PAUSE,
            )
            if first < row.own and all(b.start - a.end < pause for a, b in itertools.pairwise(run)):
                yield Place(match.rank, Cue(run[0].start, run[-1].end, ""), first, last)

    def span(self, snapshot: Snapshot, row: speech.Passage, place: Place) -> Cue:
        before, cues, reach = list[Cue](), row.cues, transcript.SENTENCE_SECONDS
        if place.cue.start - cues[0].start < reach and (one := speech.beside(snapshot, row, -1)):
            before = one.cues[: one.own]
        if cues[-1].end - place.cue.end < reach and (one := speech.beside(snapshot, row, 1)):
            cues = cues[: row.own] + one.cues
        first, last = place.first + len(before), place.last + len(before)
        return transcript.sentence(before + cues, first, last, row.is_transcribed)


@dataclass(frozen=True)
class Names(Source):
    """Its ranks: a whole name or value; exact words; the words nearby."""

    phrase: Phrase
    matched: Matched = "name"
    index: FullText[names.Named] = names.INDEX

    @classmethod
    def of(cls, text: str) -> "Names":
        """A file's name may be typed with its extension."""
        if formats.kind_of(formats.extension(text.strip())) is formats.Kind.VIDEO:
            text = text.rpartition(".")[0]
        return cls(Phrase.parse(re.sub(r"[-_/\\.]", " ", text), name_terms))

    def lookups(self) -> list[Lookup]:
        whole = [names.BREAK, *self.phrase.terms, names.BREAK]
        ranks = sorted({EXACT, self.phrase.last_rank})
        return [Lookup(full_text.phrase(whole), " ".join(whole)), *map(self.phrase.lookup, ranks)]

    def places(self, row: names.Named) -> Iterator[Place]:
        words = row.terms.split()

        def rank(match: Match) -> int:
            is_whole = words[match.first - 1] == words[match.stop] == names.BREAK
            return 2 if match.rank else 0 if is_whole else 1

        if best := min(self.phrase.matches(words), key=rank, default=None):
            first, last = (words[:at].count(names.BREAK) - 1 for at in (best.first, best.stop))
            label = ", ".join(dict.fromkeys(row.labels[first : last + 1]))
            yield Place(rank(best), Cue(0, math.inf, self._excerpt(label)))

    def _excerpt(self, label: str) -> str:
        """Of a long description, the part from a little before the words."""
        if len(label) <= _NAME_CHARACTERS:
            return label
        wanted = max((part.terms[0] for part in self.phrase.needed), key=len, default="")
        start = max(0, label.lower().find(wanted) - _NAME_CHARACTERS // 2)
        return f"\u2026{label[start : start + _NAME_CHARACTERS]}\u2026"
