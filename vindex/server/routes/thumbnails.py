"""The small pictures that the index keeps."""

import xxhash
from fastapi import APIRouter, Request, Response

from vindex.server.auth.access import CallerAccess
from vindex.server.http.responses import client_has, returns_file
from vindex.server.routes.media import Start

router = APIRouter(prefix="/api", tags=["media"], default_response_class=Response)


@router.get("/pictures/{asset_id:path}", responses=returns_file("image/webp"))
def get_picture(access: CallerAccess, request: Request, asset_id: str, time: Start = 0) -> Response:
    """The stored picture of the shot at `time`. No footage is read."""
    picture = access.library.picture(access.asset(asset_id).asset_id, time)
    # Caches must revalidate it, because the asset's file may be replaced.
    headers = {
        "ETag": f'"{xxhash.xxh3_64_hexdigest(picture)}"',
        "Cache-Control": "private, no-cache",
    }
    if client_has(request, headers["ETag"]):
        return Response(status_code=304, headers=headers)
    return Response(picture, media_type="image/webp", headers=headers)
