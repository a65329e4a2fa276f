"""Searching."""

import contextlib
import json
from dataclasses import dataclass
from typing import Annotated, Any

import pydantic
from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from vindex.errors import NotFoundError, VindexError
from vindex.records import DEFAULT_MIN_SCORE, Hits, Moment
from vindex.server.responses import Json, returns
from vindex.server.service import Service, Shared

router = APIRouter(tags=["search"])


class Span(pydantic.BaseModel):
    """A search result will do as it is."""

    asset_id: str
    start: float
    end: float

    def checked(self, shared: Service) -> tuple[str, float, float]:
        return shared.asset(self.asset_id).asset_id, self.start, self.end


class Search(pydantic.BaseModel, extra="forbid"):
    query: str | None = None
    said: str | None = None
    k: int = 10
    offset: int = 0
    min_score: float = DEFAULT_MIN_SCORE
    exact: bool = False
    within: list[str] | None = pydantic.Field(
        None, description="Asset ids and absolute paths. An empty list allows nothing."
    )
    folder: list[str] | None = None
    recorded_from: str | None = None
    recorded_before: str | None = None
    min_duration: float | None = None
    max_duration: float | None = None


class SearchInUrl(Search):
    where: str | None = pydantic.Field(None, description="A JSON object of metadata to match.")


class SearchInBody(Search):
    where: dict[str, Any] | None = None
    like: Span | None = None


@dataclass
class Answer:
    query: str | None
    hits: list[Moment]
    guesses: list[Moment]


@router.get("/search", responses=returns(Answer))
def search_by_url(shared: Shared, search: Annotated[SearchInUrl, Query()]) -> Json:
    """Search by text or spoken words."""
    return _answer(shared, search, where=_where(search))


@router.post("/search", responses=returns(Answer))
def search_by_body(shared: Shared, search: SearchInBody) -> Json:
    """Search by text, spoken words or an indexed moment."""
    like = search.like and search.like.checked(shared)
    return _answer(shared, search, where=search.where, like=like)


@router.post(
    "/search/picture",
    responses=returns(Answer),
    openapi_extra={"requestBody": {"required": True, "content": {"image/*": {}}}},
)
async def search_by_picture(
    shared: Shared, search: Annotated[SearchInUrl, Query()], request: Request
) -> Json:
    """Search for what a picture shows. The body is the picture's file."""
    return await run_in_threadpool(
        _answer, shared, search, where=_where(search), image=await request.body()
    )


def _where(search: SearchInUrl) -> Any:
    try:
        return None if search.where is None else json.loads(search.where)
    except (ValueError, RecursionError):
        raise VindexError('where must be a JSON object, such as {"project": "spring"}.') from None


def _answer(shared: Service, search: Search, **more: Any) -> Json:
    options = {name: getattr(search, name) for name in Search.model_fields if name != "query"}
    hits = Hits()
    with contextlib.suppress(NotFoundError):  # A server may start before its index exists.
        hits = shared.library.search(search.query, **options, **more)
    return Json(Answer(search.query, hits, hits.guesses))
