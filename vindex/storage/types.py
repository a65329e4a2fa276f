"""What every kind of store provides. A store reports each failure as an OSError."""

import errno
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

ARCHIVED = "it is in an archive tier, and must be restored before it can be read"
CHUNK_BYTES = 1 << 20
# Three attempts must end well before a decoder counts as hung, or the file would be blamed.
CONNECT_SECONDS, READ_SECONDS, ATTEMPTS = 5, 20, 3


@dataclass(frozen=True, slots=True)
class Status:
    """One version of an object."""

    size: int
    etag: str
    modified: int  # in whole seconds since 1970, or 0 if the store does not say
    is_archived: bool = False
    has_ranges: bool = True  # Otherwise every read starts at the first byte.


class Store(Protocol):
    lists_in_depth: bool  # One listing can give all that lies under a folder.
    etag_identifies_bytes: bool  # Two objects with the same size and ETag have the same bytes.

    def status(self, url: str) -> Status | None:
        """None only if the store says that there is no such object."""

    def pages(self, prefix: str, is_deep: bool) -> Iterator[dict[str, Status | None]]:
        """The objects whose URLs begin with `prefix`. None stands for a folder.

        Unless `is_deep`, it names the subfolders in place of what they hold. Only a store that
        `lists_in_depth` is asked for a deep listing.
        """

    def read(self, url: str, status: Status, start: int, end: int, /) -> Iterator[bytes]:
        """Bytes `start` up to `end` of this very version. It may stop early."""


class OutageError(OSError):
    """The whole store is out of reach or overloaded, so the next object would fail too."""

    def __init__(self, reason: str) -> None:
        super().__init__(errno.EHOSTUNREACH, reason)


class CutShortError(OSError):
    def __init__(self) -> None:
        super().__init__(errno.EIO, "its download was cut short")


class LinkError(PermissionError):
    def __init__(self) -> None:
        reason = "it is reached through a symbolic link, which is not followed; give its real path"
        super().__init__(errno.EACCES, reason)


def changed() -> OSError:
    return OSError(
        errno.ESTALE, "it changed while it was being read; the next build will try again"
    )
