"""Signed tokens for end users: they expire, only read, and carry a filter. No server keeps them."""

import hashlib
import hmac
import math
import time
from dataclasses import dataclass

import itsdangerous

from vindex.records import Filters
from vindex.server.http.filters import as_filters

SESSION_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Grant:
    """What the sender of a request may do. Without filters, that is everything."""

    filters: Filters | None = None
    token: str | None = None  # the signed one that it came from
    expires: float = math.inf


class Tokens:
    def __init__(self, main: str) -> None:
        self._main = main.encode()
        self._restricted = _signer(main, "vindex restricted token")
        self._sessions = _signer(main, "vindex session")

    def make(self, filters: Filters, expires: float) -> str:
        return self._restricted.dumps([expires, filters])

    def restricted(self, token: str) -> Grant | None:
        return _read(self._restricted, token)

    def from_header(self, token: str) -> Grant | None:
        """Headers are read as Latin-1. Some clients write them so, and others in UTF-8."""
        forms = token.encode(), token.encode("latin-1")
        is_main = any(hmac.compare_digest(form, self._main) for form in forms)
        return Grant() if is_main else self.restricted(token)

    def from_cookie(self, value: str) -> Grant | None:
        return _read(self._sessions, value) or self.restricted(value)

    def cookie(self, grant: Grant, now: float) -> tuple[str, float]:
        """Its value and its end. It never holds the main token, and cannot renew itself."""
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
    try:
        expires, filters = signer.loads(token)
    except (itsdangerous.BadData, UnicodeError):
        return None
    allowed = None if filters is None else as_filters(filters)
    return Grant(allowed, token, expires) if time.time() < expires else None
