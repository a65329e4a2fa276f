"""Looking through the library without a query."""

import os
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from vindex.errors import NotFoundError
from vindex.records import Asset, Facets, SortOrder, State
from vindex.server.auth.access import Access, CallerAccess
from vindex.server.http import filters
from vindex.server.http.responses import Json, returns
from vindex.storage import urls

router = APIRouter(prefix="/api", tags=["assets"])


class AssetsInUrl(filters.InUrl):
    state: State | None = Field(None, description="Only the assets in this state.")
    name: str | None = Field(
        None, description="Part of a path or an id. Case, accents and separators are ignored."
    )


class Listing(AssetsInUrl):
    order: SortOrder = Field("path", description="By date, the undated assets come last.")
    offset: int = Field(0, description="How many assets to skip.")
    limit: int = Field(100, le=10_000, description="The most assets to list.")


@dataclass
class Root:
    path: Annotated[str, Field(description="As it was given to `--root`.")]
    present: Annotated[bool, Field(description="False while its drive is not connected.")]


@router.get("/assets", responses=returns(list[Asset]))
def list_assets(access: CallerAccess, listing: Annotated[Listing, Query()]) -> Json:
    """A page of the assets that the filters allow."""
    options = listing.model_dump(exclude=set(filters.InUrl.model_fields))
    try:
        return Json(access.library.assets(**options, **listing.filters()))
    except NotFoundError:  # There is no index yet.
        return Json([])


@router.get("/facets", responses=returns(Facets))
def get_facets(access: CallerAccess, chosen: Annotated[AssetsInUrl, Query()]) -> Json:
    """Totals, and counts by month, by metadata, and by the folders just under `folder`."""
    try:
        return Json(access.library.facets(chosen.state, name=chosen.name, **chosen.filters()))
    except NotFoundError:
        return Json(Facets())


@router.get("/roots", responses=returns(list[Root]))
def list_roots(access: CallerAccess) -> Json:
    """The folders that jobs may index. A restricted token sees none."""
    return Json([Root(path, _is_present(access, path)) for path in access.roots])


def _is_present(access: Access, root: str) -> bool:
    """A drive that is unplugged may leave its mount point behind, as an empty folder."""
    if urls.is_url(root):  # An open page asks every few seconds, and stores charge for requests.
        return True
    try:
        with os.scandir(root) as entries:
            return any(entries) or not access.library.assets(folder=root, limit=1)
    except NotFoundError:  # There is no index yet.
        return True
    except OSError:
        return os.path.isfile(root)
