"""Checks a caller's conditions, arranges them in steps, and says how they were read."""

import os
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, TypedDict

from vindex.errors import VindexError
from vindex.query import examples
from vindex.query.compose import parsing
from vindex.query.examples import GivenSpan
from vindex.query.types import Condition, Example, Framing, Request, Step
from vindex.records import PathLike, QueryPart
from vindex.store import Snapshot
from vindex.system import arguments, limits

Picture = PathLike | bytes
Given = str | os.PathLike[str] | bytes | GivenSpan  # A str is text here, and a Path a picture.


class Conditions(TypedDict, total=False):
    """What a search may ask for beside its text. Each takes one value or a list."""

    image: Picture | Sequence[Picture] | None  # pictures to look like
    like: GivenSpan | Sequence[GivenSpan] | None  # indexed moments to look like
    unlike: GivenSpan | Picture | Sequence[GivenSpan | Picture] | None
    with_: Given | Sequence[Given] | None  # must hold as well
    without: Given | Sequence[Given] | None
    then: Given | Sequence[Given] | None  # each follows the one before


def steps_of(snapshot: Snapshot, text: str | None, given: Conditions) -> tuple[Step, ...]:
    """`image` and `like` belong to the first step. `with_`, `without` and `unlike` hold in all."""
    values = {name: _listed(given.get(name)) for name in Conditions.__annotations__}
    _check_count(sum(map(len, values.values())))

    def picture_or_moment(value: Any) -> bytes | Example:
        is_file = isinstance(value, str) and not examples.WRITTEN.fullmatch(value)
        if is_file or isinstance(value, bytes | os.PathLike):
            return arguments.picture(value)
        return examples.example(snapshot, value)

    def wanted(value: Any) -> tuple[Condition, ...]:
        if isinstance(value, str):
            return parsing.wanted(arguments.query(value))
        return (picture_or_moment(value),)

    def unwanted(value: Any) -> Condition:
        if isinstance(value, str):
            return parsing.unwanted(arguments.query(value))
        return picture_or_moment(value)

    likes: list[Condition] = [arguments.picture(value) for value in values["image"]]
    likes += [examples.example(snapshot, value) for value in values["like"]]
    first, *later = [Step()] if text is None else parsing.steps_of(text, bool(likes))
    steps = [Step(tuple(likes)) + first, *later, *(Step(wanted(it)) for it in values["then"])]
    throughout = Step(
        tuple(condition for value in values["with_"] for condition in wanted(value)),
        (*map(unwanted, values["without"]), *map(picture_or_moment, values["unlike"])),
    )
    steps = [step + throughout for step in steps]
    if steps == [Step()]:
        return ()
    if not steps[0].wanted:
        raise VindexError("then, without and unlike need a text, an image or a moment to look for.")
    _check_count(len({part for step in steps for part in step.wanted + step.unwanted}))
    return tuple(steps)


def is_empty(given: Conditions) -> bool:
    return not any(map(_listed, given.values()))


def read_as(request: Request) -> Iterator[QueryPart]:
    for number, step in enumerate(request.steps):
        yield QueryPart("then" if number else "find", *_described(step.wanted[0]))
        yield from (QueryPart("with", *_described(part)) for part in step.wanted[1:])
        yield from (QueryPart("without", *_described(part)) for part in step.unwanted)
    if request.said is not None:
        yield QueryPart("with" if request.steps else "find", "said", request.said)
    if request.shown is not None:
        is_first = not request.steps and request.said is None
        yield QueryPart("find" if is_first else "with", "shown", request.shown)


def _described(condition: Condition) -> tuple[Any, str | None]:
    match condition:
        case Framing(name):
            return "framing", name
        case Example(entry, start, end):
            return "moment", f"{entry.asset.asset_id}@{round(start, 3)}-{round(end, 3)}"
        case bytes():
            return "image", None
    return "text", condition


def _listed(value: object) -> list[Any]:
    """A list or a tuple holds several values, unless it is one (asset, start, end).

    There, a time is a number or text with a colon. So ["logo", "2023", "2024"] is three texts.
    """
    if not isinstance(value, list | tuple):
        return [] if value is None else [value]
    is_span = len(value) == 3 and (
        isinstance(value[1], Real) or (arguments.is_clock_time(value[1]) and ":" in value[1])
    )
    return [value] if is_span else list(value)


def _check_count(count: int) -> None:
    if count > limits.CONDITIONS:
        raise VindexError(f"The query has {count} conditions; the limit is {limits.CONDITIONS}.")
