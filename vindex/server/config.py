"""The server's settings, checked before it starts."""

import base64
import contextlib
import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from vindex.errors import VindexError

_LEAST_TOKEN_CHARACTERS = 16


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def webhook_key(secret: str) -> bytes:
    """Standard Webhooks writes a key as "whsec_" and base64. Any other secret is the key itself."""
    if not secret.startswith("whsec_"):
        return os.fsencode(secret)
    encoded = secret.removeprefix("whsec_").rstrip("=")
    with contextlib.suppress(ValueError):
        if key := base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True):
            return key
    raise VindexError('VINDEX_WEBHOOK_SECRET begins with "whsec_", so the rest must be base64.')


@dataclass(frozen=True)
class Config:
    index: str | None = None
    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = field(default=None, repr=False)
    roots: tuple[str, ...] = ()  # the only folders that clients may have indexed
    export_folder: Path | None = None  # the only folder that MCP clients may export into
    origins: tuple[str, ...] = ()  # other sites whose pages may call the API
    webhook: str | None = None  # called when a job ends
    webhook_secret: str | None = field(default=None, repr=False)
    log: str | None = None  # "text" or "json", for a line about every request and job
    grace: int = 15  # seconds that requests in flight get when the server is stopped

    def __post_init__(self) -> None:
        if not self.token and (self.origins or not is_loopback(self.host)):
            raise VindexError(
                "Others could reach this server, so it needs a token. "
                "Set VINDEX_TOKEN, or leave out --host and --allow-origin."
            )
        if self.webhook and not re.fullmatch(r"https?://[^\s/]+\S*", self.webhook):
            raise VindexError("The webhook must be a URL that begins with http:// or https://.")
        if self.webhook and not (self.webhook_secret and self.roots):
            raise VindexError(
                "A webhook needs VINDEX_WEBHOOK_SECRET to sign with, and --root to have any jobs."
            )
        if self.webhook and self.webhook_secret:
            webhook_key(self.webhook_secret)
        token = self.token
        if token and not is_loopback(self.host) and len(token) < _LEAST_TOKEN_CHARACTERS:
            raise VindexError(f"The token must have at least {_LEAST_TOKEN_CHARACTERS} characters.")
