"""Assets, and what the index knows of each. An id may hold slashes, so it always comes last."""

from typing import Annotated, Any

import pydantic
from fastapi import APIRouter, Query, Response

from vindex.errors import NotFoundError
from vindex.records import Asset, Event, Line, State
from vindex.server.responses import Json, returns
from vindex.server.service import Shared

router = APIRouter(tags=["assets"])


class Changes(pydantic.BaseModel, extra="forbid"):
    """What is left out stays as it is."""

    metadata: dict[str, Any] | None = None
    master: str | None = None
    timecode: str | None = None


@router.get("/assets", responses=returns(list[Asset]))
def list_assets(
    shared: Shared,
    state: State | None = None,
    folder: str | None = None,
    offset: int = 0,
    limit: Annotated[int, Query(le=10_000)] = 100,
) -> Json:
    """In order of path."""
    try:
        return Json(shared.library.assets(state, offset, limit, folder=folder))
    except NotFoundError:  # There is no index yet.
        return Json([])


@router.get("/assets/{asset_id:path}", responses=returns(Asset))
def get_asset(shared: Shared, asset_id: str) -> Json:
    return Json(shared.asset(asset_id))


@router.patch("/assets/{asset_id:path}", responses=returns(Asset))
def update_asset(shared: Shared, asset_id: str, changes: Changes) -> Json:
    return Json(shared.editor.update(shared.asset(asset_id).asset_id, **vars(changes)))


@router.delete("/assets/{asset_id:path}", status_code=204)
def remove_asset(shared: Shared, asset_id: str) -> Response:
    """Forget an asset. Its footage is not touched."""
    shared.editor.remove(shared.asset(asset_id).asset_id)
    return Response(status_code=204)


@router.get("/events/{asset_id:path}", responses=returns(list[Event]))
def get_events(shared: Shared, asset_id: str) -> Json:
    return Json(shared.library.events(shared.asset(asset_id).asset_id))


@router.get("/transcripts/{asset_id:path}", responses=returns(list[Line]))
def get_transcript(shared: Shared, asset_id: str) -> Json:
    return Json(shared.library.transcript(shared.asset(asset_id).asset_id))


@router.get("/relevance/{asset_id:path}", responses=returns(list[tuple[float, float]]))
def get_relevance(shared: Shared, asset_id: str, query: str) -> Json:
    """[time, evidence] for each second. Unrelated footage has about 0, and a clear match over 3."""
    curve = shared.library.relevance(shared.asset(asset_id).asset_id, query)
    return Json([(round(time, 2), round(evidence, 2)) for time, evidence in curve])
