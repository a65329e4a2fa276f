"""Assets, and what the index knows of each. An id may hold slashes, so it always comes last."""

import io
from typing import Any, Literal

import numpy as np
import pydantic
from fastapi import APIRouter, Request, Response

from vindex.query.filters import OnlyId
from vindex.records import Asset, Event, Line, Shot
from vindex.server.auth.access import CallerAccess
from vindex.server.http.responses import Json, returns, returns_file
from vindex.server.http.strict import Strict
from vindex.server.jobs.requests import require_under_roots

router = APIRouter(prefix="/api", tags=["assets"])

_MERGE_PATCH = "application/merge-patch+json"


class Changes(Strict):
    """A field that is left out stays as it is."""

    metadata: dict[str, Any] | None = None
    path: str | None = pydantic.Field(None, description="Where its file has moved, under a root.")
    master: str | None = None
    timecode: str | None = None

    def as_merge_patch(self) -> dict[str, Any]:
        """The arguments for `Library.update`. In a merge patch, null clears a field."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        cleared = {"metadata": {}, "master": "", "timecode": ""}
        if self.metadata is not None:
            given["merge"] = given.pop("metadata")
        return {
            name: cleared.get(name) if value is None else value for name, value in given.items()
        }


@router.get("/assets/{asset_id:path}", responses=returns(Asset))
def get_asset(access: CallerAccess, asset_id: str) -> Json:
    return Json(access.asset(asset_id))


@router.patch(
    "/assets/{asset_id:path}",
    responses=returns(Asset),
    openapi_extra={
        "requestBody": {
            "content": {_MERGE_PATCH: {"schema": {"$ref": "#/components/schemas/Changes"}}}
        }
    },
)
def update_asset(access: CallerAccess, asset_id: str, changes: Changes, request: Request) -> Json:
    """As JSON, `metadata` replaces all of it. As a merge patch (RFC 7396), only the keys given."""
    asset = access.asset(asset_id)
    if changes.path is not None:
        require_under_roots(changes.path, access.roots)
    is_merge = request.headers.get("content-type", "").lower().startswith(_MERGE_PATCH)
    given = changes.as_merge_patch() if is_merge else vars(changes)
    return Json(access.library.update(asset.asset_id, **given))


@router.delete("/assets/{asset_id:path}", status_code=204)
def remove_asset(access: CallerAccess, asset_id: str) -> Response:
    """Forget an asset. Its footage is not touched."""
    access.library.remove(OnlyId(access.asset(asset_id).asset_id))
    return Response(status_code=204)


@router.get("/events/{asset_id:path}", responses=returns(list[Event]))
def get_events(access: CallerAccess, asset_id: str) -> Json:
    return Json(access.library.events(access.asset(asset_id).asset_id))


@router.get(
    "/features/{asset_id:path}",
    response_class=Response,
    responses=returns_file("application/octet-stream"),
)
def get_features(
    access: CallerAccess, asset_id: str, per: Literal["second", "event"] = "second"
) -> Response:
    """A .npy file with a unit vector for each second, as `vindex import` takes, or each event."""
    file = io.BytesIO()
    np.save(file, access.library.features(access.asset(asset_id).asset_id, per))
    return Response(file.getbuffer(), media_type="application/octet-stream")


@router.get("/shots/{asset_id:path}", responses=returns(list[Shot]))
def get_shots(access: CallerAccess, asset_id: str) -> Json:
    return Json(access.library.shots(access.asset(asset_id).asset_id))


@router.get("/transcripts/{asset_id:path}", responses=returns(list[Line]))
def get_transcript(access: CallerAccess, asset_id: str) -> Json:
    return Json(access.library.transcript(access.asset(asset_id).asset_id))


@router.get("/relevance/{asset_id:path}", responses=returns(list[tuple[float, float]]))
async def get_relevance(access: CallerAccess, asset_id: str, query: str) -> Json:
    """[time, evidence] for each second. Unrelated footage has about 0, and a clear match over 3."""
    curve = await access.load.search(
        lambda: access.library.relevance(access.asset(asset_id).asset_id, query)
    )
    return Json([(round(time, 2), round(evidence, 2)) for time, evidence in curve])
