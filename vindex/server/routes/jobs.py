"""Indexing jobs. A restricted token sees none: a job names files before anyone may see them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from vindex.errors import NotFoundError
from vindex.server.auth.access import CallerAccess, Operator
from vindex.server.http.responses import Json, returns
from vindex.server.jobs.job import Job, JobState
from vindex.server.jobs.requests import JobRequest

router = APIRouter(prefix="/api", tags=["service"])


@router.post("/jobs", status_code=202, responses=returns(Job, 202))
def submit_job(service: Operator, order: JobRequest) -> Json:
    """Index a file or folder, or many files with their own ids, under the server's roots."""
    return Json(service.jobs.submit(order), 202)


@router.get("/jobs", responses=returns(list[Job]))
def list_jobs(
    access: CallerAccess,
    request: Request,
    state: Annotated[JobState | None, Query(description="Only the jobs in this state.")] = None,
    limit: Annotated[
        int | None, Query(ge=0, lt=2**62, description="The most jobs to list.")
    ] = None,
) -> Json:
    """Newest first, each with at most 100 of its items, ids and changes."""
    return Json(request.app.state.service.jobs.all(state, limit) if access.is_operator else [])


@router.get("/jobs/{job_id}", responses=returns(Job))
def get_job(access: CallerAccess, request: Request, job_id: str) -> Json:
    """A job's progress or, once it has ended, its whole report."""
    if job := access.is_operator and request.app.state.service.jobs.find(job_id):
        return Json(job)
    raise NotFoundError(f"There is no job {job_id!r}.")


@router.delete("/jobs/{job_id}", responses=returns(Job))
def cancel_job(service: Operator, job_id: str) -> Json:
    """What it has indexed stays. Its `message` says how much that is, and how to go on."""
    return Json(service.jobs.cancel(job_id))
