"""The server itself: health, status, tokens, signing in, and indexing jobs."""

import time
from dataclasses import dataclass
from typing import Annotated, Literal

import prometheus_client
import pydantic
from fastapi import APIRouter, Query, Request, Response

from vindex import __version__
from vindex.errors import ForbiddenError, NotFoundError, VindexError
from vindex.records import Status
from vindex.server.auth.access import CallerAccess, Operator
from vindex.server.http import filters
from vindex.server.http.responses import Json, failure, returns, returns_file
from vindex.server.jobs.queue import Job, JobState
from vindex.server.jobs.requests import JobRequest
from vindex.server.service import Service

router = APIRouter(prefix="/api", tags=["service"])
metrics_router = APIRouter(tags=["service"])

_TOKEN_SECONDS = 30 * 86_400
_TOKEN_CHARACTERS, _COOKIE_CHARACTERS = 30_000, 4_000


@dataclass
class Overview:
    index: Status | None
    roots: tuple[str, ...]
    access: Literal["open", "main", "restricted"]  # No token is needed, or which kind was sent.


class TokenOrder(filters.InBody):
    expires_in: float = pydantic.Field(3600, gt=0, le=_TOKEN_SECONDS, description="Seconds.")


@dataclass
class Token:
    token: str


@router.get("/health", responses=returns(dict[str, str]))
async def health() -> Json:
    """The process is alive. Needs no token."""
    return Json({"status": "ok", "version": __version__})


@router.get("/ready", responses=returns(dict[str, str]) | {503: {"description": "Not ready"}})
async def ready(request: Request) -> Json:
    """A search works. Needs no token, but names folders only to the main one."""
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
def metrics(service: Operator) -> Response:
    """For Prometheus."""
    return Response(service.metrics.text(), media_type=prometheus_client.CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/status", responses=returns(Overview))
def status(shared: CallerAccess) -> Json:
    try:
        return Json(Overview(shared.library.status(), shared.roots, shared.kind))
    except NotFoundError:
        return Json(Overview(None, shared.roots, shared.kind))


@router.post("/tokens", responses=returns(Token))
def make_token(service: Operator, order: TokenOrder) -> Json:
    """A token for an end user. It only reads, and only the assets that these filters allow."""
    if not service.tokens:
        raise ForbiddenError("This server is open to all. Start it with VINDEX_TOKEN first.")
    service.library.restricted(**order.filters())  # A wrong filter is refused now, not at its use.
    token = service.tokens.make(order.filters(), time.time() + order.expires_in)
    if len(token) > _TOKEN_CHARACTERS:
        raise VindexError("These filters are too long for a header. Use `where` in place of ids.")
    return Json(Token(token), headers={"Cache-Control": "no-store"})


@router.post("/session", status_code=204)
def sign_in(shared: CallerAccess, request: Request) -> Response:
    """Trades a token for a cookie, which a page's pictures and videos can carry."""
    if not (tokens := request.app.state.service.tokens):
        return Response(status_code=204)
    now = time.time()
    value, expires = tokens.cookie(shared.grant, now)
    if len(value) > _COOKIE_CHARACTERS:
        raise VindexError("This token is too long for a cookie. Use `where` in place of ids.")
    return _with_cookie(request, value, round(expires - now))


@router.delete("/session", status_code=204)
def sign_out(request: Request) -> Response:
    """Takes the cookie from this browser."""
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


@router.post("/jobs", status_code=202, responses=returns(Job, 202))
def submit_job(service: Operator, order: JobRequest) -> Json:
    """Index a file or folder, or many files with their own ids, under the server's roots."""
    return Json(service.jobs.submit(order), 202)


@router.get("/jobs", responses=returns(list[Job]))
def list_jobs(
    shared: CallerAccess,
    state: JobState | None = None,
    limit: Annotated[int | None, Query(ge=0)] = None,
) -> Json:
    """Newest first, each with at most 100 of its items and ids."""
    return Json([job for job in shared.jobs() if state in (None, job.state)][:limit])


@router.get("/jobs/{job_id}", responses=returns(Job))
def get_job(shared: CallerAccess, job_id: str) -> Json:
    return Json(shared.job(job_id))


@router.delete("/jobs/{job_id}", responses=returns(Job))
def cancel_job(service: Operator, shared: CallerAccess, job_id: str) -> Json:
    """What it has indexed stays."""
    return Json(service.jobs.cancel(shared.job(job_id).id))
