"""Signed tokens for end users: they expire, only read, and carry a filter. No server keeps them."""

import hashlib
import hmac
import time
from dataclasses import dataclass

import itsdangerous

from vindex.records import Filters
from vindex.server.filters import as_filters


@dataclass(frozen=True)
class Grant:
    """What the sender of a request may do. Without filters, that is everything."""

    filters: Filters | None = None
    token: str | None = None  # that it came from


class Tokens:
    def __init__(self, main: str) -> None:
        self._main = main
        self.cookie = hmac.new(main.encode(), b"cookie", hashlib.sha256).hexdigest()
        self._signer = itsdangerous.URLSafeSerializer(
            main,
            salt="vindex restricted token",
            signer_kwargs={"key_derivation": "hmac", "digest_method": hashlib.sha256},
        )

    def make(self, filters: Filters, expires: float) -> str:
        return self._signer.dumps([expires, filters])

    def restricted(self, token: str) -> Grant | None:
        try:
            expires, filters = self._signer.loads(token)
        except (itsdangerous.BadData, UnicodeError):
            return None
        return Grant(as_filters(filters), token) if time.time() < expires else None

    def from_header(self, token: str) -> Grant | None:
        return Grant() if _is_equal(token, self._main) else self.restricted(token)

    def from_cookie(self, value: str) -> Grant | None:
        """The main token itself is never put into a cookie."""
        return Grant() if _is_equal(value, self.cookie) else self.restricted(value)


def _is_equal(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())
