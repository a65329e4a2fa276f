"""JSON responses, the status of each error, and conditional requests."""

import json
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse

from vindex.errors import (
    BusyError,
    ForbiddenError,
    NotFoundError,
    TakenError,
    UnavailableError,
    UnreadableError,
    VindexError,
)
from vindex.records import Described, to_json

_STATUS = {
    ForbiddenError: 403,
    UnavailableError: 503,
    NotFoundError: 404,
    BusyError: 409,
    TakenError: 409,
    UnreadableError: 422,
    VindexError: 400,
}


@dataclass
class Failure(Described):
    error: str
    """The cause and, where there is one, the fix."""


class Json(JSONResponse):
    """Escaped to ASCII, exactly as the command line prints it: a file's name need not be UTF-8."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, default=to_json).encode()


def failure(status: int, message: str, headers: Any = None) -> Json:
    return Json(Failure(message), status, headers)


def status_of(error: Exception) -> int:
    return next(status for kind, status in _STATUS.items() if isinstance(error, kind))


def error_message(request: Request, error: Exception) -> str:
    """What the caller is told of a `VindexError`. A fault of the server's is also logged."""
    message, is_fault = str(error), status_of(error) >= 500
    if is_fault:
        request.scope["fault"] = message
    tells_of_server = is_fault or str(request.app.state.service.library.folder) in message
    if tells_of_server and request.scope["grant"].filters is not None:
        return "The library is not available now."  # End users do not see the server's paths.
    return message


def client_has(request: Request, etag: str) -> bool:
    """Whether If-None-Match lists this ETag. A proxy that compresses may have made it weak."""
    listed = ",".join(request.headers.getlist("if-none-match")).split(",")
    return any(tag.strip().removeprefix("W/") in (etag, "*") for tag in listed)


def returns(model: Any, status: int = 200) -> dict[int | str, dict[str, Any]]:
    """Describes an answer in the OpenAPI document, without converting it on every request."""
    return {status: {"model": model}}


def returns_file(media_type: str) -> dict[int | str, dict[str, Any]]:
    """Also lists the generic type: some client generators drop an answer of any other."""
    file = {"schema": {"type": "string", "format": "binary"}}
    return {200: {"content": {media_type: file, "application/octet-stream": file}}}
