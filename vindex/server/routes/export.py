"""Timelines, tables and video to download."""

import contextlib
import json
import shutil
import tempfile
import zipfile
from pathlib import Path

from fastapi import APIRouter, Response
from pydantic import Field
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from vindex.export.formats.table import DESCRIPTIONS, FORMATS, Editor, FormatName
from vindex.export.keeping import Keepable
from vindex.export.lengths import refuse_long_video
from vindex.records import Collection, Moment, Problem
from vindex.server.auth.access import Access, CallerAccess
from vindex.server.http.responses import returns_file
from vindex.server.http.strict import Strict
from vindex.server.routes.collections import GivenMoment, NewSelect
from vindex.system import limits

router = APIRouter(prefix="/api", tags=["media"], default_response_class=Response)

_WARNING_BYTES = 3000  # A proxy may allow only 4 KB of headers.


class ExportRequest(Strict):
    """Give one of `moments`, `collection` and `selects`."""

    moments: list[GivenMoment] | None = Field(
        None, max_length=limits.HITS, description="Search results, or spans of assets."
    )
    collection: int | None = Field(None, description="A collection's id.")
    selects: list[NewSelect] | None = Field(
        None,
        max_length=limits.SELECTS,
        description="Selects that the client keeps itself. They are checked as a collection's are.",
    )
    format: FormatName = Field(description=f"{DESCRIPTIONS} Clips come in a zip file.")
    title: str | None = Field(None, description="The timeline's name.")
    handles: float = Field(0, description="Seconds to add at both ends of each moment.")
    clip_seconds: float | None = Field(None, description="Keep at most this much of each moment.")
    total_seconds: float | None = Field(None, description="Stop at this running time.")
    map_path: dict[str, str] = Field(
        default_factory=dict, description="Replaces the start of each path: old to new."
    )
    editor: Editor | None = Field(
        None, description="The program that will import an `xml` or `fcpxml` timeline."
    )


@router.post("/exports", responses=returns_file("application/octet-stream"))
def export(access: CallerAccess, request: ExportRequest) -> FileResponse:
    """Answers with the file. The header `Vindex-Warnings` is a JSON list of text."""
    moments, lengths = _moments_and_lengths(access, request)
    is_clips = request.format == "clips"
    if is_video := FORMATS[request.format].is_video:
        refuse_long_video(lengths, request.handles, request.clip_seconds, request.total_seconds)
    folder = Path(tempfile.mkdtemp(dir=access.scratch))
    target = folder / f"selects.{'zip' if is_clips else request.format}"
    try:
        with access.load.transcoding() if is_video else contextlib.nullcontext():
            files = access.library.export(
                moments,
                folder if is_clips else target,
                handles=request.handles,
                clip_seconds=request.clip_seconds,
                total_seconds=request.total_seconds,
                map_path=request.map_path,
                editor=request.editor,
                title=request.title,
            )
        if is_clips:
            with zipfile.ZipFile(target, "w") as archive:
                for file in files:
                    archive.write(file, file.name)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return FileResponse(
        target,
        filename=target.name,
        media_type="application/octet-stream",
        headers={"Vindex-Warnings": _warnings_header(files.warnings, target)},
        background=BackgroundTask(shutil.rmtree, folder),
    )


def _moments_and_lengths(
    access: Access, request: ExportRequest
) -> tuple[Collection | list[Keepable], list[float]]:
    """What to export, and the seconds that each part of it lasts."""
    match request.moments, request.collection, request.selects:
        case list(moments), None, None:
            lengths = [moment.end - moment.start for moment in moments]
            return [_as_span(access, moment) for moment in moments], lengths
        case None, int(collection_id), None:
            collection = access.library.collections.get(collection_id)
            usable = [select for select in collection.selects if not select.problem]
            return collection, [select.end - select.start for select in usable]
        case None, None, list(selects):
            return list(map(vars, selects)), [select.end - select.start for select in selects]
    raise HTTPException(422, "Give either moments or a collection, or else selects.")


def _as_span(access: Access, given: GivenMoment) -> Moment | tuple[str, float, float]:
    asset_id, start, end = access.asset(given.asset_id).asset_id, given.start, given.end
    if not given.exact:
        return asset_id, start, end
    details = given.model_dump(include={"said", "peak", "digest"})
    return Moment(asset_id, None, start, end, given.score or 0, **details)


def _warnings_header(warnings: list[Problem], target: Path) -> str:
    """As many warnings as fit. They never show the server's temporary folder."""
    lines: list[str] = []
    for warning in warnings:
        line = f"{target.name if warning.path == str(target) else warning.path}: {warning.reason}"
        if len(json.dumps([*lines, line])) > _WARNING_BYTES:
            return json.dumps([*lines, f"and {len(warnings) - len(lines)} more"])
        lines.append(line)
    return json.dumps(lines)
