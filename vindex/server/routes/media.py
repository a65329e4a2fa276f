"""Pictures and footage. Caches must revalidate all of them: an asset's file may be replaced."""

import mimetypes
import os
import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Annotated

import xxhash
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from vindex.errors import NotFoundError, VindexError
from vindex.server.auth.access import CallerAccess
from vindex.server.http import ranges
from vindex.server.http.responses import Json, client_has, returns, returns_file
from vindex.server.http.streaming import streamed
from vindex.storage import urls
from vindex.system import disk
from vindex.system.disk import File

router = APIRouter(prefix="/api", tags=["media"], default_response_class=Response)

_MOST_SECONDS = 120  # of one preview, or one list of frames

Version = Annotated[
    str | None,
    Query(description="From `/playback`. The request is refused if the file has changed since."),
]
Start = Annotated[float, Query(description="In seconds from the first frame.")]
End = Annotated[float, Query(description="In seconds. It is exclusive.")]


@dataclass(frozen=True)
class Playback:
    version: Annotated[str, Field(description="Changes whenever the file does.")]
    audio_tracks: Annotated[list[int], Field(description="How many channels each track has.")]


@router.get("/playback/{asset_id:path}", responses=returns(Playback))
def get_playback(access: CallerAccess, asset_id: str) -> Json:
    """What a player needs before it begins. 404 says why the footage cannot be played."""
    version = _version(_footage(access, asset_id))
    return Json(Playback(version, access.library.audio_tracks(asset_id)))


@router.get("/frames/{asset_id:path}", responses=returns(list[float]))
def get_frames(access: CallerAccess, asset_id: str, start: Start, end: End) -> Json:
    """When each frame appears, from the one on screen at `start` to the first after `end`."""
    _require_brief("A list of frames", start, end)
    return Json(access.library.frame_times(access.asset(asset_id).asset_id, start, end))


@router.get("/cuts/{asset_id:path}", responses=returns(tuple[float, float]))
def get_cuts(access: CallerAccess, asset_id: str, start: Start, end: End) -> Json:
    """Where an export puts the ends of a hit: on the exact frames of the nearest cuts."""
    return Json(access.library.on_cuts(access.asset(asset_id).asset_id, start, end))


@router.get("/pictures/{asset_id:path}", responses=returns_file("image/webp"))
def get_picture(access: CallerAccess, request: Request, asset_id: str, time: Start = 0) -> Response:
    """The stored picture of the shot at `time`. No footage is read."""
    picture = access.library.picture(access.asset(asset_id).asset_id, time)
    etag = f'"{xxhash.xxh3_64_hexdigest(picture)}"'
    return _unless_cached(request, etag, lambda: Response(picture, media_type="image/webp"))


@router.get("/thumbnails/{asset_id:path}", responses=returns_file("image/jpeg"))
def get_thumbnail(
    access: CallerAccess,
    request: Request,
    asset_id: str,
    time: Start = 0,
    size: Annotated[int, Query(le=1920, description="The longer side, in pixels.")] = 480,
) -> Response:
    """A JPEG of the frame that is on screen at `time`."""

    def picture() -> Response:
        return Response(access.library.thumbnail(asset_id, time, size), media_type="image/jpeg")

    return _unless_cached(request, _etag(_footage(access, asset_id)), picture)


@router.get("/media/{asset_id:path}", responses=returns_file("video/*"))
def get_media(
    access: CallerAccess, request: Request, asset_id: str, version: Version = None
) -> Response:
    """The indexed file, with range requests."""
    file = _footage(access, asset_id, version)
    kind = mimetypes.guess_type(f"/{_name(file.path)}")[0] or ""
    # A browser must never treat the file as a web page, whatever its extension.
    kind = kind if kind.startswith("video/") else "application/octet-stream"
    etag = _etag(file)
    return _unless_cached(request, etag, lambda: ranges.send(file, request, kind, etag))


@router.get("/previews/{asset_id:path}", responses=returns_file("video/mp4"))
async def get_preview(
    access: CallerAccess,
    request: Request,
    asset_id: str,
    start: Start,
    end: End,
    track: Annotated[
        int | None, Query(description="The audio track, from 1. Default: a mix.")
    ] = None,
    version: Version = None,
) -> Response:
    """Up to two minutes as fragmented H.264, sent as it is made, for what browsers cannot play."""
    _require_brief("A preview", start, end)

    def parts(unwanted: threading.Event) -> Generator[bytes, None, None]:
        _footage(access, asset_id, version)
        preview = access.library.preview(asset_id, start, end, track)
        with access.load.transcoding(unwanted):
            yield from preview

    response = await streamed(parts, "video/mp4", request.receive)
    response.headers["Cache-Control"] = "no-store"
    return response


def _require_brief(what: str, start: float, end: float) -> None:
    if end - start > _MOST_SECONDS:
        raise VindexError(f"{what} may last {_MOST_SECONDS} s, not {end - start:g}.")


def _footage(access: CallerAccess, asset_id: str, version: str | None = None) -> File:
    path = str(access.library.footage(access.asset(asset_id).asset_id))
    if not isinstance(file := disk.look(path), File):
        raise NotFoundError(f"The footage of {_name(path)} cannot be reached.")
    if version not in (None, _version(file)):
        raise NotFoundError(f"The footage of {_name(path)} has changed. Open it again.")
    return file


def _name(path: str) -> str:
    return os.path.basename(urls.as_path(path) if urls.is_url(path) else path)


def _version(file: File) -> str:
    return xxhash.xxh3_64_hexdigest(f"{file.stamp} {file.inode}".encode())


def _etag(file: File) -> str:
    return f'"{_version(file)}"'


def _unless_cached(request: Request, etag: str, make: Callable[[], Response]) -> Response:
    response = Response(status_code=304) if client_has(request, etag) else make()
    response.headers.update({"ETag": etag, "Cache-Control": "private, no-cache"})
    return response
