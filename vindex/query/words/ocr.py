"""Finds a phrase in the text of the picture, which OCR may have misread."""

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
from vindex.records import Matched
from vindex.store import Snapshot
from vindex.store.text import ocr
from vindex.store.text.full_text import FullText, Lookup
from vindex.store.text.terms import UNSPACED, terms

_LETTERS_FOR_MISREADS = (6, 20, 40)  # From each of these on, one more is forgiven.
_BRIEF_SECONDS = 1.5
# A look-up costs by the letter, and these few already leave little to read.
_WORDS_LOOKED_UP, _LETTERS_LOOKED_UP = 4, 4


@dataclass(frozen=True)
class Text(Source):
    """Its ranks: a whole line; exact words; the same but for a misread letter; the words nearby."""

    phrase: Phrase
    index: FullText[ocr.Shown] = ocr.INDEX
    least_height: float = 0.0
    matched: Matched = "text"

    def lookups(self) -> list[Lookup]:
        words = self.phrase.terms
        exact = _all(f'" {ocr.letters([word])} "' for word in _longest(self._telling))
        ends = ([ocr.BREAK, words[0]], [words[-1], ocr.BREAK])
        whole = Lookup(_all([exact, *(f'"{ocr.letters(end)}"' for end in ends)]))
        if not self.phrase.needed:
            return [whole, Lookup(exact)]
        misread, roots = self._misread_lookup(), _all(f'"{one}"' for one in _longest(self._roots))
        return [whole, Lookup(exact), Lookup(misread), Lookup(f"({misread}) OR ({roots})")]

    def may_hold(self, row: ocr.Shown) -> bool:
        letters, least = self._signs
        if all(root in row.letters for root in self._roots):
            return True
        read = row.letters.replace(" ", "").replace(ocr.BREAK, "")
        return partial_ratio(letters, read, score_cutoff=least) > 0

    def places(self, row: ocr.Shown) -> Iterator[Place]:
        if self.least_height and row.height < self.least_height:
            return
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

    def span(self, snapshot: Snapshot, row: ocr.Shown, place: Place) -> Cue:
        """Text that scrolls or is typed reads differently each second, and is still one hit."""

        def further(edge: float, step: int) -> float:
            while True:
                near = ocr.ending(snapshot, row.content, edge, edge + step * _BRIEF_SECONDS)
                cues = (one.cue for other in near for one in self.places(other))
                ends = [
                    cue.end if step > 0 else cue.start
                    for cue in cues
                    if cue.end - cue.start <= _BRIEF_SECONDS
                ]
                last, edge = edge, (max if step > 0 else min)([edge, *ends])
                if edge == last:
                    return edge

        return Cue(further(place.cue.start, -1), further(place.cue.end, 1), place.cue.text)

    def _misread_lookup(self) -> str:
        """A misread letter leaves two thirds of a long word whole, and one end of a shorter one."""
        firm, short = list[str](), list[tuple[str, str]]()
        for word in _longest(self._telling):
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
    def _telling(self) -> Sequence[str]:
        """Small words are in most rows, and so are slow to look up and rule out little."""
        return self.phrase.telling if self.phrase.weight > 1 else self.phrase.terms

    @functools.cached_property
    def _roots(self) -> list[str]:
        """How each needed word begins, in any of its forms."""

        def root(word: str) -> str:
            length = max(2, min(map(len, stem(word).split())) - word.endswith("y"))
            return f" {ocr.letters([word[: min(length, _LETTERS_LOOKED_UP)]]).ljust(2)}"

        return [root(word) for part in self.phrase.needed for word in part.terms]

    @functools.cached_property
    def _signs(self) -> tuple[str, float]:
        """The phrase's letters, and the percentage of them that a misreading keeps."""
        letters = ocr.letters(self.phrase.terms).replace(" ", "")
        return letters, 99.9 * (1 - self._most_misread / len("".join(self.phrase.terms)))

    @property
    def _most_misread(self) -> int:
        return bisect.bisect(_LETTERS_FOR_MISREADS, len("".join(self.phrase.terms)))

    def _misread(self, words: Sequence[str], own: int) -> Iterator[tuple[int, int]]:
        """Runs of words with nearly the phrase's letters, wherever their spaces are."""
        if not self.phrase.needed or any(part.is_quoted for part in self.phrase.needed):
            return
        wanted = "".join(self.phrase.terms)
        most, alike = self._most_misread, ocr.folded(wanted)
        # Take 12 is not take 13, nor take 125.
        is_firm = [
            letter.isdigit() or _is_firm(word) for word in self.phrase.terms for letter in word
        ]
        for first in range(own):
            for stop, read in enumerate(itertools.accumulate(words[first:]), first + 1):
                if len(read) > len(wanted) + most:
                    break
                pair = alike, ocr.folded(read)
                if Levenshtein.distance(*pair, score_cutoff=most) <= most and not any(
                    read[one.dest_pos].isdigit() if one.tag == "insert" else is_firm[one.src_pos]
                    for one in Levenshtein.editops(*pair)
                ):
                    yield first, stop


def _longest(words: Iterable[str]) -> list[str]:
    return sorted(words, key=len, reverse=True)[:_WORDS_LOOKED_UP]


def _all(expressions: Iterable[str]) -> str:
    return f"({' AND '.join(expressions)})"


def _is_firm(word: str) -> bool:
    """With another letter, a short word is another word."""
    return len(word) <= 3 and not re.match(f"[{UNSPACED}]", word)
