"""The small pictures that the index keeps."""

import xxhash
from fastapi import APIRouter, Request, Response

from vindex.server.auth.access import CallerAccess
from vindex.server.http.responses import returns_file

router = APIRouter(prefix="/api", tags=["media"], default_response_class=Response)


@router.get("/pictures/{asset_id:path}", responses=returns_file("image/webp"))
def get_picture(shared: CallerAccess, request: Request, asset_id: str, time: float = 0) -> Response:
    """The stored picture that stands for this time. No footage is read."""
    picture = shared.library.picture(shared.asset(asset_id).asset_id, time)
    # The browser asks each time, since the asset may have become other footage.
    headers = {
        "ETag": f'"{xxhash.xxh3_64_hexdigest(picture)}"',
        "Cache-Control": "private, no-cache",
    }
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(picture, media_type="image/webp", headers=headers)
