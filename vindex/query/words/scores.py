"""Decides where a query's words are looked for, and what each kind of match there scores.

A match's *rank* says how loose it is: 0 is the closest that its source allows. A score depends only
on the query and the rank, never on what else is indexed.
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

# With `said`, the words side by side in another form or order score this. Each other word between
# them multiplies the score's lead over the default threshold by the same number.
_SAID_LOOSELY = 0.9
# With `shown`: a whole line, the exact words, a misread letter, and the words close together.
_SHOWN = (1.0, 0.95, 0.85, 0.75)
_MIN_LETTERS = 3  # A plain search does not look for a shorter word.
# A plain search for one word ignores print lower than this share of the picture's height, since a
# page of small print holds almost any word by chance.
_SMALL_PRINT = 0.03


@dataclass(frozen=True)
class Scored:
    source: Source
    scores: Sequence[float]  # for each rank. Looser matches than these are not looked for.


def said(text: str) -> Scored:
    phrase, margin = Phrase.asked(text), _SAID_LOOSELY - DEFAULT_MIN_SCORE
    loose = (DEFAULT_MIN_SCORE + margin * _SAID_LOOSELY**n for n in range(phrase.last_rank))
    return Scored(Speech(phrase), [1.0, *loose])


def shown(text: str) -> Scored:
    return Scored(Text(Phrase.asked(text)), _SHOWN)


def plain_score(words: int, rank: int, is_written: bool) -> float:
    """The score of a match in a plain search, where it competes with the picture's hits.

    One word scores 0.5, since it is usually meant as a thing to see. Several words seldom match by
    chance, so each further word brings the score closer to 1. It does so faster for a closer match,
    and for written words (text or a name) than for speech. For example, exact matches of one, two
    and three words score 0.5, 0.75 and 0.88 in speech, and 0.5, 0.88 and 0.97 in writing.
    """
    # The score is 1 - 0.5 ** halvings. Each further word adds 1 halving for exact speech (rank 0),
    # 2 for exact writing (rank 1), and half as many for each looser rank.
    halvings_per_word = (4 if is_written else 1) / 2**rank
    is_whole_line_or_name = is_written and rank == 0
    halvings = 1 + (words - 1) * halvings_per_word + is_whole_line_or_name
    return float(1 - 0.5**halvings)


def plain(text: str) -> Iterator[Scored]:
    """The sources of a plain search, which is one without `said` or `shown`."""

    def scored(source: Source, words: int, ranks: int) -> Scored:
        is_written = source.matched != "speech"
        return Scored(source, [plain_score(words, rank, is_written) for rank in range(ranks)])

    if _is_searchable(phrase := Phrase.parse(text)):
        words = _word_count(phrase)
        if words > 1:
            yield scored(Text(phrase, ocr.NOT_LOGOS), words, ranks=4)
        else:  # One word must be read exactly, or "bridge" would find "fridge".
            yield scored(Text(phrase, ocr.NOT_LOGOS, _SMALL_PRINT), words, ranks=2)
        yield scored(Speech(phrase), words, ranks=phrase.last_rank + 1)
        if len("".join(phrase.terms)) <= LOGO_LETTERS:
            # Several words may match part of a logo, but one word must match all of it.
            ranks = 2 if phrase.keyword_count > 1 else 1
            yield Scored(Text(phrase, ocr.LOGOS), [DEFAULT_MIN_SCORE] * ranks)
    if _is_searchable((names := Names.of(text)).phrase):
        yield scored(names, _word_count(names.phrase), ranks=3)


def _is_searchable(phrase: Phrase) -> bool:
    """False for a fragment such as "up" or "of the", which would match almost everywhere."""
    count, letters = len(phrase.terms), "".join(phrase.terms)
    # NFD splits a Korean character into its two or three letters, so that they are counted.
    is_long = count > 1 or len(unicodedata.normalize("NFD", letters)) >= _MIN_LETTERS
    return is_long and count <= MAX_PHRASE_TERMS and bool(phrase.keyword_count or count > 2)


def _word_count(phrase: Phrase) -> int:
    """The number of keywords, plus one if any of them is not a thing to see.

    A query such as "Alfama" is probably meant as a name, so its matches should score higher.
    """
    english = (term for term in phrase.keywords if term.isascii())
    return max(1, phrase.keyword_count) + any(not _is_visible(word) for word in english)


def _is_visible(word: str) -> bool:
    return any(stem(known) == stem(word) for known in _visible_words().get(word[:3], ()))


@functools.cache
def _visible_words() -> dict[str, set[str]]:
    """The words for things to see, grouped by their first three letters.

    A look-up then has to stem only the words of one group.
    """
    words: dict[str, set[str]] = {}
    for word in " ".join(vocabulary()).lower().split():
        words.setdefault(word[:3], set()).add(word)
    return words
