"""Decides who may ask, and how much they may send, before any route sees a request."""

import hashlib
import hmac
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vindex.server.config import Config, is_loopback
from vindex.server.responses import Json, failure

COOKIE = "vindex"
_BODY_BYTES, _PICTURE_BYTES = 8 * 2**20, 32 * 2**20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def cookie_value(token: str) -> str:
    return hmac.new(token.encode(), b"cookie", hashlib.sha256).hexdigest()


class Guard:
    def __init__(self, app: ASGIApp, config: Config) -> None:
        self._app, self._config = app, config

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        most = _PICTURE_BYTES if scope["path"] == "/api/search/picture" else _BODY_BYTES
        too_large, received = f"The body is over the limit of {most >> 20} MB.", 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise HTTPException(413, too_large)
            return message

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = HTTPConnection(scope)
        refusal = self._refusal(request)
        if not refusal and int(request.headers.get("content-length", 0)) > most:
            refusal = failure(413, too_large)
        return await (refusal or self._app)(scope, counted, hardened)

    def _refusal(self, request: HTTPConnection) -> Json | None:
        config, headers = self._config, request.headers
        host, origin = headers.get("host", ""), headers.get("origin")
        is_api = request.scope["path"].startswith("/api/")
        # A page elsewhere can point its own name at 127.0.0.1, but it cannot change that name.
        named = {_part(allowed, "hostname") for allowed in config.origins}
        name = _part(f"//{host}", "hostname")
        if is_loopback(config.host) and not is_loopback(name) and name not in named:
            return failure(403, "This server answers only to localhost.")
        if origin not in config.origins:
            # Pictures and videos are fetched without an Origin, so this header speaks for them.
            is_embedded = is_api and headers.get("sec-fetch-site") in ("cross-site", "same-site")
            if is_embedded or (origin is not None and _part(origin, "netloc") != host):
                return failure(403, "Pages from other sites may not use this server.")
        if config.token and is_api and request.scope["path"] != "/api/health":
            offers = (
                (headers.get("authorization", ""), f"Bearer {config.token}"),
                (request.cookies.get(COOKIE, ""), cookie_value(config.token)),
            )
            if not any(hmac.compare_digest(a.encode(), b.encode()) for a, b in offers):
                return failure(
                    401,
                    "Send the token as Authorization: Bearer TOKEN.",
                    {"WWW-Authenticate": "Bearer"},
                )
        return None


def _part(url: str, name: str) -> str:
    try:
        return getattr(urlsplit(url), name) or ""
    except ValueError:
        return ""
