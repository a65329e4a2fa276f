"""Which assets a caller may see, as plain values. `filters` turns them into SQL."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Selection:
    """The assets with any of these ids, and those at or under any of these absolute paths."""

    ids: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    # Ids that may also be read as these paths. They are, unless an asset has the id.
    unless_ids: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class OneOf:
    """A key of the metadata has any of these values."""

    name: str
    values: tuple[Any, ...]


@dataclass(frozen=True)
class Range:
    """A key of the metadata has a value that meets all of these bounds."""

    name: str
    kind: Literal["number", "instant"]
    bounds: tuple[tuple[Callable[[Any, Any], Any], float], ...]


@dataclass(frozen=True)
class Fact:
    """A bound on what is known of the video itself."""

    name: Literal["recorded", "recorded_local", "duration"]
    holds: Callable[[Any, Any], Any]
    bound: str | float


Condition = Selection | OneOf | Range | Fact


@dataclass(frozen=True)
class Filter:
    """Every condition must hold."""

    conditions: tuple[Condition, ...] = ()

    def __and__(self, other: "Filter") -> "Filter":
        return Filter(self.conditions + other.conditions)
