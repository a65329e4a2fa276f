"""Splits text into terms: its words, with the spelling differences that nobody searches by removed.

Indexes store these terms. A change here needs a new index format, whose migration recomputes them.
"""

import functools
import re
import unicodedata
from typing import Any

_HAN = "\u3400-\u9fff\U00020000-\U000323af"
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so each character is a term.
UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff{_HAN}"
HANGUL = "\uac00-\ud7a3"
ARABIC = "\u0621-\u064a\u066e-\u06d3\u06fa-\u06ff"
HEBREW = "\u05d0-\u05ea"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Its vowel signs are not letters to `\w`.
# A change of script ends a term, which separates a foreign name from its particle or article.
_TERM = re.compile(
    f"[{UNSPACED}]|[{HANGUL}]+|[{ARABIC}]+|[{HEBREW}]+"
    f"|(?:[^\\W_{UNSPACED}{HANGUL}{ARABIC}{HEBREW}]|[{_INDIC}])+"
)
# French and Italian articles, as in "l'école". Any other apostrophe is inside a word.
_ELISION = re.compile("\\b(l|d|qu|un|(?:de|da|ne|su|a)ll)['\u2019](?=[aeiouhy\u0153])")
_IGNORED = re.compile(
    "[\u0300-\u036f"  # accents
    "\u0591-\u05bd\u05bf-\u05c7"  # Hebrew vowel marks
    "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u0640"  # Arabic ones, and the stretching stroke
    "'\u2019\u00ad\u200d]"  # apostrophes, the soft hyphen and the zero-width joiner
    "|(?<=\\d)[,\u066c](?=\\d{3})"  # thousands separators
)
# Letters that Unicode does not decompose, with the letter that people type in their place.
_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}
    | dict.fromkeys("\u0671\u0672\u0673", "\u0627")  # the Arabic, Persian and Urdu forms of alef
    | dict.fromkeys("\u0649\u06cc\u06d2", "\u064a")  # of yeh
    | dict.fromkeys("\u06a9\u06aa", "\u0643")  # of kaf
    | dict.fromkeys("\u0629\u06be\u06c1\u06c3\u06d5", "\u0647")  # of heh, and teh marbuta
)
# Common characters that OpenCC converts only within certain words, or only for some regions.
_HAN_VARIANTS = str.maketrans("著瞭藉覆甦牠妳衞揹锺谘簷痺祇", "着了借复苏它你卫背钟咨檐痹只")
_HAN_OR_DIGIT = re.compile(f"[{_HAN}]|[^\\D0-9]")
_NUMBER = re.compile(r"0*(\d+)")


def terms(text: str) -> list[str]:
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    bare = _IGNORED.sub("", _ELISION.sub(r"\1 ", decomposed))
    bare = _HAN_OR_DIGIT.sub(lambda match: _standard_form(match[0]), bare.translate(_LETTERS))
    return _TERM.findall(unicodedata.normalize("NFC", bare))


def name_terms(text: str) -> list[str]:
    """Like `terms`, but numbers are split off and lose their padding: `wall03` is "wall 3"."""
    return [piece for term in terms(text) for piece in _NUMBER.split(term) if piece]


def split_at_capitals(name: str) -> str:
    """`oldTownBBCEdit` becomes "old Town BBC Edit"."""
    name = unicodedata.normalize("NFC", name)
    return "".join(
        f" {letter}" if letter.isupper() and (before.islower() or after.islower()) else letter
        for before, letter, after in zip(f" {name}", name, f"{name[1:]} ", strict=False)
    )


@functools.cache
def _standard_form(character: str) -> str:
    """The ASCII form of a digit, or the Simplified form of a Chinese character.

    Characters are converted singly, so that a query converts as it would inside any sentence.
    """
    if character.isdecimal():
        return str(int(character))
    return str(_simplifier().convert(character)).translate(_HAN_VARIANTS)


@functools.cache
def _simplifier() -> Any:
    import opencc  # Only text with Chinese characters pays for loading it.

    return opencc.OpenCC("t2s")
