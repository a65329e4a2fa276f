"""The words of a query, and where they occur in a list of terms: exactly, or close together."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import Stemmer

from vindex.errors import VindexError
from vindex.query.words.affixes import Noun, noun_of
from vindex.store.text import full_text
from vindex.store.text.full_text import Lookup
from vindex.store.text.speech import MAX_PHRASE_TERMS
from vindex.store.text.terms import UNSPACED
from vindex.store.text.terms import terms as terms_of

# A match's rank is 0 if it is exact, and otherwise 1 plus the number of other words inside it.
EXACT = 0
_MAX_WORDS_BETWEEN = 8
_QUOTATION_OR_WORD = re.compile(r'["\u201c\u201e]([^"\u201c\u201d]*)["\u201c\u201d]|(\S+)')
# People misremember these, so only an exact match needs them.
_STOP_WORDS = set(
    "a an the and of to in on at by for from with as is are was were be been am".split()
)


@dataclass(frozen=True)
class Part:
    """Terms that stay together: a word, a run of characters without spaces, or a quotation."""

    terms: tuple[str, ...]
    is_quoted: bool

    @property
    def is_stop_word(self) -> bool:
        return not self.is_quoted and " ".join(self.terms) in _STOP_WORDS


@dataclass(frozen=True)
class Match:
    """The terms from `first` up to `stop`."""

    first: int
    stop: int
    rank: int


@dataclass(frozen=True)
class Phrase:
    terms: tuple[str, ...]
    needed: tuple[Part, ...]  # what a loose match must hold; empty if only an exact one will do

    @classmethod
    def parse(cls, text: str, split: Callable[[str], list[str]] = terms_of) -> "Phrase":
        parts = [
            Part(tuple(terms), bool(quotation))
            for quotation, word in _QUOTATION_OR_WORD.findall(text)
            if (terms := split(quotation or word))
        ]
        needed = dict.fromkeys(part for part in parts if not part.is_stop_word)
        is_quotation = len(parts) == 1 and parts[0].is_quoted
        all_terms = tuple(term for part in parts for term in part.terms)
        return cls(all_terms, () if is_quotation else tuple(needed))

    @classmethod
    def asked(cls, text: str) -> "Phrase":
        """The value of `said` or `shown`, which must be a usable phrase."""
        phrase = cls.parse(text)
        if not 0 < len(phrase.terms) <= MAX_PHRASE_TERMS:
            raise VindexError(
                f"Words to look for must be 1 to {MAX_PHRASE_TERMS} words, not {len(phrase.terms)}."
            )
        return phrase

    @property
    def keywords(self) -> list[str]:
        return [term for term in self.terms if term not in _STOP_WORDS]

    @functools.cached_property
    def keyword_count(self) -> int:
        """Two characters of a script without spaces count as one word."""
        return len(self.keywords) - len(re.findall(f"[{UNSPACED}]", "".join(self.keywords))) // 2

    @functools.cached_property
    def last_rank(self) -> int:
        if len(self.needed) < 2:
            return len(self.needed)
        return 1 + _MAX_WORDS_BETWEEN + len(self.terms) - self._needed_term_count

    @functools.cached_property
    def nouns(self) -> dict[str, Noun]:
        """For each term that may be written with a particle or an article, its spellings."""
        terms = (term for part in self.needed if not part.is_quoted for term in part.terms)
        return {term: noun for term in terms if (noun := noun_of(term))}

    def lookup(self, rank: int) -> Lookup:
        """Finds at least every row with a match of this rank or better, in an index of stems."""
        if rank == EXACT:
            return Lookup(full_text.phrase(self.terms), " ".join(self.terms))
        if self.nouns:  # FTS5 allows no OR inside NEAR, so `matches` alone checks the distance.
            terms = (term for part in self.needed for term in part.terms)
            return Lookup(" AND ".join(map(self._any_spelling, terms)))
        parts = " ".join(full_text.phrase(part.terms) for part in self.needed)
        return Lookup(f"NEAR({parts}, {max(0, rank + self._needed_term_count - 3)})")

    def matches(self, words: Sequence[str]) -> Iterator[Match]:
        """The exact matches, and then each shortest run of words that holds every needed part."""
        for at in _positions(self.terms, words):
            yield Match(at, at + len(self.terms), EXACT)
        stems = list(map(self._stem if self.nouns else stem, words)) if self.needed else []
        occurrences = sorted(
            (at, number)
            for number, (part, wanted) in enumerate(zip(self.needed, self._stems, strict=True))
            for at in (
                _positions(part.terms, words) if part.is_quoted else _positions(wanted, stems)
            )
        )
        latest: dict[int, int] = {}  # by the number of a part, where it last occurred
        for at, number in occurrences:
            # Two forms of one word in the query need two words in the text.
            twins = [n for n in range(len(self.needed)) if self._stems[n] == self._stems[number]]
            if at not in (latest.get(n) for n in twins):
                latest[min(twins, key=lambda n: latest.get(n, -1))] = at
            first, stop = min(latest.values()), at + len(self.needed[number].terms)
            rank = 1 + stop - first - self._needed_term_count
            if len(latest) == len(self.needed) and EXACT < rank <= self.last_rank:
                yield Match(first, stop, rank)

    def _any_spelling(self, term: str) -> str:
        if noun := self.nouns.get(term):
            return f"({' OR '.join(f'{full_text.phrase([start])}*' for start in noun.beginnings)})"
        return full_text.phrase([term])

    def _stem(self, word: str) -> str:
        bases = (noun.base for noun in self.nouns.values() if noun.spellings.fullmatch(word))
        return max(bases, key=len, default=stem(word))

    @functools.cached_property
    def _needed_term_count(self) -> int:
        return sum(len(part.terms) for part in self.needed)

    @functools.cached_property
    def _stems(self) -> list[tuple[str, ...]]:
        return [tuple(map(self._stem, part.terms)) for part in self.needed]


@functools.lru_cache(maxsize=1 << 16)
def stem(term: str) -> str:
    """The term's stems by two stemmers, so that words match only where both agree.

    SQLite indexes by Porter's stemmer, which confuses "news" with "new". Snowball's does not.
    """
    return " ".join(Stemmer.Stemmer(name, 0).stemWord(term) for name in ("porter", "english"))


def _positions(wanted: tuple[str, ...], words: Sequence[str]) -> Iterator[int]:
    starts = (at for at, word in enumerate(words) if word == wanted[0])
    return (at for at in starts if tuple(words[at : at + len(wanted)]) == wanted)
