"""Puts the application together."""

import mimetypes
from dataclasses import dataclass
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from vindex import __version__
from vindex.errors import VindexError
from vindex.server.auth.guard import Guard
from vindex.server.http.responses import Json, failure, status_of
from vindex.server.http.strict import only_known_parameters
from vindex.server.routes import (
    admin,
    assets,
    browsing,
    collections,
    export,
    media,
    search,
    thumbnails,
)
from vindex.server.service import Service
from vindex.server.telemetry.middleware import REQUEST_ID, RequestTelemetry

_STATIC = Path(__file__).with_name("static")


@dataclass
class Failure:
    error: str


def create_app(shared: Service) -> FastAPI:
    # FastAPI's documentation pages load scripts from elsewhere, so only the document is served.
    app = FastAPI(
        title="vindex",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Failure}, "5XX": {"model": Failure}},
        dependencies=[Depends(only_known_parameters)],
    )
    app.state.service = shared
    for routes in (
        search,
        browsing,
        assets,
        media,
        thumbnails,
        collections,
        export,
        admin,
    ):
        app.include_router(routes.router)
    app.include_router(admin.metrics_router)
    app.add_api_route("/", lambda: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    # Windows' registry may call scripts plain text, and a browser then refuses to run them.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (VindexError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, shared)
    if shared.config.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=shared.config.origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Vindex-Warnings", "Retry-After", REQUEST_ID],
        )
    app.add_middleware(RequestTelemetry, shared.metrics)
    return app


async def _explain(request: Request, error: Exception) -> Json:
    if isinstance(error, RequestValidationError):
        [first, *_rest] = error.errors()
        return failure(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
    if isinstance(error, HTTPException):
        return failure(error.status_code, error.detail, error.headers)
    if (status := status_of(error)) >= 500:
        request.scope["fault"] = str(error)
    return failure(status, str(error))
