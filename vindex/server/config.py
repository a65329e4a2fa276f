"""How the server was started."""

import ipaddress
from dataclasses import dataclass

from vindex.errors import VindexError

_LEAST_TOKEN_CHARACTERS = 16


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Config:
    index: str | None = None
    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = None
    roots: tuple[str, ...] = ()  # the only folders that clients may have indexed
    origins: tuple[str, ...] = ()  # other sites whose pages may call the API

    def __post_init__(self) -> None:
        if not self.token and (self.origins or not is_loopback(self.host)):
            raise VindexError(
                "Others could reach this server, so it needs a token. "
                "Set VINDEX_TOKEN, or leave out --host and --allow-origin."
            )
        token = self.token
        if token and not is_loopback(self.host) and len(token) < _LEAST_TOKEN_CHARACTERS:
            raise VindexError(f"The token must have at least {_LEAST_TOKEN_CHARACTERS} characters.")
