"""The server itself: health, status, tokens, and signing in."""

import contextlib
import time
from dataclasses import dataclass
from typing import Literal, Self

import prometheus_client
import pydantic
from fastapi import APIRouter, Request, Response

from vindex import __version__
from vindex.errors import ForbiddenError, NotFoundError, VindexError
from vindex.records import Described, Filters, Status
from vindex.server.auth.access import CallerAccess, Operator
from vindex.server.http import filters
from vindex.server.http.responses import Json, failure, returns, returns_file
from vindex.server.service import Service

router = APIRouter(prefix="/api", tags=["service"])
metrics_router = APIRouter(tags=["service"])

_TOKEN_SECONDS = 30 * 86_400
_TOKEN_CHARACTERS, _COOKIE_CHARACTERS = 30_000, 4_000


@dataclass
class Overview(Described):
    index: Status | None
    """Null until there is an index."""
    roots: tuple[str, ...]
    """The folders that jobs may index. A restricted token sees none."""
    access: Literal["open", "main", "restricted"]
    """`open` if the server needs no token. Otherwise, the kind of token that was sent."""
    user: str | None
    """A hash of a restricted token's `user` or, without one, of its filters."""
    scope: str | None
    """A hash of a restricted token's filters."""
    indexing: bool
    """Whether a job is running."""


class TokenRequest(filters.InBody):
    """The token reads only the assets that all these filters allow."""

    expires_in: float = pydantic.Field(3600, gt=0, le=_TOKEN_SECONDS, description="In seconds.")
    user: str | None = pydantic.Field(
        None,
        max_length=200,
        description="Your name for its holder. The web page keeps each user's selects apart.",
    )

    @pydantic.model_validator(mode="after")
    def _no_wider_than_meant(self) -> Self:
        """A failed look-up in the caller's code gives null or {}, which must not grant all."""
        for name in self.model_fields_set & Filters.__annotations__.keys():
            if getattr(self, name) in (None, {}):
                raise ValueError(f"{name} has no value. To allow every asset, leave it out")
        filters.require_exact_paths(self.filters())
        return self


@dataclass
class Token(Described):
    token: str
    """Send it as `Authorization: Bearer TOKEN`, or as `?token=` in a picture's URL."""


@router.get("/health", responses=returns(dict[str, str]))
async def check_health() -> Json:
    """The process is alive. Needs no token."""
    return Json({"status": "ok", "version": __version__})


@router.get("/ready", responses=returns(dict[str, str]))
async def check_ready(request: Request) -> Json:
    """503 unless a search works. It needs no token, but only the main token is told the cause."""
    service: Service = request.app.state.service
    try:
        await service.try_a_search()
    except Exception as error:
        request.scope["fault"] = str(error)
        grant = request.scope.get("grant")
        if grant and grant.filters is None:
            return failure(503, str(error))
        is_missing = isinstance(error, NotFoundError)
        return failure(
            503, "There is no index." if is_missing else "The index or a model is unusable."
        )
    return Json({"status": "ready"})


@metrics_router.get("/metrics", response_class=Response, responses=returns_file("text/plain"))
def get_metrics(service: Operator) -> Response:
    """For Prometheus."""
    return Response(service.metrics.text(), media_type=prometheus_client.CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/status", responses=returns(Overview))
def get_status(access: CallerAccess, request: Request) -> Json:
    """What the index holds, and what the caller may do."""
    service: Service = request.app.state.service
    index = user = scope = None
    with contextlib.suppress(NotFoundError):  # There is no index yet.
        index = access.library.status()
    if service.tokens and not access.is_operator:
        user = service.tokens.fingerprint(access.grant.user or access.grant.filters)
        scope = service.tokens.fingerprint(access.grant.filters)
    is_indexing = access.is_operator and service.jobs.is_running()
    return Json(Overview(index, access.roots, access.kind, user, scope, is_indexing))


@router.post("/tokens", responses=returns(Token))
def make_token(service: Operator, wanted: TokenRequest) -> Json:
    """A token for an end user. It only reads, and only the assets that these filters allow."""
    if not service.tokens:
        raise ForbiddenError("This server is open to all. Start it with VINDEX_TOKEN first.")
    service.library.restricted(**wanted.filters())  # Refuses a wrong filter now, not at its use.
    token = service.tokens.make(wanted.filters(), time.time() + wanted.expires_in, wanted.user)
    if len(token) > _TOKEN_CHARACTERS:
        raise VindexError("These filters are too long for a header. Use `where` in place of ids.")
    return Json(Token(token), headers={"Cache-Control": "no-store"})


@router.post("/session", status_code=204)
def sign_in(access: CallerAccess, request: Request) -> Response:
    """Exchanges a token for a cookie, which the page's <img> and <video> requests can carry."""
    if not (tokens := request.app.state.service.tokens):
        return Response(status_code=204)
    now = time.time()
    value, expires = tokens.cookie(access.grant, now)
    if len(value) > _COOKIE_CHARACTERS:
        raise VindexError("This token is too long for a cookie. Use `where` in place of ids.")
    return _with_cookie(request, value, round(expires - now))


@router.delete("/session", status_code=204)
def sign_out(request: Request) -> Response:
    """Deletes this browser's cookie."""
    return _with_cookie(request, "", 0)


def _with_cookie(request: Request, value: str, seconds: int) -> Response:
    response = Response(status_code=204)
    if tokens := request.app.state.service.tokens:
        name = tokens.cookie_name(request.headers.get("host", ""))
        is_secure = request.url.scheme == "https"
        response.set_cookie(
            name, value, seconds, httponly=True, samesite="strict", secure=is_secure
        )
    return response
