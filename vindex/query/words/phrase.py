"""Words to look for, and where a run of terms holds them: as typed, or near and in any form."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import Stemmer

from vindex.errors import VindexError
from vindex.store.text import full_text
from vindex.store.text.full_text import Lookup
from vindex.store.text.speech import MOST_TERMS
from vindex.store.text.terms import UNSPACED
from vindex.store.text.terms import terms as terms_of

EXACT = 0  # Any other rank is one more than the number of other words in between.
_MOST_BETWEEN = 8
_CHUNK = re.compile(r'["\u201c\u201e]([^"\u201c\u201d]*)["\u201c\u201d]|(\S+)')
# Those that nobody remembers.
_SMALL_WORDS = set(
    "a an the and of to in on at by for from with as is are was were be been am".split()
)


@dataclass(frozen=True)
class Part:
    """Terms that stay together: a word, a run of characters without spaces, or a quotation."""

    terms: tuple[str, ...]
    is_quoted: bool

    @property
    def is_small(self) -> bool:
        return not self.is_quoted and " ".join(self.terms) in _SMALL_WORDS


@dataclass(frozen=True)
class Match:
    first: int  # term
    stop: int
    rank: int


@dataclass(frozen=True)
class Phrase:
    terms: tuple[str, ...]
    needed: tuple[Part, ...]  # in any order; none if only the exact phrase will do

    @classmethod
    def parse(cls, text: str, split: Callable[[str], list[str]] = terms_of) -> "Phrase":
        chunks = ((split(quoted or word), bool(quoted)) for quoted, word in _CHUNK.findall(text))
        parts = [Part(tuple(found), is_quoted) for found, is_quoted in chunks if found]
        needed = dict.fromkeys(part for part in parts if not part.is_small)
        is_quotation = len(parts) == 1 and parts[0].is_quoted
        every = tuple(term for part in parts for term in part.terms)
        return cls(every, () if is_quotation else tuple(needed))

    @classmethod
    def asked(cls, text: str) -> "Phrase":
        phrase = cls.parse(text)
        if not 0 < len(phrase.terms) <= MOST_TERMS:
            raise VindexError(
                f"Words to look for must be 1 to {MOST_TERMS} words, not {len(phrase.terms)}."
            )
        return phrase

    @property
    def telling(self) -> list[str]:
        return [term for term in self.terms if term not in _SMALL_WORDS]

    @functools.cached_property
    def weight(self) -> int:
        """How many words tell something. Two characters of an unspaced script count as one."""
        return len(self.telling) - len(re.findall(f"[{UNSPACED}]", "".join(self.telling))) // 2

    @functools.cached_property
    def last_rank(self) -> int:
        if len(self.needed) < 2:
            return len(self.needed)
        return 1 + _MOST_BETWEEN + len(self.terms) - self._needed_terms

    def lookup(self, rank: int) -> Lookup:
        """Finds every row with a match of this rank or better, in an index of stems."""
        if rank == EXACT:
            return Lookup(full_text.phrase(self.terms), " ".join(self.terms))
        parts = " ".join(full_text.phrase(part.terms) for part in self.needed)
        return Lookup(f"NEAR({parts}, {max(0, rank + self._needed_terms - 3)})")

    def matches(self, words: Sequence[str]) -> Iterator[Match]:
        """The exact ones, and then each shortest run that holds every needed part."""
        for at in _places(self.terms, words):
            yield Match(at, at + len(self.terms), EXACT)
        stems = list(map(stem, words)) if self.needed else []
        places = sorted(
            (at, number)
            for number, (part, wanted) in enumerate(zip(self.needed, self._stems, strict=True))
            for at in (_places(part.terms, words) if part.is_quoted else _places(wanted, stems))
        )
        latest: dict[int, int] = {}
        for at, number in places:
            # Two forms of one word in the query need two words in the text.
            twins = [n for n in range(len(self.needed)) if self._stems[n] == self._stems[number]]
            if at not in (latest.get(n) for n in twins):
                latest[min(twins, key=lambda n: latest.get(n, -1))] = at
            first, stop = min(latest.values()), at + len(self.needed[number].terms)
            rank = 1 + stop - first - self._needed_terms
            if len(latest) == len(self.needed) and EXACT < rank <= self.last_rank:
                yield Match(first, stop, rank)

    @functools.cached_property
    def _needed_terms(self) -> int:
        return sum(len(part.terms) for part in self.needed)

    @functools.cached_property
    def _stems(self) -> list[tuple[str, ...]]:
        return [tuple(map(stem, part.terms)) for part in self.needed]


@functools.lru_cache(maxsize=1 << 16)
def stem(term: str) -> str:
    """SQLite's stemmer, Porter's first, takes "news" for "new". His second must agree with it."""
    return " ".join(Stemmer.Stemmer(name, 0).stemWord(term) for name in ("porter", "english"))


def _places(wanted: tuple[str, ...], words: Sequence[str]) -> Iterator[int]:
    starts = (at for at, word in enumerate(words) if word == wanted[0])
    return (at for at in starts if tuple(words[at : at + len(wanted)]) == wanted)
