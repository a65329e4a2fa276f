"""Puts the application together."""

import mimetypes
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from vindex import __version__
from vindex.errors import VindexError
from vindex.server.auth.authentication import Authentication
from vindex.server.http.headers import ResponseHeaders
from vindex.server.http.quotas import Quotas
from vindex.server.http.responses import Failure, Json, error_message, failure, status_of
from vindex.server.http.strict import UNKNOWN_KEY, only_known_parameters
from vindex.server.openapi import DESCRIPTION, DocumentedApp
from vindex.server.routes import (
    admin,
    assets,
    browsing,
    collections,
    export,
    jobs,
    mcp,
    media,
    search,
)
from vindex.server.service import Service
from vindex.server.telemetry.middleware import REQUEST_ID, RequestTelemetry

_STATIC = Path(__file__).with_name("static")
# What a script on an allowed site may read of a response, besides the headers that any script may.
_EXPOSED_HEADERS = [
    "Content-Disposition",
    "Content-Range",
    "ETag",
    "Retry-After",
    "Vindex-Warnings",
    REQUEST_ID,
]


def create_app(service: Service) -> FastAPI:
    # FastAPI's documentation pages load scripts from elsewhere, so only the document is served.
    app = DocumentedApp(
        title="vindex",
        version=__version__,
        description=DESCRIPTION,
        # A generated client's methods get the names of the routes' functions.
        generate_unique_id_function=lambda route: route.name,
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Failure}, "5XX": {"model": Failure}},
        dependencies=[Depends(only_known_parameters)],
    )
    app.state.service = service
    for routes in (search, browsing, assets, media, collections, export, admin, jobs, mcp):
        app.include_router(routes.router)
    app.include_router(admin.metrics_router)
    app.add_api_route("/", lambda: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    # Windows' registry may call scripts plain text, and a browser then refuses to run them.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (VindexError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    # A request passes through the middleware from the last that is added to the first.
    app.add_middleware(Quotas, service.load)
    app.add_middleware(Authentication, service.config, service.tokens)
    app.add_middleware(ResponseHeaders)
    if service.config.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=service.config.origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=_EXPOSED_HEADERS,
        )
    app.add_middleware(RequestTelemetry, service.metrics)
    return app


async def _explain(request: Request, error: Exception) -> Json:
    """The response for an error that a route raised."""
    if isinstance(error, RequestValidationError):
        [first, *_rest] = error.errors()
        if first["type"] == UNKNOWN_KEY:
            return failure(422, first["msg"])
        return failure(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
    if isinstance(error, HTTPException):
        return failure(error.status_code, error.detail, error.headers)
    return failure(status_of(error), error_message(request, error))
