"""The small words that Korean, Arabic and Hebrew write onto a noun, such as particles and articles.

Stripping them from the indexed text would join unrelated words, since many nouns begin or end with
the same letters. So the text stays whole, and the query's word is looked for with each affix.

The affixes are listed here because the libraries do worse. Snowball's Arabic stemmer cuts the first
letter off "film" but not off "the film", and gives "school" and "teacher" one stem. Snowball has no
Korean or Hebrew. Kiwi analyses Korean well, but loading it takes 500 MB and longer than a search.
"""

import re
from dataclasses import dataclass

from vindex.store.text.terms import ARABIC, HANGUL, HEBREW

# These seldom end a noun, so they are also removed from the query's word.
_KOREAN_CASES = "에서 에게 한테 께서 으로 부터 까지 처럼 보다 에 을 를 은 는"
_KOREAN_PARTICLES = (
    f"{_KOREAN_CASES} 이 가 의 와 과 도 만 로 서 써 께 랑 나 요 야 아 들 님 씨 쯤 뿐 하고 마다 "
    "조차 마저 밖에 같이 만큼 대로 든지 라도 라고 라는 라서 란 며 고 면 다 인 죠"
)
# The verbs "to be" and "to do" also attach to a noun, and take any ending.
_KOREAN_VERBS = (
    "입니 이었 이에 였 예요 인데 인가 인지 이지 하다 하는 하러 하면 한다 합니 해요 해서 했"
)
_KOREAN_ENDING = "(?:{})*(?:(?:{}).*)?".format(
    *("|".join(words.split()) for words in (_KOREAN_PARTICLES, _KOREAN_VERBS))
)
_KOREAN_NOUN = re.compile(f"(.{{2,}}?)(?:{'|'.join(_KOREAN_CASES.split())})*")

_ARABIC_ARTICLES = tuple("ال وال فال بال كال لل وبال ولل فلل فبال وكال".split())
_ARABIC_PARTICLES = tuple("و ف ب ل ك وب ول".split())  # and, so, with, to, like
_ARABIC_PRONOUNS = "(?:\u0647|\u0647\u0627|هم|هما|هن|ك|كم|نا|ي)"
_ARABIC_NOUN = re.compile(f"(?:{'|'.join(_ARABIC_ARTICLES)})(.{{3,}})")
_HEH, _TEH = "\u0647", "\u062a"
_HEBREW_PARTICLES = tuple("ה \u05d5 ב ל כ מ ש וה וב ול ומ מה שה שב".split())
# With one more letter in front, a shorter word is usually another word.
_LETTERS_FOR_A_PARTICLE = 3


@dataclass(frozen=True)
class Noun:
    """A word of the query, in all the ways that it may be written."""

    base: str
    beginnings: tuple[str, ...]  # Every spelling begins with one of these.
    spellings: re.Pattern[str]


def noun_of(term: str) -> Noun | None:
    """None for a term in any other script."""
    if re.match(f"[{HANGUL}]", term):
        base = _base(_KOREAN_NOUN, term)
        return _noun(base, (), base, _KOREAN_ENDING)
    if re.match(f"[{ARABIC}]", term):
        base = _base(_ARABIC_NOUN, term)
        prefixes = _ARABIC_ARTICLES + _ARABIC_PARTICLES * (len(base) >= _LETTERS_FOR_A_PARTICLE)
        if base.endswith(_HEH) and base[1:]:  # A feminine ending becomes "t" before a pronoun.
            return _noun(base, prefixes, base[:-1], f"{_HEH}|[{_HEH}{_TEH}]{_ARABIC_PRONOUNS}")
        return _noun(base, prefixes, base, f"{_ARABIC_PRONOUNS}?")
    if re.match(f"[{HEBREW}]", term) and len(term) >= _LETTERS_FOR_A_PARTICLE:
        return _noun(term, _HEBREW_PARTICLES, term, "")
    return None


def _base(pattern: re.Pattern[str], term: str) -> str:
    return match[1] if (match := pattern.fullmatch(term)) else term


def _noun(base: str, prefixes: tuple[str, ...], root: str, ending: str) -> Noun:
    beginnings = tuple(prefix + root for prefix in ("", *prefixes))
    return Noun(base, beginnings, re.compile(f"(?:{'|'.join(beginnings)})(?:{ending})"))
