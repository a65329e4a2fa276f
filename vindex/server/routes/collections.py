"""Collections of selects. Each change answers with the whole collection, as it then is."""

from typing import Annotated

import pydantic
from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from vindex.errors import NotFoundError
from vindex.library.collections import Collections
from vindex.records import Collection, CollectionSummary, Matched, Select
from vindex.server.auth.access import CallerAccess, Operator
from vindex.server.http.responses import Json, returns
from vindex.server.http.strict import Strict
from vindex.system import limits

router = APIRouter(prefix="/api", tags=["collections"])

_NAME = "Unique among the collections, whatever its case."


async def _collections(service: Operator) -> Collections:
    return service.library.collections


CallerCollections = Annotated[Collections, Depends(_collections)]


class NewCollection(Strict):
    name: str = Field(description=_NAME)
    note: str = Field("", description="Any text about the collection.")


class CollectionChanges(Strict):
    """What is left out stays as it is."""

    name: str | None = Field(None, description=_NAME)
    note: str | None = Field(None, description="Replaces the collection's note.")


class GivenMoment(pydantic.BaseModel):
    """A search result can be sent as it is."""

    asset_id: str = Field(description="The video's id.")
    start: float = Field(description="The in point, in seconds from the first frame.")
    end: float = Field(description="The out point, in seconds. It is exclusive.")
    score: float | None = Field(None, description="The hit's score, from 0 to 1.")
    peak: float | None = Field(None, description="An export's `clip_seconds` are cut around it.")
    said: str | None = Field(None, description="The words, if it was found in speech.")
    exact: bool = Field(
        True, description="An export moves its ends onto cuts. Turn it off for points set by hand."
    )
    digest: str | None = Field(
        None,
        description="From a hit or a select: the footage that the times refer to. By default, "
        "what the asset holds now.",
    )


class NewSelect(GivenMoment):
    """A search result, or a select of any collection, can be sent as it is."""

    note: str | None = Field(None, description="Any text about the select.")
    matched: Matched | None = Field(None, description="What the hit was found by.")
    path: str | None = Field(None, description="The path to show if the asset is unknown.")
    problem: str | None = Field(
        None, description="From a select that has lost its footage and has no `digest`."
    )


class NewSelects(Strict):
    selects: list[NewSelect] = Field(max_length=limits.SELECTS, description="In their order.")


class SelectChanges(Strict):
    """What is left out stays as it is."""

    start: float | None = Field(None, description="The new in point, in seconds.")
    end: float | None = Field(None, description="The new out point, in seconds.")
    note: str | None = Field(None, description="Replaces the select's note.")
    position: int | None = Field(None, description="Its new place in the list. The first is 0.")


@router.get("/collections", responses=returns(list[CollectionSummary]))
def list_collections(collections: CallerCollections) -> Json:
    """Sorted by name. Poll this, and read a collection again when its `revision` has risen."""
    try:
        return Json(collections.all())
    except NotFoundError:  # There is no index yet.
        return Json([])


@router.post("/collections", responses=returns(Collection))
def create_collection(collections: CallerCollections, new: NewCollection) -> Json:
    """Answers 409 if another collection has the name."""
    return Json(collections.create(new.name, new.note))


@router.get("/collections/{collection_id}", responses=returns(Collection))
def get_collection(collections: CallerCollections, collection_id: int) -> Json:
    """A collection with its selects, and what has become of their footage."""
    return Json(collections.get(collection_id))


@router.patch("/collections/{collection_id}", responses=returns(Collection))
def update_collection(
    collections: CallerCollections, collection_id: int, changes: CollectionChanges
) -> Json:
    """Rename a collection, or replace its note."""
    return Json(collections.update(collection_id, **vars(changes)))


@router.delete("/collections/{collection_id}", status_code=204)
def delete_collection(
    collections: CallerCollections,
    collection_id: int,
    revision: Annotated[
        int | None, Query(description="Refuse if the collection has changed since this revision.")
    ] = None,
) -> Response:
    """Delete a collection and its selects. No asset is touched."""
    collections.delete(collection_id, revision=revision)
    return Response(status_code=204)


@router.post("/collections/{collection_id}/selects", responses=returns(Collection))
def add_selects(collections: CallerCollections, collection_id: int, new: NewSelects) -> Json:
    """Append selects. A select whose asset is unknown is kept, and marked as removed."""
    return Json(collections.add(collection_id, map(vars, new.selects), keep_unknown=True))


@router.patch("/collections/{collection_id}/selects/{select_id}", responses=returns(Collection))
def edit_select(
    collections: CallerCollections, collection_id: int, select_id: int, changes: SelectChanges
) -> Json:
    """A select whose points change is no longer `exact`."""
    return Json(collections.edit(collection_id, select_id, **vars(changes)))


@router.delete("/collections/{collection_id}/selects/{select_id}", responses=returns(Collection))
def remove_select(collections: CallerCollections, collection_id: int, select_id: int) -> Json:
    """Take a select out of a collection."""
    return Json(collections.remove(collection_id, select_id))


@router.post("/selects/check", responses=returns(list[Select]))
def check_selects(access: CallerAccess, given: NewSelects) -> Json:
    """Say what has become of selects that a client keeps itself. Any token may ask.

    Nothing is stored. Each select's `id` is its position in the list.
    """
    return Json(access.library.check_selects(map(vars, given.selects)))
