"""Decides who may ask, and how much they may send, before any route sees a request."""

from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders, QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vindex.server.auth.tokens import Grant
from vindex.server.config import is_loopback
from vindex.server.http import limits
from vindex.server.http.responses import Json, failure
from vindex.server.service import Service

_BODY_BYTES, _PICTURE_BYTES = 8 * 2**20, 32 * 2**20
_SMALL_BODY_BYTES = 2**14  # Ordinary searches go on while others send too much.
_PROBES = ("/api/health", "/api/ready")
_PAGES = ("/", "/openapi.json")  # With /static and the probes, all that needs no token.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._config = app, service.config
        self._tokens, self._load = service.tokens, service.load

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        most = _PICTURE_BYTES if scope["path"] == "/api/search/picture" else _BODY_BYTES
        too_large, received = f"The body is over the limit of {most >> 20} MB.", 0
        is_counted = True
        self._load.requests += 1

        def uncount() -> None:
            nonlocal is_counted
            self._load.requests -= is_counted
            self._load.body_bytes -= received * is_counted
            is_counted = False

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            size = len(message.get("body", b"")) * is_counted
            received, self._load.body_bytes = received + size, self._load.body_bytes + size
            if received > most:
                raise HTTPException(413, too_large)
            if (
                size
                and received > _SMALL_BODY_BYTES
                and self._load.body_bytes > limits.MOST_BODY_BYTES
            ):
                raise limits.too_busy("Too many large requests are under way.")
            return message

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                uncount()
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.add_vary_header("Authorization, Cookie")
                if not _is_api(scope["path"]):  # or an upgrade would mix old scripts with new
                    headers["Cache-Control"] = "no-cache"
            await send(message)

        try:
            request = HTTPConnection(scope)
            refusal = self._refusal(request)
            if not refusal and int(request.headers.get("content-length", 0)) > most:
                refusal = failure(413, too_large)
            return await (refusal or self._app)(scope, counted, hardened)
        finally:
            uncount()

    def _grant(self, request: HTTPConnection, in_url: str | None) -> Grant | None:
        """The first one offered decides, so that a narrow token never falls back on a cookie."""
        if not self._tokens:
            return Grant()
        if in_url is not None:
            return self._tokens.restricted(in_url)  # URLs get into logs, so never the main one.
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._tokens.from_header(token)
        name = self._tokens.cookie_name(request.headers.get("host", ""))
        return self._tokens.from_cookie(request.cookies.get(name, ""))

    def _refusal(self, request: HTTPConnection) -> Json | None:
        config, headers, path = self._config, request.headers, request.scope["path"]
        host, origin = headers.get("host", ""), headers.get("origin")
        is_api = _is_api(path)
        in_url = _take_token(request.scope) if self._tokens else None
        # A page elsewhere can point its own name at 127.0.0.1, but it cannot change that name.
        named = {_part(allowed, "hostname") for allowed in config.origins}
        name = _part(f"//{host}", "hostname")
        if is_loopback(config.host) and not is_loopback(name) and name not in named:
            return failure(403, "This server answers only to localhost.")
        if origin not in config.origins:
            # Pictures and videos are fetched without an Origin, so this header speaks for them.
            is_embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site")
            is_foreign = origin is not None and _part(origin, "netloc") != host
            if is_foreign or (is_api and is_embedded and in_url is None):
                return failure(403, "Pages from other sites may not use this server.")
        if grant := self._grant(request, in_url):
            request.scope["grant"] = grant
        elif is_api and path not in _PROBES:
            message = "Send a token that has not expired, as Authorization: Bearer TOKEN."
            return failure(401, message, {"WWW-Authenticate": "Bearer"})
        if self._load.requests > limits.MOST_REQUESTS and path not in (*_PROBES, "/metrics"):
            busy = limits.too_busy(f"{limits.MOST_REQUESTS} requests are under way already.")
            return failure(busy.status_code, busy.detail, busy.headers)
        return None


def _is_api(path: str) -> bool:
    return path not in _PAGES and not path.startswith("/static/")


def _take_token(scope: Scope) -> str | None:
    """Out of the URL, where another site's <img> and <video> have to carry it."""
    if b"token=" not in scope["query_string"]:
        return None
    pairs = QueryParams(scope["query_string"]).multi_items()
    scope["query_string"] = urlencode([pair for pair in pairs if pair[0] != "token"]).encode()
    return dict(pairs).get("token")


def _part(url: str, name: str) -> str:
    try:
        return getattr(urlsplit(url), name) or ""
    except ValueError:
        return ""
