"""The server itself: health, status, signing in, and indexing jobs."""

from dataclasses import dataclass

from fastapi import APIRouter, Response

from vindex import __version__
from vindex.errors import NotFoundError
from vindex.records import Status
from vindex.server.guard import COOKIE, cookie_value
from vindex.server.jobs import Job, Order
from vindex.server.responses import Json, returns
from vindex.server.service import Shared

router = APIRouter(tags=["service"])


@dataclass
class Overview:
    index: Status | None
    roots: tuple[str, ...]


@router.get("/health", responses=returns(dict[str, str]))
async def health() -> Json:
    """Needs no token."""
    return Json({"status": "ok", "version": __version__})


@router.get("/status", responses=returns(Overview))
def status(shared: Shared) -> Json:
    try:
        return Json(Overview(shared.library.status(), shared.config.roots))
    except NotFoundError:
        return Json(Overview(None, shared.config.roots))


@router.post("/session", status_code=204)
def sign_in(shared: Shared) -> Response:
    """Trades the token for a cookie, which a page's pictures and videos can carry."""
    response = Response(status_code=204)
    if shared.config.token:
        response.set_cookie(
            COOKIE, cookie_value(shared.config.token), httponly=True, samesite="strict"
        )
    return response


@router.post("/jobs", status_code=202, responses=returns(Job, 202))
def submit_job(shared: Shared, order: Order) -> Json:
    """Index a file or folder under one of the server's roots."""
    return Json(shared.jobs.submit(order), 202)


@router.get("/jobs", responses=returns(list[Job]))
def list_jobs(shared: Shared) -> Json:
    """Newest first."""
    return Json(shared.jobs.all())


@router.get("/jobs/{job_id}", responses=returns(Job))
def get_job(shared: Shared, job_id: str) -> Json:
    return Json(shared.jobs.get(job_id))


@router.delete("/jobs/{job_id}", responses=returns(Job))
def cancel_job(shared: Shared, job_id: str) -> Json:
    """What it has indexed stays."""
    return Json(shared.jobs.cancel(job_id))
