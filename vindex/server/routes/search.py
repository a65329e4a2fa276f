"""Searching, topics, and contact sheets of what they find."""

import contextlib
import json
import urllib.parse
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import pydantic
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from vindex.errors import NotFoundError, VindexError
from vindex.records import DEFAULT_MIN_SCORE, Hits, Matched, Moment
from vindex.server.auth.access import Access, CallerAccess
from vindex.server.http import filters
from vindex.server.http.responses import Json, returns, returns_file
from vindex.server.http.strict import Strict
from vindex.system import limits

router = APIRouter(prefix="/api", tags=["search"])

_ROLES = {
    "with": "Conditions that must hold as well.",
    "without": "Conditions that must not hold.",
    "then": "Conditions that follow the query, one after another.",
}
_PICTURE_FILE = {"schema": {"type": "string", "format": "binary"}}


class Span(pydantic.BaseModel):
    """A stretch of an indexed video. A hit will do as it is."""

    asset_id: str = Field(description="The id of the video's asset.")
    start: float = Field(description="In seconds from the video's first frame.")
    end: float = Field(description="In seconds, exclusive.")

    def checked(self, access: Access) -> tuple[str, float, float]:
        return access.asset(self.asset_id).asset_id, self.start, self.end


class Picture(pydantic.BaseModel, extra="forbid"):
    """A picture as a condition."""

    image: pydantic.Base64Bytes = Field(description="The picture's file, in Base64.")


class _Options(Strict):
    said: str | None = Field(None, description="Words that are said.")
    shown: str | None = Field(None, description="Words that are on screen.")
    k: int = Field(10, description="The most hits to return.")
    offset: int = Field(0, description="How many hits to skip, for the next page.")
    min_score: float = Field(DEFAULT_MIN_SCORE, description="The cut-off. 0 turns it off.")
    exact: bool = Field(False, description="Move the ends of hits onto the frames of their cuts.")
    distinct: bool = Field(False, description="Keep one of each group of hits that look alike.")
    metadata: bool = Field(False, description="Give each hit its asset's metadata.")


def _with_roles(kind: Any, form: str) -> Any:
    """A class statement cannot have a field called `with`."""
    fields: dict[str, Any] = {
        name: (kind | None, Field(None, description=f"{about} {form}"))
        for name, about in _ROLES.items()
    }
    about = 'What is seen. It may be "A and then B" or "A without B".'
    fields["query"] = str | None, Field(None, description=about)
    return pydantic.create_model("Conditions", __base__=Strict, **fields)


_Condition = str | Span | Picture
_UrlConditions = _with_roles(str, "One text, or a JSON list of texts.")
_BodyConditions = _with_roles(
    _Condition | list[_Condition], "A text, a moment, a picture, or a list of them."
)


class SearchInUrl(filters.InUrl, _Options, _UrlConditions):  # type: ignore[misc, valid-type]
    pass


class BodyConditions(_BodyConditions):  # type: ignore[misc, valid-type]
    like: Span | list[Span] | None = Field(None, description="Indexed moments to look like.")
    image: pydantic.Base64Bytes | list[pydantic.Base64Bytes] | None = Field(
        None, description="Pictures to look like: their files, in Base64."
    )
    unlike: Span | Picture | list[Span | Picture] | None = Field(
        None, description="Moments or pictures not to look like."
    )

    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_ROLES, "like", "image", "unlike")}


class SearchInBody(filters.InBody, _Options, BodyConditions):
    pass


class Hit(pydantic.BaseModel):
    """A moment that answers a query."""

    asset_id: str = Field(description="The id of the video's asset.")
    path: str | None = Field(description="Its file. Null for imported features.")
    start: float = Field(description="In seconds from the video's first frame.")
    end: float = Field(description="In seconds, exclusive.")
    peak: float = Field(description="The second that fits the query best.")
    score: float = Field(description="From 0 to 1. From 0.5 it counts as a match.")
    frame_rate: str | None = Field(description='An exact fraction, such as "30000/1001".')
    start_timecode: str | None = Field(description="The source timecode of the first frame.")
    end_timecode: str | None = Field(description="The source timecode after the last frame.")
    offline: bool = Field(description="Whether its file could not be reached at the last build.")
    matched: Matched = Field(description="What matched: the picture, speech, text or a name.")
    words: str | None = Field(description="The sentence, line of text or name that matched.")
    said: str | None = Field(description="The words, if it was found in speech.")
    other_paths: list[str] = Field(description="Identical copies of the file.")
    digest: str | None = Field(description="A hash of the footage that its times refer to.")
    thumbnail_url: str | None = Field(
        description="A picture of its peak, relative to the server's root. Null without footage."
    )
    metadata: dict[str, Any] | None = Field(
        None, description="Its asset's metadata, if the request asked for it."
    )


class QueryPart(pydantic.BaseModel):
    """One of the conditions that a query was read as."""

    role: Literal["find", "with", "without", "then"] = Field(
        description="`find` and `then` each begin a step. `with` and `without` belong to it."
    )
    kind: Literal["text", "framing", "image", "moment", "said", "shown"] = Field(
        description="What kind of condition it is."
    )
    text: str | None = Field(description="Its words, or ASSET@START-END. Null for an image.")


class Answer(pydantic.BaseModel):
    query: str | None = Field(description="The query's text, as it was given.")
    hits: list[Hit] = Field(description="Best first.")
    guesses: list[Hit] = Field(description="The nearest misses, when there are no hits.")
    read_as: list[QueryPart] = Field(description="The conditions that the query was read as.")


class Topic(pydantic.BaseModel):
    """Footage of one kind."""

    label: str = Field(description="What it shows. A search for this finds it.")
    seconds: float = Field(description="Its running time. An estimate, over five hours of footage.")
    assets: int = Field(description="How many assets have it. Over five hours, at least so many.")
    examples: list[Hit] = Field(description="Some of its moments, from different videos.")


class Topics(pydantic.BaseModel):
    topics: list[Topic] = Field(description="Longest first.")


class TopicsInUrl(filters.InUrl):
    k: int = Field(limits.TOPICS, description="The most topics to return.")
    offset: int = Field(0, description="How many topics to skip, for the next page.")
    examples: int = Field(3, description="How many moments to give of each topic.")
    metadata: bool = Field(False, description="Give each example its asset's metadata.")


class SheetMoment(Span):
    peak: float | None = Field(None, description="The second to show. By default, the middle.")
    score: float | None = Field(None, description="Written above the picture.")


class Sheet(Strict):
    moments: list[SheetMoment] = Field(
        max_length=limits.SHEET_PICTURES, description="Hits will do as they are."
    )
    frames: int = Field(1, description="Pictures of each moment. Several are at even steps.")
    first: int = Field(1, description="The number of the first moment, on a later page.")


@router.get("/search", responses=returns(Answer))
async def search_by_url(access: CallerAccess, search: Annotated[SearchInUrl, Query()]) -> Json:
    """Search by text, or by words that are said or shown."""
    return await _answer(access, search, _texts_in_url(search))


@router.post("/search", responses=returns(Answer))
async def search_by_body(access: CallerAccess, search: SearchInBody) -> Json:
    """Search by any conditions: texts, words said or shown, pictures and indexed moments."""
    return await _answer(access, search, search.given())


@router.post(
    "/search/picture",
    responses=returns(Answer),
    openapi_extra={
        "requestBody": {
            "description": "The picture's file. Any Content-Type is accepted.",
            "required": True,
            "content": {"application/octet-stream": _PICTURE_FILE},
        }
    },
)
async def search_by_picture(
    access: CallerAccess, search: Annotated[SearchInUrl, Query()], request: Request
) -> Json:
    """Search for what a picture shows. The body is the picture's file."""
    return await _answer(access, search, _texts_in_url(search) | {"image": await request.body()})


@router.get("/topics", responses=returns(Topics))
async def list_topics(access: CallerAccess, asked: Annotated[TopicsInUrl, Query()]) -> Json:
    """What the footage shows, and how much there is of each thing."""

    def work() -> Json:
        allowed, found = asked.filters(), []
        with _unless_index_is_missing(access):
            found = access.library.topics(
                asked.k, offset=asked.offset, examples=asked.examples, **allowed
            )
        topics = [
            vars(topic) | {"examples": _as_hits(access, topic.examples, asked.metadata)}
            for topic in found
        ]
        return Json({"topics": topics})

    return await access.load.search(work)


@router.post("/sheet", response_class=Response, responses=returns_file("image/jpeg"))
def draw_sheet(access: CallerAccess, sheet: Sheet) -> Response:
    """A contact sheet of some moments."""
    for moment in sheet.moments:
        moment.checked(access)
    moments = [moment.model_dump() for moment in sheet.moments]
    with access.load.transcoding():
        jpeg = access.library.contact_sheet(moments, sheet.frames, first=sheet.first)
    return Response(jpeg, media_type="image/jpeg")


@router.post("/relevance/{asset_id:path}", responses=returns(list[tuple[float, float]]))
async def relevance_by_body(access: CallerAccess, asset_id: str, asked: BodyConditions) -> Json:
    """[time, evidence] for each second of a video, for any conditions."""

    def work() -> Json:
        own_id = access.asset(asset_id).asset_id
        curve = access.library.relevance(own_id, asked.query, **_keywords(access, asked.given()))
        return Json([(round(time, 2), round(evidence, 2)) for time, evidence in curve])

    return await access.load.search(work)


async def _answer(
    access: Access, search: SearchInUrl | SearchInBody, conditions: dict[str, Any]
) -> Json:
    options: dict[str, Any] = {name: getattr(search, name) for name in _Options.model_fields}
    text, has_metadata = search.query, options.pop("metadata")
    options |= search.filters()

    def work() -> Json:
        given, hits = _keywords(access, conditions), Hits()
        with _unless_index_is_missing(access):
            hits = access.library.search(text, **given, **options)
        found, guesses = (_as_hits(access, part, has_metadata) for part in (hits, hits.guesses))
        return Json({"query": text, "hits": found, "guesses": guesses, "read_as": hits.read_as})

    if text is None:
        return await access.load.search(work)
    return await access.load.text_search(work, text, access.library.embed_ahead)


@contextlib.contextmanager
def _unless_index_is_missing(access: Access) -> Iterator[None]:
    """A server may start before its index exists, and then it finds nothing."""
    try:
        yield
    except NotFoundError:
        has_assets = False
        with contextlib.suppress(NotFoundError):
            has_assets = bool(access.library.assets(limit=1))
        if has_assets:
            raise


def _keywords(access: Access, conditions: dict[str, Any]) -> dict[str, Any]:
    """The conditions as `Library` takes them."""
    keywords = {name: _for_library(access, value) for name, value in conditions.items()}
    keywords["with_"] = keywords.pop("with")
    return keywords


def _for_library(access: Access, condition: Any) -> Any:
    """Text stays text, so that no client can make the server read a file."""
    match condition:
        case list():
            return [_for_library(access, part) for part in condition]
        case Span():
            return condition.checked(access)
        case Picture():
            return condition.image
    return condition


def _texts_in_url(search: SearchInUrl) -> dict[str, Any]:
    texts = {name: getattr(search, name) for name in _ROLES}
    for name, text in texts.items():
        if text and text.startswith("["):
            try:
                texts[name] = pydantic.TypeAdapter(list[str]).validate_json(text)
            except pydantic.ValidationError:
                example = json.dumps(["a logo", "text"])
                raise VindexError(f"A list for {name} must be JSON, such as {example}.") from None
    return texts


def _as_hits(access: Access, moments: Sequence[Moment], has_metadata: bool) -> list[dict[str, Any]]:
    hits: list[dict[str, Any]] = [
        vars(moment) | {"thumbnail_url": _thumbnail_url(moment)} for moment in moments
    ]
    if has_metadata and moments:
        assets = access.library.assets(within=[moment.asset_id for moment in moments])
        metadata = {asset.asset_id: asset.metadata for asset in assets}
        return [hit | {"metadata": metadata.get(hit["asset_id"], {})} for hit in hits]
    return hits


def _thumbnail_url(moment: Moment) -> str | None:
    """Relative to the server's root, which a proxy may have put under any path."""
    if moment.path is None:
        return None
    route = "pictures" if moment.offline else "thumbnails"
    asset_id = urllib.parse.quote(moment.asset_id, safe="", errors="surrogateescape")
    return f"api/{route}/{asset_id}?time={moment.peak}"
