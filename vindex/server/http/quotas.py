"""Limits how many requests are under way and how much they send, which bounds memory."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vindex.server.http import limits
from vindex.server.http.paths import PROBES
from vindex.server.http.responses import failure

_BODY_BYTES, _PICTURE_BYTES = 8 * 2**20, 32 * 2**20
_SMALL_BODY_BYTES = 2**14  # Always accepted, so searches go on while others send too much.


class Quotas:
    def __init__(self, app: ASGIApp, load: limits.Load) -> None:
        self._app, self._load = app, load

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        load, path = self._load, scope["path"]
        body_limit = _PICTURE_BYTES if path == "/api/search/picture" else _BODY_BYTES
        too_large = f"The body is over the limit of {body_limit >> 20} MB."
        if load.requests >= limits.MOST_REQUESTS and path not in (*PROBES, "/metrics"):
            busy = limits.too_busy(f"{limits.MOST_REQUESTS} requests are under way already.")
            return await failure(busy.status_code, busy.detail, busy.headers)(scope, receive, send)
        if int(Headers(scope=scope).get("content-length", 0)) > body_limit:
            return await failure(413, too_large)(scope, receive, send)

        # A request counts until its response begins, so a video that plays for long holds no place.
        is_counted, received = True, 0
        load.requests += 1

        def stop_counting() -> None:
            nonlocal is_counted
            if is_counted:
                is_counted = False
                load.requests -= 1
                load.body_bytes -= received

        async def receive_within_limits() -> Message:
            nonlocal received
            message = await receive()
            if is_counted and (size := len(message.get("body", b""))):
                received += size
                load.body_bytes += size
                if received > body_limit:
                    raise HTTPException(413, too_large)
                if received > _SMALL_BODY_BYTES and load.body_bytes > limits.MOST_BODY_BYTES:
                    raise limits.too_busy("Too many large requests are under way.")
            return message

        async def send_and_release(message: Message) -> None:
            stop_counting()
            await send(message)

        try:
            return await self._app(scope, receive_within_limits, send_and_release)
        finally:
            stop_counting()
