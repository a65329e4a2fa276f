"""Searching."""

import contextlib
from dataclasses import dataclass
from typing import Annotated, Any

import pydantic
from fastapi import APIRouter, Query, Request

from vindex.errors import NotFoundError
from vindex.records import DEFAULT_MIN_SCORE, Hits, Moment
from vindex.server.auth.access import Access, CallerAccess
from vindex.server.http import filters
from vindex.server.http.responses import Json, returns
from vindex.server.http.strict import Strict

router = APIRouter(prefix="/api", tags=["search"])


class Span(pydantic.BaseModel):
    """A search result will do as it is."""

    asset_id: str
    start: float
    end: float

    def checked(self, shared: Access) -> tuple[str, float, float]:
        return shared.asset(self.asset_id).asset_id, self.start, self.end


class Search(Strict):
    query: str | None = None
    said: str | None = None
    shown: str | None = None
    k: int = 10
    offset: int = 0
    min_score: float = DEFAULT_MIN_SCORE
    exact: bool = False


class SearchInUrl(filters.InUrl, Search):
    pass


class SearchInBody(filters.InBody, Search):
    like: Span | None = None
    image: pydantic.Base64Bytes | None = None


@dataclass
class Answer:
    query: str | None
    hits: list[Moment]
    guesses: list[Moment]


@router.get("/search", responses=returns(Answer))
async def search_by_url(shared: CallerAccess, search: Annotated[SearchInUrl, Query()]) -> Json:
    """Search by text, or by words that are said or shown."""
    return await _answer(shared, search)


@router.post("/search", responses=returns(Answer))
async def search_by_body(shared: CallerAccess, search: SearchInBody) -> Json:
    """Search by text, words said or shown, a picture or an indexed moment."""
    return await _answer(shared, search, search.image, search.like)


@router.post(
    "/search/picture",
    responses=returns(Answer),
    openapi_extra={"requestBody": {"required": True, "content": {"image/*": {}}}},
)
async def search_by_picture(
    shared: CallerAccess, search: Annotated[SearchInUrl, Query()], request: Request
) -> Json:
    """Search for what a picture shows. The body is the picture's file."""
    return await _answer(shared, search, await request.body())


async def _answer(
    shared: Access,
    search: SearchInUrl | SearchInBody,
    image: bytes | None = None,
    like: Span | None = None,
) -> Json:
    options: dict[str, Any] = {name: getattr(search, name) for name in Search.model_fields}
    options |= {"text": options.pop("query"), "image": image, **search.filters()}

    def work() -> Json:
        hits, example = Hits(), like.checked(shared) if like else None
        with contextlib.suppress(NotFoundError):  # A server may start before its index exists.
            hits = shared.library.search(like=example, **options)
        return Json(Answer(search.query, hits, hits.guesses))

    return await shared.load.search(work)
