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

_WITHIN = "Asset ids and absolute paths. An empty list allows nothing."
_EXAMPLES = {"within": ["MAM-17"], "folder": ["/mnt/footage"], "where": {"project": "spring"}}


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
    recorded_from: str | None = None
    recorded_before: str | None = None
    min_duration: float | None = None
    max_duration: float | None = None


class SearchInUrl(Search):
    """Lists are JSON here. As repeated keys, an empty list would vanish and allow everything."""

    within: str | None = pydantic.Field(None, description=f"A JSON list. {_WITHIN}")
    folder: str | None = pydantic.Field(None, description="A JSON list of absolute paths.")
    where: str | None = pydantic.Field(None, description="A JSON object of metadata to match.")

    def structured(self) -> dict[str, Any]:
        return {
            name: _parsed(name, text, example)
            for name, example in _EXAMPLES.items()
            if (text := getattr(self, name)) is not None
        }


class SearchInBody(Search):
    within: list[str] | None = pydantic.Field(None, description=_WITHIN)
    folder: list[str] | None = None
    where: dict[str, Any] | None = None
    like: Span | None = None
    image: pydantic.Base64Bytes | None = None


@dataclass
class Answer:
    query: str | None
    hits: list[Moment]
    guesses: list[Moment]


@router.get("/search", responses=returns(Answer))
def search_by_url(shared: Shared, search: Annotated[SearchInUrl, Query()]) -> Json:
    """Search by text or spoken words."""
    return _answer(shared, search, **search.structured())


@router.post("/search", responses=returns(Answer))
def search_by_body(shared: Shared, search: SearchInBody) -> Json:
    """Search by text, spoken words, a picture or an indexed moment."""
    like = search.like and search.like.checked(shared)
    filters = {"within": search.within, "folder": search.folder, "where": search.where}
    return _answer(shared, search, like=like, image=search.image, **filters)


@router.post(
    "/search/picture",
    responses=returns(Answer),
    openapi_extra={"requestBody": {"required": True, "content": {"image/*": {}}}},
)
async def search_by_picture(
    shared: Shared, search: Annotated[SearchInUrl, Query()], request: Request
) -> Json:
    """Search for what a picture shows. The body is the picture's file."""
    image = await request.body()
    return await run_in_threadpool(_answer, shared, search, image=image, **search.structured())


def _parsed(name: str, text: str, example: object) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), type(example)):
            return value
    raise VindexError(f"In a URL, {name} must be JSON, such as {json.dumps(example)}.")


def _answer(shared: Service, search: Search, **more: Any) -> Json:
    options = {name: getattr(search, name) for name in Search.model_fields if name != "query"}
    hits = Hits()
    with contextlib.suppress(NotFoundError):  # A server may start before its index exists.
        hits = shared.library.search(search.query, **options, **more)
    return Json(Answer(search.query, hits, hits.guesses))
