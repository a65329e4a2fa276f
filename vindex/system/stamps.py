"""Stamps and inodes: what a file system says about a file without reading it.

A stamp is "SIZE MODIFIED CHANGED", with both times in nanoseconds.
"""

import os
import sys

import xxhash

from vindex.storage.types import Status

_SF_DATALESS = 0x40000000  # macOS
_RECALL_ATTRIBUTES = 0x400000 | 0x40000 | 0x1000  # Windows: on data access, on open, and offline

if sys.platform == "win32":
    import ctypes
    import msvcrt

    _FILE_BASIC_INFO, _TICKS_TO_1970 = 0, 116_444_736_000_000_000

    def status_of(file: str | os.DirEntry[str]) -> os.stat_result:
        """A listing has no inodes here, and its sizes and times may be stale."""
        return os.stat(file)

    def _changed_ns(path: str, status: os.stat_result) -> int:
        """`st_ctime` is the creation time here, but NTFS does keep a change time."""
        if is_placeholder(status):  # Opening it could download it.
            return status.st_mtime_ns
        times = (ctypes.c_int64 * 5)()  # created, read, written, changed; attributes
        try:
            descriptor = os.open(path, os.O_RDONLY)
        except OSError:
            return status.st_mtime_ns
        try:
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
            ctypes.windll.kernel32.GetFileInformationByHandleEx(
                handle, _FILE_BASIC_INFO, times, ctypes.sizeof(times)
            )
        finally:
            os.close(descriptor)
        return (int(times[3]) - _TICKS_TO_1970) * 100 if times[3] else status.st_mtime_ns

else:

    def status_of(file: str | os.DirEntry[str]) -> os.stat_result:
        return os.stat(file) if isinstance(file, str) else file.stat()

    def _changed_ns(path: str, status: os.stat_result) -> int:
        return status.st_ctime_ns


def stamp_of(path: str, status: os.stat_result) -> str:
    """The change time catches an edit that kept both the size and the modification time."""
    return f"{status.st_size} {status.st_mtime_ns} {_changed_ns(path, status)}"


def stamp_of_object(status: Status) -> str:
    """A hash of the ETag stands for the modification time, since a move keeps it.

    The object's date is its change time: a move gives it a new one. A store gives whole seconds,
    so the second's end is taken, or an upload could seem older than the file that it copies.
    """
    modified = (status.modified + 1) * 10**9 - 1
    tag = xxhash.xxh3_64_intdigest(status.etag.encode()) if status.etag else modified
    return f"{status.size} {tag} {modified}"


def is_placeholder(status: os.stat_result) -> bool:
    """Whether iCloud, OneDrive, Dropbox or the like keeps the file's bytes online only."""
    return bool(
        getattr(status, "st_flags", 0) & _SF_DATALESS
        or getattr(status, "st_file_attributes", 0) & _RECALL_ATTRIBUTES
    )


def inode_of(status: os.stat_result) -> str:
    """It stays with a file that is renamed, and no copy has it."""
    return f"{status.st_dev} {status.st_ino}"


def size_of(stamp: str | None) -> int | None:
    return int(stamp.partition(" ")[0]) if stamp else None


def changed_at(stamp: str | None) -> float | None:
    """When the file last changed, in seconds. It existed by then, whatever date it was given.

    None for a file system that keeps no change time, such as a card's: it repeats the
    modification time, which it keeps only to 10 ms or worse, and which a copy inherits.
    """
    times = [int(time) for time in (stamp or "").split()[1:]]
    if len(times) < 2 or (times[0] == times[1] and times[0] % 10_000_000 == 0):
        return None
    return times[1] / 1e9


def size_and_date(stamp: str | None) -> str | None:
    """The part that a rename keeps."""
    return stamp and " ".join(stamp.split()[:2])
