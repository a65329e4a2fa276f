"""The tools that find moments, and show them so that an assistant can check them."""

import itertools
from functools import partial
from typing import Any

from pydantic import Field

from vindex.errors import NotFoundError, UnreadableError, VindexError
from vindex.mcp.caller import Caller
from vindex.mcp.moments import Span, described
from vindex.mcp.tool import Answer, FilteredTool, Tool, brief
from vindex.records import Moment
from vindex.system import arguments

# Assistants scale a picture down to about 1,500 pixels, so a sheet with more would be illegible.
_SHEET_PICTURES = 24
_FRAME_PIXELS = 1024

_ONLY_GUESSES = (
    "Nothing matched. These guesses are only the nearest misses, and are probably wrong. "
    "Do not report one as a match unless its pictures show what was asked for."
)
_STORED_PICTURES = (
    "The file cannot be read now. These are the pictures that the index keeps of its shots, and "
    "not the frames at these times."
)
_NOTHING = "Nothing matched. Try other words or fewer filters, or call topics to see what is here."


class Search(FilteredTool):
    """Find moments in the videos by what is seen, said or written on screen.

    Returns `hits`, best first, and a contact sheet with the best frame of each, numbered like the
    hits. Check the sheet before you report a hit: one with a score near 0.5 is often wrong. If
    nothing matches, `hits` is empty, and `guesses` may hold the nearest misses. `read_as` says how
    the query was understood.
    """

    tool_name = "search"
    is_search = True

    query: str | None = None
    """What is seen, as a short caption: "a dog runs on a beach". It may be "A and then B" or
    "A without B". Alone, it also matches speech, on-screen text and file names."""
    said: str | None = None
    """Words that are spoken."""
    shown: str | None = None
    """Words that are on screen."""
    with_: list[str] | None = Field(None, alias="with")
    """Other things that must be seen as well."""
    without: list[str] | None = None
    """Things that must not be seen."""
    then: list[str] | None = None
    """Things that follow the query, one after another."""
    like: list[Span] | None = None
    """Find more that look like these moments."""
    distinct: bool = False
    """Keep only one of each group of hits that look alike."""
    k: int = Field(6, ge=1, le=_SHEET_PICTURES)
    """The most hits to return."""
    offset: int = 0
    """How many hits to skip, for the next page."""
    sheet: bool = True
    """Set this to false if you cannot see pictures."""

    def answer(self, caller: Caller) -> Answer:
        if not (self.query or self.said or self.shown or self.like or self.with_):
            raise VindexError("Give at least one of query, said, shown and like.")
        hits = caller.library.search(
            self.query,
            self.k,
            said=self.said,
            shown=self.shown,
            offset=self.offset,
            distinct=self.distinct,
            with_=self.with_,
            without=self.without,
            then=self.then,
            like=[span.checked(caller) for span in self.like or ()],
            **self.filters(),
        )
        first = self.offset + 1
        facts: dict[str, Any] = {
            "hits": [{"number": number} | _hit(hit) for number, hit in enumerate(hits, first)]
        }
        if hits.guesses:
            facts |= {"note": _ONLY_GUESSES, "guesses": list(map(_hit, hits.guesses))}
        elif not hits:
            facts["note"] = "There are no more hits." if self.offset else _NOTHING
        facts["read_as"] = hits.read_as
        if self.sheet and (hits or hits.guesses):
            return Answer(facts, partial(caller.library.contact_sheet, hits, first=first))
        return Answer(facts)


class Look(Tool):
    """See frames of a video: to check a hit, to follow an action, or to choose where to cut.

    With `end`, returns a contact sheet of frames at even steps, each with its time underneath.
    Without it, returns the one frame at `start`, large enough to see details.
    """

    tool_name = "look"

    asset_id: str
    """From a hit, or from list_assets."""
    start: float
    """In seconds from the video's first frame."""
    end: float | None = None
    """In seconds."""
    frames: int = Field(6, ge=1, le=_SHEET_PICTURES)
    """How many frames to show from `start` to `end`."""

    def answer(self, caller: Caller) -> Answer:
        library, asset = caller.library, caller.asset(self.asset_id)
        facts = brief(asset, "asset_id", "duration")
        if self.end is None:
            draw = partial(library.thumbnail, asset.asset_id, self.start, _FRAME_PIXELS)
            return Answer(facts | {"times": [self.start]}, draw)
        start, end = arguments.span(self.start, self.end, asset.duration or 0)
        edges = [start + (end - start) * number / self.frames for number in range(self.frames + 1)]
        # As separate moments they fill a grid. The frames of one moment would make one long row.
        parts = [(asset.asset_id, *part) for part in itertools.pairwise(edges)]
        facts["times"] = [round((first + last) / 2, 2) for _, first, last in parts]
        try:
            library.thumbnail(asset.asset_id, start, size=16)
        except (NotFoundError, UnreadableError):
            facts["note"] = _STORED_PICTURES
        return Answer(facts, partial(library.contact_sheet, parts))


class Topics(FilteredTool):
    """Learn what the footage shows, and how much there is of each thing. A good first call.

    Returns topics, longest first, and a contact sheet with an example of each. Labels come from a
    fixed list, so trust the picture where they disagree. Search for a label to find its footage.
    """

    tool_name = "topics"
    is_search = True

    k: int = Field(18, ge=1, le=_SHEET_PICTURES)
    """The most topics to return."""
    offset: int = 0
    """How many topics to skip, for the next page."""
    sheet: bool = True
    """Set this to false if you cannot see pictures."""

    def answer(self, caller: Caller) -> Answer:
        topics = caller.library.topics(self.k, offset=self.offset, examples=1, **self.filters())
        first = self.offset + 1
        listed = [
            {"number": number}
            | brief(topic, "label", "seconds", "assets")
            | {"examples": list(map(described, topic.examples))}
            for number, topic in enumerate(topics, first)
        ]
        draw = partial(caller.library.contact_sheet, topics, first=first)
        return Answer({"topics": listed}, draw if self.sheet and topics else None)


def _hit(moment: Moment) -> dict[str, Any]:
    return described(moment, "peak", "score", "matched", "words")
