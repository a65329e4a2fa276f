"""What a match of words is worth. It depends on the query and on the kind of match alone."""

import functools
from collections.abc import Iterator, Sequence

from vindex.media.text.ocr_lines import LOGO_LETTERS
from vindex.models.reference import vocabulary
from vindex.query.words.ocr import Text
from vindex.query.words.phrase import Phrase, stem
from vindex.query.words.sources import Names, Source, Speech
from vindex.records import DEFAULT_MIN_SCORE
from vindex.store.text import ocr
from vindex.store.text.speech import MOST_TERMS

Scored = tuple[Source, Sequence[float]]  # with a score for each of its ranks

_SAID = (1.0, 0.9)
_SHOWN = (1.0, 0.95, 0.85, 0.75)
# In a plain search: for each rank of a source, the score of a query of one, two, three and more
# telling words. One word is mostly meant as a thing to see, and four seldom match by chance.
_SPEECH = ((0.5, 0.65, 0.88, 0.96), (0, 0.55, 0.65, 0.8))
_TEXT = (
    (0.75, 0.99, 0.998, 0.999),
    (0.55, 0.95, 0.99, 0.998),
    (0, 0.65, 0.98, 0.995),
    (0, 0.55, 0.7, 0.9),
)
_NAMES = ((0.66, 0.92, 0.97, 0.99), (0.62, 0.88, 0.95, 0.98), (0.52, 0.62, 0.75, 0.9))
_LOGO = 0.5
_LEAST_LETTERS = 3
_SMALL_PRINT = 0.03  # of the picture's height. A page of it holds any one word by chance.


def asked(said: str | None, text: str | None) -> Iterator[Scored]:
    if said is not None:
        phrase = Phrase.asked(said)
        yield Speech(phrase), _by_closeness(phrase, *_SAID)
    if text is not None:
        yield Text(Phrase.asked(text)), _SHOWN


def plain(text: str) -> Iterator[Scored]:
    if _tells(phrase := Phrase.parse(text)):
        weight = _weight(phrase)
        yield Text(phrase, ocr.NOT_LOGOS, _SMALL_PRINT * (weight == 1)), _column(_TEXT, weight)
        yield Speech(phrase), _by_closeness(phrase, *_column(_SPEECH, weight))
        if len("".join(phrase.terms)) <= LOGO_LETTERS:
            yield Text(phrase, ocr.LOGOS), [_LOGO] * (1 if phrase.weight < 2 else 2)
    if _tells((names := Names.of(text)).phrase):
        yield names, _column(_NAMES, _weight(names.phrase))


def _tells(phrase: Phrase) -> bool:
    count = len(phrase.terms)
    is_long = count > 1 or len("".join(phrase.terms)) >= _LEAST_LETTERS
    return is_long and count <= MOST_TERMS and bool(phrase.weight or count > 2)


def _weight(phrase: Phrase) -> int:
    """A word that names nothing to see, as that of a person or a project, counts once more."""
    words = (term for term in phrase.telling if term.isascii())
    return max(1, phrase.weight) + any(not _is_visible(word) for word in words)


def _is_visible(word: str) -> bool:
    return any(stem(other) == stem(word) for other in _visible().get(word[:3], ()))


@functools.cache
def _visible() -> dict[str, set[str]]:
    """The words of the picture model's vocabulary, by how they begin."""
    words: dict[str, set[str]] = {}
    for word in " ".join(vocabulary()).lower().split():
        words.setdefault(word[:3], set()).add(word)
    return words


def _column(table: Sequence[Sequence[float]], weight: int) -> list[float]:
    return [row[min(weight, len(row)) - 1] for row in table]


def _by_closeness(phrase: Phrase, exact: float, near: float) -> list[float]:
    """Each word in between lowers the score towards the default cut-off."""
    between = range(phrase.last_rank if near else 0)
    return [exact, *(DEFAULT_MIN_SCORE + (near - DEFAULT_MIN_SCORE) * 0.9**n for n in between)]
