"""Puts the application together."""

from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from vindex import __version__
from vindex.errors import VindexError
from vindex.server import admin_routes, asset_routes, media_routes, search_routes
from vindex.server.guard import Guard
from vindex.server.responses import Json, failure, status_of
from vindex.server.service import Service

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
        responses={"4XX": {"model": Failure}},
    )
    app.state.shared = shared
    for routes in (search_routes, asset_routes, media_routes, admin_routes):
        app.include_router(routes.router, prefix="/api")
    app.add_api_route("/", lambda: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (VindexError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, shared.config)
    if shared.config.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=shared.config.origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Vindex-Warnings"],
        )
    return app


async def _explain(_: Request, error: Exception) -> Json:
    if isinstance(error, VindexError):
        return failure(status_of(error), str(error))
    if isinstance(error, HTTPException):
        return failure(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        [first, *_rest] = error.errors()
        return failure(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
    return failure(500, "The server failed. Its log has the cause.")
