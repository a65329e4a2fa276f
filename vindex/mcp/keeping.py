"""The tools that keep moments and export them. They add, and never change or replace anything."""

import contextlib
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from vindex.errors import TakenError, VindexError
from vindex.export.formats.table import DESCRIPTIONS, FORMATS, Editor, FormatName
from vindex.export.lengths import refuse_long_video
from vindex.mcp.caller import Caller
from vindex.mcp.moments import ChosenMoment, described
from vindex.mcp.tool import Answer, Tool, brief, page
from vindex.records import Select
from vindex.system import limits

_PAGE = 100
# Without separators, drives and dots, a name cannot lead out of a folder on any system.
_FILE_NAME = re.compile(r'(?! )[^<>:"/\\|?*.\x00-\x1f\ud800-\udfff]{1,60}(?<! )')


class _UnrestrictedTool(Tool):
    @classmethod
    def is_offered_to(cls, caller: Caller) -> bool:
        return not caller.is_restricted


class ReadCollections(_UnrestrictedTool):
    """List the collections or, with `name`, the moments in one.

    A collection is a named list of moments that people and assistants have kept.
    """

    tool_name = "read_collections"

    name: str | None = None
    """The collection to read."""
    offset: int = Field(0, ge=0)
    """How many to skip. An answer has `next_offset` if there are more."""

    def answer(self, caller: Caller) -> Answer:
        collections = caller.library.collections
        if self.name is None:
            summaries = [brief(summary, "name", "note", "count") for summary in collections.all()]
            return Answer(page("collections", summaries[self.offset :], self.offset, _PAGE))
        selects = collections.get(self.name).selects[self.offset :]
        return Answer(page("moments", list(map(_described, selects)), self.offset, _PAGE))


class KeepMoments(_UnrestrictedTool):
    """Add moments to the end of a collection, which is made if it is new.

    The user sees collections on vindex's web page, and can trim, reorder and export them there.
    You cannot take a moment out again, so keep only those that you have checked.
    """

    tool_name = "keep_moments"
    is_read_only = False

    collection: str
    """The collection's name."""
    moments: list[ChosenMoment] = Field(min_length=1, max_length=limits.SELECTS)
    """In their order."""

    def answer(self, caller: Caller) -> Answer:
        collections, selects = caller.library.collections, _checked(caller, self.moments)
        with contextlib.suppress(TakenError):
            collections.create(self.collection)
        kept = collections.add(self.collection, selects)
        return Answer({"collection": kept.name, "added": len(selects), "count": kept.count})


class Export(_UnrestrictedTool):
    """Write moments, or a collection, as a timeline for an editing program or as video.

    Returns the paths of the new files, which are in a folder that the user has chosen, and
    `warnings` that you should pass on. No file is ever replaced.
    """

    tool_name = "export"
    is_read_only = False

    name: str
    """The file's name, without a folder or an extension. It is also the timeline's title."""
    format: FormatName = Field(description=DESCRIPTIONS)
    moments: list[ChosenMoment] = Field([], max_length=limits.SELECTS)
    """In their order. Give either these or a collection."""
    collection: str | None = None
    """A collection's name."""
    editor: Editor | None = None
    """The program that will import an xml or fcpxml timeline. For DaVinci Resolve, say so."""
    handles: float = 0
    """Seconds to add at both ends of each moment."""
    clip_seconds: float | None = None
    """Keep at most this much of each moment, around its peak."""
    total_seconds: float | None = None
    """Stop at this running time."""

    @classmethod
    def is_offered_to(cls, caller: Caller) -> bool:
        return super().is_offered_to(caller) and caller.export_folder is not None

    def answer(self, caller: Caller) -> Answer:
        assert caller.export_folder
        if not _FILE_NAME.fullmatch(self.name):
            raise VindexError(
                "name may have 1 to 60 characters, without a folder, an extension, a space at "
                'either end, or any of . < > : " / \\ | ? *'
            )
        if (self.collection is None) == (not self.moments):
            raise VindexError("Give either moments or a collection.")
        kept = None if self.collection is None else caller.library.collections.get(self.collection)
        spans = [select for select in kept.selects if not select.problem] if kept else self.moments
        if is_video := FORMATS[self.format].is_video:
            durations = (span.end - span.start for span in spans)
            refuse_long_video(durations, self.handles, self.clip_seconds, self.total_seconds)
        chosen = kept or _checked(caller, self.moments)
        options = self.model_dump(include={"editor", "handles", "clip_seconds", "total_seconds"})
        file_name = self.name if self.format == "clips" else f"{self.name}.{self.format}"
        target = caller.export_folder / file_name
        with _reserving(target), caller.decoding() if is_video else contextlib.nullcontext():
            files = caller.library.export(chosen, target, title=self.name, **options)
        warnings = [f"{warning.path}: {warning.reason}" for warning in files.warnings]
        paths = list(map(str, files))
        return Answer({"files": paths, "moments": files.moments, "warnings": warnings})


def _described(select: Select) -> dict[str, Any]:
    if select.problem:  # Its times are left out, so that they are never applied to other footage.
        return brief(select, "path", "note", "problem")
    return described(select, "note", "said")


@contextlib.contextmanager
def _reserving(target: Path) -> Iterator[None]:
    """Creates the file or folder at once, so that of two exports to one name only one runs."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        create = target.touch if target.suffix else target.mkdir
        create(exist_ok=False)
    except FileExistsError as error:
        raise VindexError(f"{error.filename} exists already. Choose another name.") from None
    except OSError as error:
        raise VindexError(f"Cannot write {target}: {error.strerror}.") from None
    try:
        yield
    except BaseException:
        if target.suffix:
            target.unlink(missing_ok=True)
        else:
            shutil.rmtree(target, ignore_errors=True)
        raise


def _checked(caller: Caller, moments: Sequence[ChosenMoment]) -> list[dict[str, Any]]:
    """Raises if a moment is wrong, before a collection or a file is made."""
    for asset_id in dict.fromkeys(moment.asset_id for moment in moments):
        caller.asset(asset_id)  # The check below would take an unknown asset for a removed one.
    selects = [moment.as_select() for moment in moments]
    caller.library.check_selects(selects)
    return selects
