"""Whether a file still holds the bytes that were indexed."""

import functools
import hashlib
import os
import threading

import xxhash

from vindex.system import stamps

_QUICKLY_READ_BYTES = 2**28


def is_unchanged(path: str, stamp: str | None, digest: str | None) -> bool:
    """Its stamp settles it where it can. Otherwise the file is read, once for each new stamp."""
    try:
        status = os.stat(path)
        now = stamps.stamp_of(path, status)
        if status.st_size != stamps.size_of(stamp):
            return False
        # A new owner or a restored backup moves only the change time, of a whole archive at once.
        # A stamp of the size alone stands for a caller's word that the file has merely moved.
        kept_its_date = f"{now} ".startswith(f"{stamps.size_and_date(stamp)} ")
        if now == stamp or (kept_its_date and status.st_size > _QUICKLY_READ_BYTES):
            return True
        return _reading(path, now).digest() == digest
    except OSError:
        return False


class _Reading:
    """A player asks for several things at once, and they all wait for the one reading."""

    def __init__(self, path: str) -> None:
        self._path, self._turn, self._digest = path, threading.Lock(), ""

    def digest(self) -> str:
        with self._turn:
            if not self._digest:
                with open(self._path, "rb") as file:
                    self._digest = hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
            return self._digest


@functools.lru_cache(maxsize=4096)
def _reading(path: str, stamp: str) -> _Reading:
    return _Reading(path)
