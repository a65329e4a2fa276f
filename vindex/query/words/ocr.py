"""Finds a phrase in the text of the picture, which OCR may have misread.

The index holds trigrams, so look-ups are for pieces of words, and `places` checks each row found.
"""

import bisect
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import partial_ratio

from vindex.media.types import Cue
from vindex.query.words.phrase import Phrase, stem
from vindex.query.words.sources import Place, Source
from vindex.query.words.spans import Spans
from vindex.records import Matched
from vindex.store import Snapshot
from vindex.store.text import ocr
from vindex.store.text.full_text import FullText, Lookup
from vindex.store.text.terms import UNSPACED, terms

_LETTERS_FOR_MISREADS = (6, 20, 40)  # Phrases this long may have 1, 2 and 3 misread letters.
_BRIEF_SECONDS = 1.5  # A line that shows for no longer is taken to be scrolling.
# Each letter makes a look-up slower, and this many already rule out nearly all other rows.
_WORDS_LOOKED_UP, _LETTERS_LOOKED_UP = 4, 4


@dataclass(frozen=True)
class Text(Source):
    """Ranks: 0 a whole line, 1 exact words, 2 with a misread letter, 3 a loose match."""

    phrase: Phrase
    index: FullText[ocr.Shown] = ocr.INDEX
    min_height: float = 0.0  # as a share of the picture's
    matched: Matched = "text"

    @functools.cached_property
    def lookups(self) -> list[Lookup]:
        words = self.phrase.terms
        exact = _all(f'" {ocr.letters([word])} "' for word in _longest(self._keywords))
        ends = ([ocr.BREAK, words[0]], [words[-1], ocr.BREAK])
        whole = Lookup(_all([exact, *(f'"{ocr.letters(end)}"' for end in ends)]))
        if not self.phrase.needed:
            return [whole, Lookup(exact)]
        misread = self._misread_lookup()
        roots = _all(f'"{root}"' for root in _longest(self._roots))
        return [whole, Lookup(exact), Lookup(misread), Lookup(f"({misread}) OR ({roots})")]

    def may_hold(self, row: ocr.Shown) -> bool:
        letters, min_ratio = self._letters_and_min_ratio
        if all(root in row.letters for root in self._roots):
            return True
        read = row.letters.replace(" ", "").replace(ocr.BREAK, "")
        return partial_ratio(letters, read, score_cutoff=min_ratio) > 0

    def places(self, row: ocr.Shown) -> Iterator[Place]:
        if self.min_height and row.height < self.min_height:
            return
        lines = row.lines
        parts = [terms(line.text) for line in lines]
        words, own = [word for part in parts for word in part], len(parts[0])
        ends = list(itertools.accumulate(map(len, parts)))
        matches = self.phrase.matches(words)
        found = [(3 if match.rank else 1, match.first, match.stop) for match in matches]
        found += [(2, first, stop) for first, stop in self._misread(words, own)]
        for rank, first, stop in sorted(found):
            run = lines[: bisect.bisect(ends, stop - 1) + 1]
            start, end = max(line.start for line in run), min(line.end for line in run)
            if first < own and start < end:
                cue = Cue(start, end, " ".join(line.text for line in run))
                yield Place(0 if (rank, first, stop) == (1, 0, own) else rank, [cue])
                return

    def span(self, snapshot: Snapshot, row: ocr.Shown, place: Place, given: Spans) -> Cue:
        """Text that scrolls or is typed is stored as a new line each second, but is one hit."""

        def further(edge: float, step: int) -> float:
            while True:
                near = ocr.ending(snapshot, row.content, edge, edge + step * _BRIEF_SECONDS)
                others = (other for other in near if other != row and self.may_hold(other))
                cues = (found.cues[0] for other in others for found in self.places(other))
                ends = [
                    cue.end if step > 0 else cue.start
                    for cue in cues
                    if cue.end - cue.start <= _BRIEF_SECONDS
                ]
                last, edge = edge, (max if step > 0 else min)([edge, *ends])
                if edge == last:
                    return edge

        [matched] = place.cues
        return Cue(further(matched.start, -1), further(matched.end, 1), matched.text)

    def _misread_lookup(self) -> str:
        """Finds every row in which one letter of the phrase is misread.

        In a long word, the first two thirds, the last two thirds or both ends are then intact.
        Of the shorter words all but one are intact, and that one still has its start or its end.
        """
        firm, short = list[str](), list[tuple[str, str]]()
        for word in _longest(self._keywords):
            whole, third = ocr.letters([word]), len(word) // 3
            if len(word) >= 6:
                head, tail = whole[:-third][:_LETTERS_LOOKED_UP], whole[third:][:_LETTERS_LOOKED_UP]
                ends = f'" {whole[:2]}" AND "{whole[-third:][-3:]} "'
                firm.append(f'("{head}" OR "{tail}" OR ({ends}))')
            elif _is_firm(word) or len(self.phrase.terms) == 1:
                ends = f'(" {whole} " OR " {whole}" OR "{whole} ")'
                firm.append(f'"{whole}"' if whole[2:] else ends)
            else:
                short.append((f'"{whole}"', f'(" {whole[:2]}" OR "{whole[-2:]} ")'))
        choices = [
            _all(ends if at == spoilt else whole for at, (whole, ends) in enumerate(short))
            for spoilt in range(len(short))
        ]
        return _all([*firm, *([f"({' OR '.join(choices)})"] if choices else [])])

    @property
    def _keywords(self) -> Sequence[str]:
        """Stop words are in most rows, so they are slow to look up and rule out little."""
        return self.phrase.keywords if self.phrase.keyword_count > 1 else self.phrase.terms

    @functools.cached_property
    def _roots(self) -> list[str]:
        """How each needed word begins, in any of its forms."""

        def root(word: str) -> str:
            if noun := self.phrase.nouns.get(word):
                shortest, *prefixed = noun.beginnings
                if len(start := shortest if prefixed else f" {shortest}") >= 3:  # a trigram
                    return start
            length = max(2, min(map(len, stem(word).split())) - word.endswith("y"))
            return f" {ocr.letters([word[: min(length, _LETTERS_LOOKED_UP)]]).ljust(2)}"

        return [root(word) for part in self.phrase.needed for word in part.terms]

    @functools.cached_property
    def _letters_and_min_ratio(self) -> tuple[str, float]:
        """The phrase's letters, and the percentage of them that the worst misreading keeps."""
        letters = ocr.letters(self.phrase.terms).replace(" ", "")
        return letters, 99.9 * (1 - self._most_misread / len("".join(self.phrase.terms)))

    @property
    def _most_misread(self) -> int:
        return bisect.bisect(_LETTERS_FOR_MISREADS, len("".join(self.phrase.terms)))

    def _misread(self, words: Sequence[str], own: int) -> Iterator[tuple[int, int]]:
        """The runs of words that have nearly the phrase's letters, wherever their spaces are."""
        if not self.phrase.needed or any(part.is_quoted for part in self.phrase.needed):
            return
        wanted = "".join(self.phrase.terms)
        most, alike = self._most_misread, ocr.folded(wanted)
        # Digits are never forgiven: take 12 is neither take 13 nor take 125.
        is_firm = [
            letter.isdigit() or _is_firm(word) for word in self.phrase.terms for letter in word
        ]
        for first in range(own):
            for stop, read in enumerate(itertools.accumulate(words[first:]), first + 1):
                if len(read) > len(wanted) + most:
                    break
                pair = alike, ocr.folded(read)
                if Levenshtein.distance(*pair, score_cutoff=most) <= most and not any(
                    read[edit.dest_pos].isdigit() if edit.tag == "insert" else is_firm[edit.src_pos]
                    for edit in Levenshtein.editops(*pair)
                ):
                    yield first, stop


def _longest(words: Iterable[str]) -> list[str]:
    return sorted(words, key=len, reverse=True)[:_WORDS_LOOKED_UP]


def _all(expressions: Iterable[str]) -> str:
    return f"({' AND '.join(expressions)})"


def _is_firm(word: str) -> bool:
    """Whether no letter is forgiven, because a short word would become another: cat, car."""
    return len(word) <= 3 and not re.match(f"[{UNSPACED}]", word)
