"""The tools that list assets and read what is said in them."""

import json
import math
from typing import Any

from pydantic import Field

from vindex.mcp.caller import Caller
from vindex.mcp.tool import Answer, FilteredTool, Tool, brief, page
from vindex.records import Asset, Facets, SortOrder, State

# An assistant's context is small, so no answer may grow with the library.
_MOST_ASSETS, _MOST_LINES = 100, 500
_COMMONEST = 12  # folders, metadata keys, and values of a key
_METADATA_CHARACTERS = 500


class ListAssets(FilteredTool):
    """List the videos, with their ids, paths, durations in seconds, dates and metadata.

    The first page also has a `summary` of all that the filters allow: totals, the fullest folders,
    and the commonest metadata. Use those as `folder` and `where` in any tool.
    """

    tool_name = "list_assets"

    name: str | None = None
    """Only the assets with this text in their path or id."""
    state: State | None = None
    """Only the assets in this state."""
    order: SortOrder = "path"
    """By path, or by the date of recording."""
    limit: int = Field(20, ge=0, le=_MOST_ASSETS)
    """The most assets to list."""
    offset: int = 0
    """How many assets to skip. An answer has `next_offset` if there are more."""

    def answer(self, caller: Caller) -> Answer:
        library, filters = caller.library, self.filters()
        assets = library.assets(
            self.state, self.offset, self.limit + 1, name=self.name, order=self.order, **filters
        )
        facts = page("assets", list(map(_described, assets)), self.offset, self.limit)
        if not self.offset:
            facts["summary"] = _summary(library.facets(self.state, name=self.name, **filters))
        return Answer(facts)


class ReadTranscript(Tool):
    """Read what is said in a video, or in a part of it. Each line is [start, end, text].

    To find words across all videos, use search with `said`.
    """

    tool_name = "read_transcript"

    asset_id: str
    """From a hit, or from list_assets."""
    start: float = 0
    """Only the lines that end after this second."""
    end: float | None = None
    """Only the lines that start before this second."""
    limit: int = Field(200, ge=1, le=_MOST_LINES)
    """The most lines to return."""
    offset: int = Field(0, ge=0)
    """How many lines to skip. An answer has `next_offset` if there are more."""

    def answer(self, caller: Caller) -> Answer:
        transcript = caller.library.transcript(caller.asset(self.asset_id).asset_id)
        if not transcript:
            note = "No transcript is indexed for this video. That does not mean that it is silent."
            return Answer({"lines": [], "note": note})
        end = math.inf if self.end is None else self.end
        lines = [
            (line.start, line.end, line.text)
            for line in transcript
            if line.end > self.start and line.start < end
        ]
        return Answer(page("lines", lines[self.offset :], self.offset, self.limit))


def _described(asset: Asset) -> dict[str, Any]:
    facts = brief(asset, "asset_id", "path", "state", "reason", "duration", "recorded_local")
    if len(text := json.dumps(asset.metadata, ensure_ascii=False)) > _METADATA_CHARACTERS:
        facts["metadata_begins"] = text[:_METADATA_CHARACTERS]
    elif asset.metadata:
        facts["metadata"] = asset.metadata
    return facts


def _summary(facets: Facets) -> dict[str, Any]:
    fullest = sorted(facets.folders, key=lambda folder: -folder.assets)[:_COMMONEST]
    return brief(facets, "assets", "seconds", "with_speech", "with_text") | {
        "folders": {folder.path: folder.assets for folder in fullest},
        "metadata": {
            key.name: [count.value for count in key.values[:_COMMONEST]]
            for key in facets.metadata[:_COMMONEST]
        },
    }
