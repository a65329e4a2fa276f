"""Pictures and footage, read from the file. A cache must ask before it uses any of them again."""

import mimetypes
import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import xxhash
from fastapi import APIRouter, Query, Request, Response
from starlette.responses import FileResponse

from vindex.errors import NotFoundError, VindexError
from vindex.server.auth.access import CallerAccess
from vindex.server.http.responses import Json, returns, returns_file
from vindex.server.http.streaming import streamed
from vindex.system import stamps

router = APIRouter(prefix="/api", tags=["media"], default_response_class=Response)

_MOST_SECONDS = 120  # of one preview, or one list of frames

Version = Annotated[
    str | None,
    Query(description="From `/playback`. It is refused once the file is no longer that version."),
]


@dataclass(frozen=True)
class Playback:
    version: str
    audio_tracks: list[int]  # the channels of each


@router.get("/playback/{asset_id:path}", responses=returns(Playback))
def get_playback(shared: CallerAccess, asset_id: str) -> Json:
    """What a player needs before it begins. 404 says why the footage cannot be played."""
    version = _version(_footage(shared, asset_id))
    return Json(Playback(version, shared.library.audio_tracks(asset_id)))


@router.get("/frames/{asset_id:path}", responses=returns(list[float]))
def get_frames(shared: CallerAccess, asset_id: str, start: float, end: float) -> Json:
    """When each frame appears, from the one on screen at `start` to the first after `end`."""
    _require_brief("A list of frames", start, end)
    return Json(shared.library.frame_times(shared.asset(asset_id).asset_id, start, end))


@router.get("/cuts/{asset_id:path}", responses=returns(tuple[float, float]))
def get_cuts(shared: CallerAccess, asset_id: str, start: float, end: float) -> Json:
    """Where an export puts the ends of a hit: on the very frames of the cuts beside them."""
    return Json(shared.library.on_cuts(shared.asset(asset_id).asset_id, start, end))


@router.get("/thumbnails/{asset_id:path}", responses=returns_file("image/jpeg"))
def get_thumbnail(
    shared: CallerAccess,
    request: Request,
    asset_id: str,
    time: float = 0,
    size: Annotated[int, Query(le=1920)] = 480,
) -> Response:
    def picture() -> Response:
        return Response(shared.library.thumbnail(asset_id, time, size), media_type="image/jpeg")

    return _unless_held(request, _footage(shared, asset_id), picture)


@router.get("/media/{asset_id:path}", responses=returns_file("video/*"))
def get_media(
    shared: CallerAccess, request: Request, asset_id: str, version: Version = None
) -> Response:
    """The indexed file, with range requests."""
    path = _footage(shared, asset_id, version)
    kind = mimetypes.guess_type(path)[0] or ""
    # Whatever the file is called, a browser must never take it for a page.
    kind = kind if kind.startswith("video/") else "application/octet-stream"
    return _unless_held(request, path, lambda: FileResponse(path, media_type=kind))


@router.get("/previews/{asset_id:path}", responses=returns_file("video/mp4"))
async def get_preview(
    shared: CallerAccess,
    request: Request,
    asset_id: str,
    start: float,
    end: float,
    track: Annotated[int | None, Query(description="From 1. By default all are mixed.")] = None,
    version: Version = None,
) -> Response:
    """Up to two minutes as fragmented H.264, sent as it is made, for what browsers cannot play."""
    _require_brief("A preview", start, end)

    def parts(unwanted: threading.Event) -> Generator[bytes, None, None]:
        _footage(shared, asset_id, version)
        preview = shared.library.preview(asset_id, start, end, track)
        with shared.load.transcoding(unwanted):
            yield from preview

    response = await streamed(parts, "video/mp4", request.receive)
    response.headers["Cache-Control"] = "no-store"
    return response


def _require_brief(what: str, start: float, end: float) -> None:
    if end - start > _MOST_SECONDS:
        raise VindexError(f"{what} may last {_MOST_SECONDS} s, not {end - start:g}.")


def _footage(shared: CallerAccess, asset_id: str, version: str | None = None) -> Path:
    path = shared.library.footage(shared.asset(asset_id).asset_id)
    if version not in (None, _version(path)):
        raise NotFoundError(f"The footage of {path.name} has changed. Open it again.")
    return path


def _version(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        raise NotFoundError(f"The footage of {path.name} cannot be reached.") from None
    identity = f"{stamps.stamp_of(str(path), status)} {status.st_ino}"
    return xxhash.xxh3_64_hexdigest(identity.encode())


def _unless_held(request: Request, path: Path, make: Callable[[], Response]) -> Response:
    tag = f'"{_version(path)}"'
    response = Response(status_code=304) if request.headers.get("if-none-match") == tag else make()
    response.headers.update({"ETag": tag, "Cache-Control": "private, no-cache"})
    return response
