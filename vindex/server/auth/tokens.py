"""Restricted tokens for end users, and the web page's cookies.

Each holds its own filters and expiry time, signed with the main token, so a server stores nothing.
"""

import hashlib
import hmac
import json
import math
import time
from dataclasses import dataclass

import itsdangerous

from vindex.records import Filters
from vindex.server.http.filters import as_filters, require_exact_paths

SESSION_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Grant:
    """What the sender of a request may do. Without filters, that is everything."""

    filters: Filters | None = None
    token: str | None = None  # the signed token or cookie that it was read from
    expires: float = math.inf
    user: str | None = None  # the host's name for whoever holds a restricted token


class Tokens:
    def __init__(self, main: str) -> None:
        self._main = main.encode()
        self._restricted = _signer(main, "vindex restricted token")
        self._sessions = _signer(main, "vindex session")

    def make(self, filters: Filters, expires: float, user: str | None = None) -> str:
        return self._restricted.dumps([expires, filters, *([user] if user else [])])

    def fingerprint(self, value: object) -> str:
        """Tells users or filters apart, without showing them."""
        text = json.dumps(["vindex fingerprint", value], sort_keys=True)
        return hmac.new(self._main, text.encode(), hashlib.sha256).hexdigest()[:16]

    def restricted(self, token: str) -> Grant | None:
        return _read(self._restricted, token)

    def from_header(self, token: str) -> Grant | None:
        """Starlette decodes headers as Latin-1, but a client may have sent Latin-1 or UTF-8."""
        forms = token.encode(), token.encode("latin-1")
        is_main = any(hmac.compare_digest(form, self._main) for form in forms)
        return Grant() if is_main else self.restricted(token)

    def from_cookie(self, value: str) -> Grant | None:
        return _read(self._sessions, value) or self.restricted(value)

    def cookie(self, grant: Grant, now: float) -> tuple[str, float]:
        """A cookie's value and expiry. It never holds the main token, and cannot renew itself."""
        if grant.token:
            return grant.token, grant.expires
        expires = now + SESSION_SECONDS
        return self._sessions.dumps([expires, None]), expires

    def cookie_name(self, host: str) -> str:
        """Browsers share cookies among a host's ports and paths, so each server names its own."""
        return f"vindex-{hmac.new(self._main, host.encode(), hashlib.sha256).hexdigest()[:8]}"


def _signer(main: str, purpose: str) -> itsdangerous.URLSafeSerializer:
    return itsdangerous.URLSafeSerializer(
        main,
        salt=purpose,
        signer_kwargs={"key_derivation": "hmac", "digest_method": hashlib.sha256},
    )


def _read(signer: itsdangerous.URLSafeSerializer, token: str) -> Grant | None:
    """None if the token is altered or has expired, or if its filters would be refused today."""
    try:
        expires, filters, *user = signer.loads(token)
        allowed = None if filters is None else as_filters(filters)
        require_exact_paths(allowed or {})
    except (itsdangerous.BadData, ValueError):
        return None
    return Grant(allowed, token, expires, *user) if time.time() < expires else None
