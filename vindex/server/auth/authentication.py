"""Checks which site a request comes from and which token it has, before any route sees it.

A request that passes has its `Grant` in `scope["grant"]`, unless its path needs no token.
"""

from urllib.parse import SplitResult, urlencode, urlsplit

from starlette.datastructures import QueryParams
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from vindex.server.auth.tokens import Grant, Tokens
from vindex.server.config import Config, is_loopback
from vindex.server.http.paths import PROBES, is_api
from vindex.server.http.responses import Json, failure


class Authentication:
    def __init__(self, app: ASGIApp, config: Config, tokens: Tokens | None) -> None:
        self._app, self._config, self._tokens = app, config, tokens
        self._allowed_names = {_parsed(origin).hostname for origin in config.origins} - {None}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Json | None:
        url_token = _pop_url_token(scope) if self._tokens else None
        request, path = HTTPConnection(scope), scope["path"]
        if self._names_another_host(request):
            return failure(403, "This server answers only to localhost.")
        if self._is_from_another_site(request, may_embed=url_token is not None or not is_api(path)):
            return failure(403, "Pages from other sites may not use this server.")
        if grant := self._grant(request, url_token):
            scope["grant"] = grant
        elif is_api(path) and path not in PROBES:
            message = "Send a token that has not expired, as Authorization: Bearer TOKEN."
            return failure(401, message, {"WWW-Authenticate": "Bearer"})
        return None

    def _names_another_host(self, request: HTTPConnection) -> bool:
        """Stops DNS rebinding: a site can point its name at 127.0.0.1, but Host still has it."""
        name = _parsed(f"//{request.headers.get('host', '')}").hostname or ""
        is_known = is_loopback(name) or name in self._allowed_names
        return is_loopback(self._config.host) and not is_known

    def _is_from_another_site(self, request: HTTPConnection, may_embed: bool) -> bool:
        headers, origin = request.headers, request.headers.get("origin")
        if origin in self._config.origins:
            return False
        if origin is not None and _parsed(origin).netloc != headers.get("host", ""):
            return True
        # An <img> or <video> sends no Origin, but this header says where its page is.
        return not may_embed and headers.get("sec-fetch-site") in ("cross-site", "same-site")

    def _grant(self, request: HTTPConnection, url_token: str | None) -> Grant | None:
        """The first credential decides, so that a narrow token never falls back on a cookie."""
        if not self._tokens:
            return Grant()
        if url_token is not None:
            return self._tokens.restricted(url_token)  # URLs get into logs: never the main token.
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._tokens.from_header(token)
        name = self._tokens.cookie_name(request.headers.get("host", ""))
        return self._tokens.from_cookie(request.cookies.get(name, ""))


def _pop_url_token(scope: Scope) -> str | None:
    """Takes `?token=` out of the URL, where an <img> or <video> on another site must carry it."""
    if b"token=" not in scope["query_string"]:
        return None
    pairs = QueryParams(scope["query_string"]).multi_items()
    scope["query_string"] = urlencode([pair for pair in pairs if pair[0] != "token"]).encode()
    return dict(pairs).get("token")


def _parsed(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError:
        return urlsplit("")
