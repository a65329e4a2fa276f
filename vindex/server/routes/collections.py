"""Collections of selects. Each change answers with the whole collection, as it then is."""

from typing import Annotated

import pydantic
from fastapi import APIRouter, Depends, Response

from vindex.errors import NotFoundError
from vindex.library.collections import Collections
from vindex.records import Collection, CollectionSummary, Matched
from vindex.server.auth.access import Operator
from vindex.server.http.responses import Json, returns
from vindex.server.http.strict import Strict
from vindex.server.routes.search import Span
from vindex.system import limits

router = APIRouter(prefix="/api/collections", tags=["collections"])


async def _collections(service: Operator) -> Collections:
    return service.library.collections


CallerCollections = Annotated[Collections, Depends(_collections)]


class NewCollection(Strict):
    name: str
    note: str = ""


class CollectionChanges(Strict):
    name: str | None = None
    note: str | None = None


class NewSelect(Span):
    """A search result, or a select of any collection, will do as it is."""

    note: str | None = None
    said: str | None = None
    exact: bool = pydantic.Field(True, description="Turn it off for points set by hand.")
    score: float | None = None
    matched: Matched | None = None
    path: str | None = pydantic.Field(None, description="To show, if its asset is unknown.")
    problem: str | None = pydantic.Field(None, description="A copy of a dead select is dead too.")


class NewSelects(Strict):
    selects: list[NewSelect] = pydantic.Field(max_length=limits.SELECTS)


class SelectChanges(Strict):
    start: float | None = None
    end: float | None = None
    note: str | None = None
    position: int | None = pydantic.Field(None, description="The first is 0.")


@router.get("", responses=returns(list[CollectionSummary]))
def list_collections(kept: CallerCollections) -> Json:
    """By name. Poll this, and read a collection again when its `revision` has risen."""
    try:
        return Json(kept.all())
    except NotFoundError:  # There is no index yet.
        return Json([])


@router.post("", responses=returns(Collection))
def create_collection(kept: CallerCollections, new: NewCollection) -> Json:
    """409 if another has the name, in any case."""
    return Json(kept.create(new.name, new.note))


@router.get("/{collection_id}", responses=returns(Collection))
def get_collection(kept: CallerCollections, collection_id: int) -> Json:
    return Json(kept.get(collection_id))


@router.patch("/{collection_id}", responses=returns(Collection))
def update_collection(
    kept: CallerCollections, collection_id: int, changes: CollectionChanges
) -> Json:
    return Json(kept.update(collection_id, **vars(changes)))


@router.delete("/{collection_id}", status_code=204)
def delete_collection(kept: CallerCollections, collection_id: int) -> Response:
    kept.delete(collection_id)
    return Response(status_code=204)


@router.post("/{collection_id}/selects", responses=returns(Collection))
def add_selects(kept: CallerCollections, collection_id: int, new: NewSelects) -> Json:
    """Append them. One whose asset is unknown is kept, and marked as removed."""
    return Json(kept.add(collection_id, map(vars, new.selects), keep_unknown=True))


@router.patch("/{collection_id}/selects/{select_id}", responses=returns(Collection))
def edit_select(
    kept: CallerCollections, collection_id: int, select_id: int, changes: SelectChanges
) -> Json:
    """New points make it not exact."""
    return Json(kept.edit(collection_id, select_id, **vars(changes)))


@router.delete("/{collection_id}/selects/{select_id}", responses=returns(Collection))
def remove_select(kept: CallerCollections, collection_id: int, select_id: int) -> Json:
    return Json(kept.remove(collection_id, select_id))
