"""Whether a file still holds the bytes that were indexed."""

import functools
import threading

from vindex.system import disk, stamps

_QUICKLY_READ_BYTES = 2**28


def is_unchanged(path: str, stamp: str | None, digest: str | None) -> bool:
    """False also for a file that cannot be read just now. A placeholder is never downloaded."""
    file = disk.look(path)
    if not isinstance(file, disk.File) or file.is_placeholder:
        return False
    try:
        return holds(file, stamp, digest)
    except OSError:
        return False


def holds(file: disk.File, stamp: str | None, digest: str | None) -> bool:
    """The stamp decides where it can. Otherwise the file is hashed, once for each new stamp."""
    if file.size != stamps.size_of(stamp):
        return False
    # A new owner or a restored backup moves only the change time, of a whole archive at once, so
    # large files are trusted then. A stamp of the size alone is a caller's word that it only moved.
    kept_its_date = f"{file.stamp} ".startswith(f"{stamps.size_and_date(stamp)} ")
    is_trusted = file.size > _QUICKLY_READ_BYTES or file.has_hash_for_date
    if file.stamp == stamp or (kept_its_date and is_trusted):
        return True
    return _reading(file.path, file.stamp).digest() == digest


class _Reading:
    """A player asks for several things at once. They all wait for one reading of the file."""

    def __init__(self, path: str) -> None:
        self._path, self._lock, self._digest = path, threading.Lock(), ""

    def digest(self) -> str:
        with self._lock:
            self._digest = self._digest or disk.digest_of(self._path)
            return self._digest


@functools.lru_cache(maxsize=4096)
def _reading(path: str, stamp: str) -> _Reading:
    return _Reading(path)
