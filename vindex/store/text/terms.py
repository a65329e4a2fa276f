"""Text to terms: words without their case, accents and punctuation. Indexes hold the result."""

import re
import unicodedata

# Chinese, Japanese, Thai, Lao, Khmer and Burmese have no spaces, so each character is a term.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U000323af"
)
_TERM = re.compile(f"[{UNSPACED}]|(?:[^\\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
# Accents, Hebrew and Arabic vowel marks, apostrophes, and the commas in numbers.
_UNSAID = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f'\u2019\u00ad]|(?<=\\d),(?=\\d{3})")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_NUMBER = re.compile(r"0*(\d+)")


def terms(text: str) -> list[str]:
    bare = _UNSAID.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN)
    return _TERM.findall(unicodedata.normalize("NFC", bare))


def name_terms(text: str) -> list[str]:
    """Numbers stand apart, without the zeros that pad them: `wall03` is "wall 3"."""
    return [piece for term in terms(text) for piece in _NUMBER.split(term) if piece]


def parted_at_capitals(name: str) -> str:
    """`oldTownBBCEdit` is "old Town BBC Edit"."""
    name = unicodedata.normalize("NFC", name)
    return "".join(
        f" {this}" if this.isupper() and (last.islower() or after.islower()) else this
        for last, this, after in zip(f" {name}", name, f"{name[1:]} ", strict=False)
    )
