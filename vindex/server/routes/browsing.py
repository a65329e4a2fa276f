"""Looking through the library without a query."""

import os
from dataclasses import dataclass
from typing import Annotated

import pydantic
from fastapi import APIRouter, Query

from vindex.errors import NotFoundError
from vindex.records import Asset, Facets, SortOrder, State
from vindex.server.auth.access import Access, CallerAccess
from vindex.server.http import filters
from vindex.server.http.responses import Json, returns

router = APIRouter(prefix="/api", tags=["assets"])


class AssetsInUrl(filters.InUrl):
    state: State | None = None
    name: str | None = pydantic.Field(None, description="Part of a path or an id, in any case.")


class Listing(AssetsInUrl):
    order: SortOrder = "path"
    offset: int = 0
    limit: int = pydantic.Field(100, le=10_000)


@dataclass
class Root:
    path: str
    present: bool


@router.get("/assets", responses=returns(list[Asset]))
def list_assets(shared: CallerAccess, listing: Annotated[Listing, Query()]) -> Json:
    """By path, or by the date of recording with the undated last."""
    options = listing.model_dump(exclude=set(filters.InUrl.model_fields))
    try:
        return Json(shared.library.assets(**options, **listing.filters()))
    except NotFoundError:  # There is no index yet.
        return Json([])


@router.get("/facets", responses=returns(Facets))
def get_facets(shared: CallerAccess, shelf: Annotated[AssetsInUrl, Query()]) -> Json:
    """Totals, and counts by month, by metadata, and by the folders just under `folder`."""
    try:
        return Json(shared.library.facets(shelf.state, name=shelf.name, **shelf.filters()))
    except NotFoundError:
        return Json(Facets())


@router.get("/roots", responses=returns(list[Root]))
def list_roots(shared: CallerAccess) -> Json:
    """The folders that jobs may index. A restricted token sees none."""
    return Json([Root(path, _is_present(shared, path)) for path in shared.roots])


def _is_present(shared: Access, root: str) -> bool:
    """A drive that is unplugged may leave its mount point behind, as an empty folder."""
    try:
        with os.scandir(root) as entries:
            return any(entries) or not shared.library.assets(folder=root, limit=1)
    except NotFoundError:  # There is no index yet.
        return True
    except OSError:
        return os.path.isfile(root)
