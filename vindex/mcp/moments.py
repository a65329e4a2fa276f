"""Moments as an assistant is told of them, and as it hands them back."""

from typing import Any

from vindex.export import paths
from vindex.mcp.caller import Caller
from vindex.mcp.tool import Arguments, brief
from vindex.records import Matched, Moment, Select


def described(moment: Moment | Select, *details: str) -> dict[str, Any]:
    file = {"file": paths.pure(moment.path).name} if moment.path else {}
    return file | brief(moment, "asset_id", "start", "end", *details, "offline")


class Span(Arguments, extra="ignore"):
    """A stretch of a video. A hit will do as it is."""

    asset_id: str
    start: float
    """In seconds from the video's first frame."""
    end: float
    """In seconds. It is exclusive."""

    def checked(self, caller: Caller) -> tuple[str, float, float]:
        return caller.asset(self.asset_id).asset_id, self.start, self.end


class ChosenMoment(Span):
    """Copy a hit whole, and an export moves its ends onto the cuts beside them. For times that
    you chose yourself, give only asset_id, start and end, and they stay as they are."""

    note: str | None = None
    """Why it was chosen. Editors see this in the timeline."""
    matched: Matched | None = None
    """From the hit."""
    peak: float | None = None
    """From the hit."""
    score: float | None = None
    """From the hit."""
    words: str | None = None
    """From the hit."""

    def as_select(self) -> dict[str, Any]:
        said = self.words if self.matched == "speech" else None
        return vars(self) | {"exact": self.matched is not None, "said": said}
