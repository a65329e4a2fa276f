"""The three places where words are found. Each says how to look a phrase up, and ranks a row."""

import bisect
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from rapidfuzz.distance import Levenshtein

from vindex.media import formats
from vindex.media.video import Cue
from vindex.query import transcript
from vindex.query.phrase import EXACT, Match, Phrase, stem
from vindex.store import Snapshot, full_text, names, shown, speech
from vindex.store.full_text import FullText, Lookup
from vindex.store.terms import name_terms, terms

Matched = Literal["speech", "text", "name"]
_EXACT_PAUSE, _LOOSE_PAUSE = 10.0, 3.0  # Words further apart than this are no phrase.
_LETTERS_FOR_MISREADS = (6, 20, 40)  # From each of these on, one more is forgiven.
_SHORT_WORDS_LOOKED_UP = 4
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
            run, pause = row.cues[first : last + 1], _LOOSE_PAUSE if match.rank else _EXACT_PAUSE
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
class Text(Source):
    """Its ranks: a whole line; exact words; the same but for a misread letter; the words nearby."""

    phrase: Phrase
    index: FullText[shown.Shown] = shown.INDEX
    matched: Matched = "text"

    def lookups(self) -> list[Lookup]:
        words = self.phrase.terms
        whole = Lookup(f'"{shown.letters([shown.BREAK, *words, shown.BREAK])}"')
        exact = Lookup(" ".join(f'" {shown.letters([word])} "' for word in words))
        if not self.phrase.needed:
            return [whole, exact]
        return [whole, exact, *[Lookup(self._forgiving())] * 2]

    def places(self, row: shown.Shown) -> Iterator[Place]:
        lines = row.lines
        parts = [terms(line.text) for line in lines]
        words, own = [word for part in parts for word in part], len(parts[0])
        ends = list(itertools.accumulate(map(len, parts)))
        found = [(3 if one.rank else 1, one.first, one.stop) for one in self.phrase.matches(words)]
        found += [(2, first, stop) for first, stop in self._misread(words, own)]
        for rank, first, stop in sorted(found):
            run = lines[: bisect.bisect(ends, stop - 1) + 1]
            start, end = max(line.start for line in run), min(line.end for line in run)
            if first < own and start < end:
                cue = Cue(start, end, " ".join(line.text for line in run))
                yield Place(0 if (rank, first, stop) == (1, 0, own) else rank, cue)
                return

    def _forgiving(self) -> str:
        """A misread letter leaves half of a long word whole, and one end of a short word."""
        words = [word for part in self.phrase.needed for word in part.terms]
        halves, roots, ends = list[str](), list[str](), list[str]()
        for word in words:
            whole = shown.letters([word])
            root = whole[: min(map(len, stem(word).split()))] if word.isascii() else whole
            if len(whole) >= 6:
                halves.append(f'("{whole[: len(whole) // 2]}" OR "{whole[len(whole) // 2 :]}")')
            elif len(roots) < _SHORT_WORDS_LOOKED_UP:
                roots.append(f'"{root}"' if len(root) >= 3 else f'" {whole[:2].ljust(2)}"')
                ends.append(f'(" {whole[:2].ljust(2)}" OR "{whole[-2:].rjust(2)} " OR {roots[-1]})')
        if len(words) > 1 and roots:
            each = (" AND ".join([*roots[:n], end, *roots[n + 1 :]]) for n, end in enumerate(ends))
            roots = [f"(({') OR ('.join(each)}))"]
        return " AND ".join(halves + roots)

    def _misread(self, words: Sequence[str], own: int) -> Iterator[tuple[int, int]]:
        """Runs of words with nearly the phrase's letters, wherever their spaces are."""
        wanted = "".join(self.phrase.terms)
        most, alike = bisect.bisect(_LETTERS_FOR_MISREADS, len(wanted)), shown.folded(wanted)
        for first in range(0 if any(part.is_quoted for part in self.phrase.needed) else own):
            runs = itertools.accumulate(words[first : first + len(wanted)])
            for stop, read in enumerate(runs if self.phrase.needed else (), first + 1):
                if len(read) > len(wanted) + most:
                    break
                pair = alike, shown.folded(read)
                if Levenshtein.distance(*pair, score_cutoff=most) <= most and not any(
                    # Take 12 is not take 13, nor take 125.
                    (read[one.dest_pos] if one.tag == "insert" else wanted[one.src_pos]).isdigit()
                    for one in Levenshtein.editops(*pair)
                ):
                    yield first, stop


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
