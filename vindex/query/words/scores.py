"""Which sources a query's words are looked for in, and the score of each rank of match there.

A score depends only on the query and on the kind of match, never on what else is indexed.
"""

import functools
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vindex.media.text.ocr_lines import LOGO_LETTERS
from vindex.models.reference import vocabulary
from vindex.query.words.ocr import Text
from vindex.query.words.phrase import Phrase, stem
from vindex.query.words.sources import Names, Source, Speech
from vindex.records import DEFAULT_MIN_SCORE
from vindex.store.text import ocr
from vindex.store.text.speech import MAX_PHRASE_TERMS

_SAID_LOOSELY = 0.9  # with no word in between; each one leaves this share of the margin
_SHOWN = (1.0, 0.95, 0.85, 0.75)  # by the ranks of `Text`
_MIN_LETTERS = 3
_SMALL_PRINT = 0.03  # of the picture's height. A page of it holds any one word by chance.


@dataclass(frozen=True)
class Scored:
    source: Source
    scores: Sequence[float]  # by rank, best first. Any further ranks are not looked for.


def said(text: str) -> Scored:
    phrase, margin = Phrase.asked(text), _SAID_LOOSELY - DEFAULT_MIN_SCORE
    loose = (DEFAULT_MIN_SCORE + margin * _SAID_LOOSELY**n for n in range(phrase.last_rank))
    return Scored(Speech(phrase), [1.0, *loose])


def shown(text: str) -> Scored:
    return Scored(Text(Phrase.asked(text)), _SHOWN)


def plain_score(words: int, rank: int, is_written: bool) -> float:
    """The score of a match in a plain search, where it competes with the picture's hits.

    One word scores 0.5, and each further word halves the remaining doubt: twice if it is written,
    and half as often for each rank by which the match is looser. A query that is a whole line or
    name halves the doubt once more.

    One word is usually meant as a thing to see, whereas several seldom match by chance.
    """
    # Written sources have one rank more at the top, for a whole line or name.
    halvings_per_word = 2.0 ** (2 * is_written - rank)
    is_whole = is_written and rank == 0
    return float(1 - 0.5 ** (1 + (words - 1) * halvings_per_word + is_whole))


def plain(text: str) -> Iterator[Scored]:
    """For a query that does not say where its words should be."""

    def ladder(source: Source, words: int, ranks: int) -> Scored:
        is_written = source.matched != "speech"
        return Scored(source, [plain_score(words, rank, is_written) for rank in range(ranks)])

    if _is_searchable(phrase := Phrase.parse(text)):
        words = _word_count(phrase)
        if words > 1:
            yield ladder(Text(phrase, ocr.NOT_LOGOS), words, ranks=4)
        else:  # With a misread letter, one word is too often another: "bridge" is not "fridge".
            yield ladder(Text(phrase, ocr.NOT_LOGOS, _SMALL_PRINT), words, ranks=2)
        yield ladder(Speech(phrase), words, ranks=phrase.last_rank + 1)
        if len("".join(phrase.terms)) <= LOGO_LETTERS:  # One word must be the whole logo.
            ranks = 2 if phrase.keyword_count > 1 else 1
            yield Scored(Text(phrase, ocr.LOGOS), [DEFAULT_MIN_SCORE] * ranks)
    if _is_searchable((names := Names.of(text)).phrase):
        yield ladder(names, _word_count(names.phrase), ranks=3)


def _is_searchable(phrase: Phrase) -> bool:
    """Not a fragment such as "up" or "of the", which would match almost everywhere."""
    count, letters = len(phrase.terms), "".join(phrase.terms)
    # Decomposed, since a Korean character is a syllable of two or three letters.
    is_long = count > 1 or len(unicodedata.normalize("NFD", letters)) >= _MIN_LETTERS
    return is_long and count <= MAX_PHRASE_TERMS and bool(phrase.keyword_count or count > 2)


def _word_count(phrase: Phrase) -> int:
    """One more if a keyword names nothing to see, as a person's or a project's name does."""
    english = (term for term in phrase.keywords if term.isascii())
    return max(1, phrase.keyword_count) + any(not _is_visible(word) for word in english)


def _is_visible(word: str) -> bool:
    return any(stem(known) == stem(word) for known in _visible_words().get(word[:3], ()))


@functools.cache
def _visible_words() -> dict[str, set[str]]:
    """The picture model's vocabulary by its first three letters, so that few words are stemmed."""
    words: dict[str, set[str]] = {}
    for word in " ".join(vocabulary()).lower().split():
        words.setdefault(word[:3], set()).add(word)
    return words
