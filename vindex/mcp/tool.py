"""What all tools share.

A tool is a pydantic model of its arguments. An assistant reads its docstring, and those of its
fields, to learn how to call it.
"""

import abc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import pydantic

from vindex.mcp.caller import Caller
from vindex.query.filters import OnlyId
from vindex.records import Filters


class Arguments(pydantic.BaseModel, extra="forbid", use_attribute_docstrings=True):
    """Refuses an unknown argument, so that a mistyped filter is not ignored."""


@dataclass(frozen=True)
class Answer:
    facts: dict[str, Any]  # sent as JSON
    draw: Callable[[], bytes] | None = None  # makes a JPEG to send with them


class Tool(Arguments, abc.ABC):
    tool_name: ClassVar[str]
    is_search: ClassVar = False
    is_read_only: ClassVar = True

    @classmethod
    def is_offered_to(cls, caller: Caller) -> bool:
        return True

    @abc.abstractmethod
    def answer(self, caller: Caller) -> Answer: ...


class FilteredTool(Tool):
    within: list[str] | None = None
    """Only the assets with these ids."""
    folder: str | None = None
    """Only the assets under this folder, as list_assets gives it."""
    where: dict[str, Any] | None = None
    """Only the assets with this metadata. For each key give a value, a list of any, or a range:
    {"project": "spring", "rating": {"gte": 4}}. list_assets gives the keys and values."""
    recorded_from: str | None = None
    """Only videos recorded on or after this date, such as 2024-05-31."""
    recorded_before: str | None = None
    """Only videos recorded before this date."""
    min_duration: float | None = None
    """Only videos that last at least this many seconds."""
    max_duration: float | None = None
    """Only videos that last at most this many seconds."""

    def filters(self) -> Filters:
        given = self.model_dump(include=set(FilteredTool.model_fields), exclude_none=True)
        if self.within is not None:
            given["within"] = list(map(OnlyId, self.within))
        return cast(Filters, given)


def brief(record: object, *names: str) -> dict[str, Any]:
    """These fields of a record, except the empty ones: every word costs the assistant tokens."""
    values = {name: getattr(record, name) for name in names}
    return {
        name: value
        for name, value in values.items()
        if value is not False and value not in (None, "")
    }


def page(key: str, remaining: Sequence[Any], offset: int, limit: int) -> dict[str, Any]:
    """The first `limit` of what remains from `offset` on, and where to go on if there is more."""
    more = {"next_offset": offset + limit} if len(remaining) > limit else {}
    return {key: remaining[:limit], **more}
