"""What a file system says of a file without its being read."""

import os
import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt

    _FILE_BASIC_INFO, _TICKS_TO_1970 = 0, 116_444_736_000_000_000

    def status_of(file: str | os.DirEntry[str]) -> os.stat_result:
        """A listing has no inodes here, and its sizes and times may be stale."""
        return os.stat(file)

    def _changed_ns(path: str, status: os.stat_result) -> int:
        """`st_ctime` is the creation time here, but NTFS does keep a change time."""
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


def inode_of(status: os.stat_result) -> str:
    """It stays with a file that is renamed, and no copy has it."""
    return f"{status.st_dev} {status.st_ino}"


def size_of(stamp: str | None) -> int | None:
    return int(stamp.partition(" ")[0]) if stamp else None


def size_and_date(stamp: str | None) -> str | None:
    """The part that a rename keeps."""
    return stamp and " ".join(stamp.split()[:2])
