"""The MCP server over HTTP, under the same tokens and limits as the API."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from vindex.errors import UnavailableError, VindexError
from vindex.mcp.caller import Caller, Result
from vindex.server.auth.access import CallerAccess
from vindex.server.http.limits import Load
from vindex.server.http.responses import error_message
from vindex.system import extras

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True, kw_only=True)
class _HttpCaller(Caller):
    request: Request
    load: Load

    async def searching(self, work: Callable[[], Result]) -> Result:
        return await self.load.search(work)

    def decoding(self) -> contextlib.AbstractContextManager[None]:
        return self.load.transcoding()

    def explain(self, error: Exception) -> str:
        if isinstance(error, HTTPException):  # A limit was reached.
            return error.detail
        if isinstance(error, VindexError):
            return error_message(self.request, error)
        raise error


class _Delegated(Response):
    """Leaves it to another ASGI application to read the request's body and to answer."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__()
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except* HTTPException as refusals:  # from `Quotas`, wrapped by the SDK's task group
            raise refusals.exceptions[0] from None


@router.post("/mcp")
def serve_mcp(access: CallerAccess, request: Request) -> Response:
    try:
        extras.require("mcp", "/mcp", "mcp")
    except VindexError as error:
        raise UnavailableError(str(error)) from None
    from vindex.mcp.protocol import serve_http

    caller = _HttpCaller(
        access.library,
        access.export_folder,
        is_restricted=not access.is_operator,
        request=request,
        load=access.load,
    )
    return _Delegated(partial(serve_http, caller))
