"""Reads plain English into steps: "eggs without a logo and then a close-up of a pan".

It knows a few joining words and no grammar. Text in double quotes is never divided. When a reading
would leave nothing to look for, as with "no parking sign", the text is taken whole.
"""

import functools
import re

from vindex.models import verbs
from vindex.models.reference import vocabulary
from vindex.query.compose.framings import DEFINITIONS
from vindex.query.types import Condition, Framing, Step


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_QUOTED = _pattern(r'["“”„]([^"“”„]*)["“”]')
# Stands in for a space inside quotes, and guards their ends, so that no pattern matches there.
_GLUE = "_\0_"
_THEN = _pattern(r"[,;.]? (?:and |but )?(?:then|followed by|after that|afterwards),? ")
# A minus excludes one word or one quoted phrase. In "x-ray", "a - b" and "-5" it is just text.
_MINUS = _pattern(r"(?<!\S)-((?!\d)\w\S*)")
_NEGATION = _pattern(
    r"(?<!\S)(?<!\bdo )(?<!saying )(?<!says )"  # as in "a sign saying do not enter"
    r"(?:(?:but|and|with) |(?:(?:who|that|which) )?(?:is|are|has|have|does) )?"
    r"(without(?: any)?|excluding|except(?: for)?|not(?! only| just)"
    r"|no(?! longer| one| \d| \S+ (?:signs?|zones?)\b)) "
)
_LIST = _pattern(r",? (?:or|nor|and) |, ")
# What is left of "a man without a shirt on a beach" after "a shirt" describes the man again.
_RESUMPTION = _pattern(r" (?=(?:in|on|at|near|under|by|through|while|\w{3,}ing an?) )")
_IN_PICTURE = _pattern(
    r" (?:in|on) (?:it|them|shot|frame|sight|screen|the (?:shot|frame|picture))$"
)
_LIKE_THIS = _pattern(
    r"^(?:more )?like (?:this|that|these|those)(?: ones?| shots?)?\b,?(?: but\b)?(?: with (?!no ))?"
)
_AUXILIARY = _pattern(r"^.+? (?:is|are|was|were|gets?)(?= \w+(?:ed|ing|en)\b)")
# In "a runner sprints", the last word cannot be a plural, so it is a verb even if it is unlisted.
_SINGULAR_SUBJECT = _pattern(r"^an?(?: (?!(?:of|with|and|in|on) )\S+){1,3}?(?= \w+[^\Wsui]s\b)")
_PARTICIPLE = _pattern(r"\w{2,}(?:ed|ing)\b|(?:put|cut|thrown|eaten|taken)\b")
_FRAMINGS = {
    name: _pattern(rf"(?<!\S)(?:in )?(?:an? |the )?(?:{definition.phrases})(?![\w'-])(?: of\b)?")
    for name, definition in DEFINITIONS.items()
}
_SMALL_WORDS = frozenset(
    "a all an and any anything are but every everything is of only seen shot shots some something "
    "the there with".split()
)


def steps_of(text: str, has_example: bool = False) -> list[Step]:
    """`has_example`: a picture or a moment says what to find, so "no people" may stand alone."""
    glued = _glued(text)
    if has_example:
        glued = _LIKE_THIS.sub("", glued)
    first, *later = _THEN.split(glued)
    steps = [_step(first), *(_step(_with_subject(part, first)) for part in later)]
    if all(step.wanted for step in steps[has_example:]):
        return steps
    return [Step((_plain(glued) or text,))]


def wanted(text: str) -> tuple[Condition, ...]:
    """A condition that was given outright. Only framings are picked out of it."""
    return _conditions(_glued(text), is_alone=True) or (text,)


def unwanted(text: str) -> Condition:
    """An exclusion that was given outright."""
    return _exclusion(_glued(text))


def _step(text: str) -> Step:
    excluded = _MINUS.findall(text)
    kept, *negations = _NEGATION.split(" ".join(_MINUS.sub("", text).split()))
    for word, phrase in zip(negations[::2], negations[1::2], strict=True):
        things = _LIST.split(_IN_PICTURE.sub("", phrase))
        if word.lower() != "not":  # "not sitting on a chair" is all one exclusion
            things[-1], *rest = _RESUMPTION.split(things[-1], maxsplit=1)
            kept = " ".join([kept.rstrip(", "), *rest])
        excluded += things
    return Step(_conditions(kept), tuple(_exclusion(part) for part in excluded if _says_much(part)))


def _conditions(text: str, is_alone: bool = False) -> tuple[Condition, ...]:
    """The subject, if there is one, and then the framings."""
    if is_alone and text.lower() in DEFINITIONS:
        return (Framing(text.lower()),)
    framings = []
    for name, pattern in _FRAMINGS.items():
        text, count = pattern.subn("", text)
        framings += [Framing(name)] * bool(count)
    if framings:
        text = re.sub(r"(?i)[ ,]+(?:but|and|seen|shot)[ ,]*$", "", text)
    return (_plain(text), *framings) if _says_much(text) else tuple(framings)


def _exclusion(text: str) -> Condition:
    """ "No close-ups" excludes a framing, but "no close-ups of faces" only those of faces."""
    conditions = _conditions(text.strip(", "), is_alone=True)
    return conditions[0] if len(conditions) == 1 else _plain(text) or text


def _with_subject(part: str, first: str) -> str:
    """Gives a later step that begins with a verb the subject of the first.

    After "eggs are whisked", "cooked in a pan" means "eggs are cooked in a pan". After "a man sits
    down", "stands up" means "a man stands up".
    """
    if (subject := _AUXILIARY.match(first)) and _PARTICIPLE.match(part):
        return f"{subject[0]} {part}"
    words = first.split()
    verb_at = next((at for at, word in enumerate(words) if at and _is_verb(word)), 0)
    if not verb_at and (subject := _SINGULAR_SUBJECT.match(first)):
        verb_at = len(subject[0].split())
    return " ".join([*words[:verb_at], part]) if _is_verb(part.partition(" ")[0]) else part


def _is_verb(word: str) -> bool:
    """Whether it is the present tense of a common verb, such as "runs"."""
    if not (match := re.fullmatch(r"([a-z]{2,}?)e?s", word.lower())):
        return False
    stem, sentence = match[1], f"a man {word} the door"
    is_listed = not _vocabulary_words().isdisjoint({f"{stem}ing", f"{stem}{stem[-1]}ing"})
    return is_listed or bool(verbs.change_in(sentence)) or verbs.names_brief_action(sentence)


@functools.cache
def _vocabulary_words() -> frozenset[str]:
    return frozenset(" ".join(vocabulary()).split())


def _says_much(text: str) -> bool:
    return not _SMALL_WORDS.issuperset(re.findall(r"[^\s,.;]+", text.lower())) and bool(
        _plain(text)
    )


def _glued(text: str) -> str:
    return " ".join(
        _QUOTED.sub(lambda match: _GLUE.join(["", *match[1].split(), ""]), text).split()
    )


def _plain(text: str) -> str:
    return " ".join(text.replace(_GLUE, " ").split()).strip(",; ")
