"""Assets, and what the index knows of each. An id may hold slashes, so it always comes last."""

import io
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Request, Response

from vindex.query.filters import OnlyId
from vindex.records import Asset, Event, Line, Shot
from vindex.server.auth.access import CallerAccess
from vindex.server.http.responses import Json, returns, returns_file
from vindex.server.http.strict import Strict
from vindex.server.jobs.requests import require_under_roots

router = APIRouter(prefix="/api", tags=["assets"])

_MERGE_PATCH = "application/merge-patch+json"
# It is a parameter too, because a generated client cannot choose a body's content type.
_MERGE = (
    "Read the body as a merge patch (RFC 7396): only the given keys of `metadata` change, and null "
    f"clears. The content type {_MERGE_PATCH} does the same."
)


class Changes(Strict):
    """A field that is left out stays as it is."""

    metadata: dict[str, Any] | None = None
    """Any JSON about the asset. The filter `where` tests it."""
    path: str | None = None
    """Where its file has moved, under a root."""
    master: str | None = None
    """The original that hits and timelines name, if a proxy was indexed. "" clears it."""
    timecode: str | None = None
    """The source timecode of the first frame, in place of the file's own. "" clears it."""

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
    """One asset, with its state and metadata."""
    return Json(access.asset(asset_id))


@router.patch("/assets/{asset_id:path}", responses=returns(Asset))
def update_asset(
    access: CallerAccess,
    asset_id: str,
    changes: Changes,
    request: Request,
    merge: Annotated[bool, Query(description=_MERGE)] = False,
) -> Json:
    """Change what the index knows of an asset. Without `merge`, `metadata` is replaced whole."""
    asset = access.asset(asset_id)
    if changes.path is not None:
        require_under_roots(changes.path, access.roots)
    merge |= request.headers.get("content-type", "").lower().startswith(_MERGE_PATCH)
    given = changes.as_merge_patch() if merge else vars(changes)
    return Json(access.library.update(asset.asset_id, **given))


@router.delete("/assets/{asset_id:path}", status_code=204)
def remove_asset(access: CallerAccess, asset_id: str) -> Response:
    """Forget an asset. Its footage is not touched."""
    access.library.remove(OnlyId(access.asset(asset_id).asset_id))
    return Response(status_code=204)


@router.get("/events/{asset_id:path}", responses=returns(list[Event]))
def get_events(access: CallerAccess, asset_id: str) -> Json:
    """The stretches of a video that hold together, found without any query."""
    return Json(access.library.events(access.asset(asset_id).asset_id))


@router.get(
    "/features/{asset_id:path}",
    response_class=Response,
    responses=returns_file("application/octet-stream"),
)
def get_features(
    access: CallerAccess,
    asset_id: str,
    per: Annotated[
        Literal["second", "event"], Query(description="What each vector stands for.")
    ] = "second",
) -> Response:
    """A .npy file with a unit vector for each second, as `vindex import` takes, or each event."""
    file = io.BytesIO()
    np.save(file, access.library.features(access.asset(asset_id).asset_id, per))
    return Response(file.getbuffer(), media_type="application/octet-stream")


@router.get("/shots/{asset_id:path}", responses=returns(list[Shot]))
def get_shots(access: CallerAccess, asset_id: str) -> Json:
    """The stretches of a video from one cut to the next."""
    return Json(access.library.shots(access.asset(asset_id).asset_id))


@router.get("/transcripts/{asset_id:path}", responses=returns(list[Line]))
def get_transcript(access: CallerAccess, asset_id: str) -> Json:
    """What is said, from subtitles or from transcription."""
    return Json(access.library.transcript(access.asset(asset_id).asset_id))


@router.get("/relevance/{asset_id:path}", responses=returns(list[tuple[float, float]]))
async def get_relevance(
    access: CallerAccess, asset_id: str, query: Annotated[str, Query(description="What is seen.")]
) -> Json:
    """[time, evidence] for each second. Unrelated footage has about 0, and a clear match over 3."""
    curve = await access.load.search(
        lambda: access.library.relevance(access.asset(asset_id).asset_id, query)
    )
    return Json([(round(time, 2), round(evidence, 2)) for time, evidence in curve])
