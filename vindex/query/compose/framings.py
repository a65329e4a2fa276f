"""Close-up, wide, aerial, at night and their like, as conditions of their own.

In a sentence, "close-up of" moves the embedding away from the subject and says little about the
framing. So a framing is judged apart, by whether a picture fits its descriptions better than it
fits those of the opposite framing.
"""

from dataclasses import dataclass

import numpy as np

from vindex.models.reference import Query
from vindex.models.space import Space
from vindex.query.types import Framing


@dataclass(frozen=True)
class Definition:
    phrases: str  # a regular expression for the ways to ask for it within a sentence
    fits: tuple[str, ...]
    opposites: tuple[str, ...]
    # How much better than its opposites a picture must fit, in evidence. Set by looking at the
    # training clips in the order of their scores.
    cut_off: float = 0


_SHOT = r"(?:shot|view|footage|picture)s?"
_CLOSE = ("a close-up of a face", "a close-up of hands", "a close-up of an object on a table")
_DETAIL = ("a close-up shot", "an extreme close-up of a detail")
_WIDE = ("a wide shot", "a wide view of a whole scene from far away")
_MEDIUM = ("a medium shot of a person from the waist up",)
_DAY, _NIGHT = ("a scene in daylight", "a bright day"), ("a scene at night", "a dark night")
_INSIDE, _OUTSIDE = ("a scene indoors",), ("a scene outdoors",)
_GRAPHIC = ("a title card with text",)

DEFINITIONS = {
    "close-up": Definition(
        rf"(?:(?:extreme|big) )?close[- ]?ups?(?: {_SHOT})?|(?:close|tight|macro|detail) {_SHOT}",
        _CLOSE,
        ("a wide shot of people in a room", "a wide shot of a place", *_MEDIUM, *_GRAPHIC),
        cut_off=0.2,
    ),
    "wide": Definition(
        rf"(?:(?:extreme|very) )?(?:wide(?:[- ]angle)?|long) {_SHOT}",
        _WIDE,
        _DETAIL + _MEDIUM,
        cut_off=0.8,
    ),
    "aerial": Definition(
        rf"(?:aerial|drone|bird'?s[- ]eye) {_SHOT}|aerials|^aerial|(?:seen )?from the air",
        ("an aerial view", "a drone shot from high above"),
        ("a view from the ground", "a shot at eye level", _DETAIL[0], *_GRAPHIC),
        cut_off=0.8,
    ),
    "establishing shot": Definition(
        rf"establishing {_SHOT}|establishers?",
        ("a wide view of a building from outside", "a wide view of a city", "a wide landscape"),
        _DETAIL[:1] + _MEDIUM + _INSIDE + _GRAPHIC,
    ),
    "night": Definition(
        rf"(?:at|by|in the|during the) night(?:[- ]?time)?(?=$|,| (?:in|on|at|with|without|and)\b)"
        rf"|night[- ]?time(?: {_SHOT})?|night {_SHOT}|after dark",
        _NIGHT,
        _DAY + _INSIDE + _GRAPHIC,
        cut_off=1.5,
    ),
    "day": Definition(
        r"by day|(?:in|during) (?:the )?day(?:[- ]?time|light)|during the day"
        rf"|daytime(?: {_SHOT})?",
        _DAY,
        _NIGHT,
    ),
    "indoors": Definition(rf"indoors|(?:indoor|interior) {_SHOT}", _INSIDE, _OUTSIDE),
    "outdoors": Definition(rf"outdoors|(?:outdoor|exterior) {_SHOT}", _OUTSIDE, _INSIDE),
}


def query_of(space: Space, framing: Framing) -> Query:
    definition = DEFINITIONS[framing.name]
    queries = space.embed_texts([*definition.fits, *definition.opposites])
    directions = np.stack([query.direction for query in queries])
    count = len(definition.fits)
    direction = directions[:count].mean(axis=0) - directions[count:].mean(axis=0)
    unrelated = float(direction @ space.reference.centre)
    return Query(direction, unrelated, 1, definition.cut_off - unrelated, 1)
