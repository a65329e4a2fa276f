"""Timelines, tables and clips to download."""

import contextlib
import json
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Literal

import pydantic
from fastapi import APIRouter, Response
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from vindex.errors import VindexError
from vindex.records import Collection, Moment, Problem
from vindex.server.auth.access import Access, CallerAccess
from vindex.server.http.responses import returns_file
from vindex.server.http.strict import Strict
from vindex.server.routes.search import Span
from vindex.system import limits

router = APIRouter(prefix="/api", tags=["media"], default_response_class=Response)

_CLIP_SECONDS = 3600  # in one export
_WARNING_BYTES = 3000  # A proxy may allow only 4 KB of headers.


class Select(Span):
    score: float = 0
    said: str | None = None
    exact: bool = pydantic.Field(
        True, description="Move its ends onto cuts. Turn it off for points set by hand."
    )

    def span(self, shared: Access) -> Moment | tuple[str, float, float]:
        asset_id, start, end = self.checked(shared)
        moment = Moment(asset_id, None, start, end, self.score, said=self.said)
        return moment if self.exact else (asset_id, start, end)


class Export(Strict):
    moments: list[Select] | None = pydantic.Field(None, max_length=limits.HITS)
    collection: int | None = pydantic.Field(None, description="Its id, in place of `moments`.")
    format: Literal["edl", "xml", "fcpxml", "otio", "csv", "clips"]
    handles: float = 0
    map_path: dict[str, str] = pydantic.Field(default_factory=dict)
    editor: Literal["premiere", "resolve", "final-cut"] | None = None


@router.post("/exports", responses=returns_file("application/octet-stream"))
def export(shared: CallerAccess, order: Export) -> FileResponse:
    """A timeline, a table, or clips in a zip file. `Vindex-Warnings` is a JSON list of text."""
    spans, lengths = _chosen(shared, order)
    is_clips = order.format == "clips"
    seconds = sum(length + 2 * order.handles for length in lengths)
    if is_clips and seconds > _CLIP_SECONDS:
        raise VindexError(f"The clips of one export may last {_CLIP_SECONDS // 60} minutes in all.")
    folder = Path(tempfile.mkdtemp(dir=shared.scratch))
    target = folder / f"selects.{'zip' if is_clips else order.format}"
    try:
        with shared.load.transcoding() if is_clips else contextlib.nullcontext():
            files = shared.library.export(
                spans,
                folder if is_clips else target,
                handles=order.handles,
                map_path=order.map_path,
                editor=order.editor,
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
        headers={"Vindex-Warnings": _header(files.warnings, target)},
        background=BackgroundTask(shutil.rmtree, folder),
    )


def _chosen(
    shared: Access, order: Export
) -> tuple[Collection | list[Moment | tuple[str, float, float]], list[float]]:
    """What to export, and the seconds of each part."""
    if order.collection is not None and order.moments is None:
        found = shared.library.collections.get(order.collection)
        return found, [one.end - one.start for one in found.selects if not one.problem]
    if order.moments is not None and order.collection is None:
        spans = [one.span(shared) for one in order.moments]
        return spans, [one.end - one.start for one in order.moments]
    raise HTTPException(422, "Give either moments or a collection.")


def _header(warnings: list[Problem], target: Path) -> str:
    """As many as fit. The target's own folder is no business of the client's."""
    shown: list[str] = []
    for one in warnings:
        line = f"{target.name if one.path == str(target) else one.path}: {one.reason}"
        if len(json.dumps([*shown, line])) > _WARNING_BYTES:
            return json.dumps([*shown, f"and {len(warnings) - len(shown)} more"])
        shown.append(line)
    return json.dumps(shown)
