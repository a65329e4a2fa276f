"""Pictures and footage."""

import mimetypes
from collections.abc import Generator
from typing import Annotated

from fastapi import APIRouter, Query, Response
from starlette.responses import FileResponse

from vindex.errors import VindexError
from vindex.server.access import Shared
from vindex.server.responses import returns_file
from vindex.server.streaming import streamed

router = APIRouter(prefix="/api", tags=["media"], default_response_class=Response)

_PREVIEW_SECONDS = 120


@router.get("/thumbnails/{asset_id:path}", responses=returns_file("image/jpeg"))
def get_thumbnail(
    shared: Shared, asset_id: str, time: float = 0, size: Annotated[int, Query(le=1920)] = 480
) -> Response:
    picture = shared.library.thumbnail(shared.asset(asset_id).asset_id, time, size)
    return Response(
        picture, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=600"}
    )


@router.get("/media/{asset_id:path}", responses=returns_file("video/*"))
def get_media(shared: Shared, asset_id: str) -> FileResponse:
    """The indexed file, with range requests."""
    path = shared.library.footage(shared.asset(asset_id).asset_id)
    kind = mimetypes.guess_type(path)[0] or ""
    # Whatever the file is called, a browser must never take it for a page.
    return FileResponse(
        path, media_type=kind if kind.startswith("video/") else "application/octet-stream"
    )


@router.get("/previews/{asset_id:path}", responses=returns_file("video/mp4"))
async def get_preview(shared: Shared, asset_id: str, start: float, end: float) -> Response:
    """Up to two minutes as fragmented H.264, sent as it is made, for what browsers cannot play."""
    if end - start > _PREVIEW_SECONDS:
        raise VindexError(f"A preview may last {_PREVIEW_SECONDS} s, not {end - start:g}.")

    def parts() -> Generator[bytes, None, None]:
        preview = shared.library.preview(shared.asset(asset_id).asset_id, start, end)
        with shared.load.transcoding():
            yield from preview

    return await streamed(parts(), "video/mp4")
