"""Every format that an export can have. Python, HTTP and MCP all offer what this table holds."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from vindex.errors import VindexError
from vindex.export.formats import csv, edl, fcpxml, otio, xmeml
from vindex.export.timeline.model import Clip

Editor = Literal["premiere", "resolve", "final-cut"]


@dataclass(frozen=True)
class Format:
    description: str
    # Gives the file's text, from the clips, a title and whether it is for DaVinci Resolve. A format
    # without it is video.
    render: Callable[[Sequence[Clip], str, bool], str] | None = None
    needs_footage: bool = True  # Otherwise it can also list assets that were imported as features.
    made_for: Editor | None = None  # the editor whose own format it is
    # Says why DaVinci Resolve needs these clips written differently, if it does.
    differs_in_resolve: Callable[[Sequence[Clip]], str | None] = lambda clips: None

    @property
    def is_video(self) -> bool:
        return self.render is None


REEL = Format("one video of all the moments")
CLIPS = Format("a video for each moment")
FORMATS = {  # A name is also the file's extension, except that clips go into a folder.
    "xml": Format(
        "a timeline for Premiere Pro or DaVinci Resolve",
        xmeml.render,
        made_for="premiere",
        differs_in_resolve=xmeml.differs_in_resolve,
    ),
    "fcpxml": Format(
        "a timeline for Final Cut Pro or DaVinci Resolve",
        fcpxml.render,
        made_for="final-cut",
        differs_in_resolve=fcpxml.differs_in_resolve,
    ),
    "edl": Format("a CMX 3600 timeline", lambda clips, title, _: edl.render(clips, title)),
    "otio": Format("an OpenTimelineIO timeline", lambda clips, title, _: otio.render(clips, title)),
    "csv": Format("a table", lambda clips, *_: csv.render(clips), needs_footage=False),
    "mp4": REEL,
    "clips": CLIPS,
}
DESCRIPTIONS = " ".join(f"`{name}` is {entry.description}." for name, entry in FORMATS.items())
if TYPE_CHECKING:  # A type checker cannot read the names from the table, but pydantic can.
    FormatName = str
else:
    FormatName = Literal[*FORMATS]

_BY_SUFFIX = {f".{name}": entry for name, entry in FORMATS.items() if entry is not CLIPS}


def format_of(target: Path) -> Format:
    """A folder gets clips, and so does a new name that has no extension."""
    if os.path.isdir(target) or not (target.suffix or os.path.exists(target)):
        return CLIPS
    if found := _BY_SUFFIX.get(target.suffix.lower()):
        return found
    raise VindexError(f"Cannot export to {target.name}. Use {', '.join(_BY_SUFFIX)}, or a folder.")


def check_editor(target: Path, editor: str | None) -> None:
    """Premiere Pro and Final Cut Pro do not import each other's format. Resolve imports both."""
    if editor is not None and editor not in get_args(Editor):
        raise VindexError(
            f"There is no editor {editor!r}. There are: {', '.join(get_args(Editor))}."
        )
    own = next((suffix for suffix, entry in _BY_SUFFIX.items() if entry.made_for == editor), None)
    if editor and own and format_of(target).made_for not in (None, editor):
        raise VindexError(f"{editor} does not import {target.suffix.lower()}. Export {own} for it.")
