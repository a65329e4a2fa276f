"""What the disk says about one footage file or folder.

With the listing of folders in `indexer.scan.walk`, this is all the access to the disk that
deciding what to index needs. Decoding opens files by itself.
"""

import errno
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass

import xxhash

from vindex.system import stamps

ONLINE_ONLY = "it is online-only: its cloud drive has not downloaded it"
_BLOCK_BYTES = 4 << 20


@dataclass(slots=True)
class File:
    path: str
    size: int
    stamp: str  # changes whenever the bytes may have
    inode: str  # stays with the file when it is renamed
    anchor: str  # the library root, mount point or link that it is reached through
    is_named: bool = False  # It was not found by a walk, so its anchor is merely its folder.
    is_placeholder: bool = False  # Reading it would download it from a cloud drive.
    is_proxy: bool = False  # An editor made it from a master that the same walk found.
    subtitles: tuple[str, ...] = ()
    subtitle_stamp: str | None = None


def file_of(path: str, status: os.stat_result, anchor: str, is_named: bool = False) -> File:
    stamp, inode = stamps.stamp_of(path, status), stamps.inode_of(status)
    return File(path, status.st_size, stamp, inode, anchor, is_named, stamps.is_placeholder(status))


def look(path: str) -> File | OSError | None:
    """What is at a path now: a file, surely no file (None), or the error that hides the answer."""
    folder, name = os.path.split(path)
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.islink(path):
            return OSError(errno.ENOENT, "the file that it links to cannot be reached")
        # Before macOS 14, iCloud replaced an evicted "a.mov" by a hidden ".a.mov.icloud".
        if os.path.exists(os.path.join(folder, f".{name}.icloud")):
            return OSError(errno.ENOENT, ONLINE_ONLY)
        return None
    except OSError as error:
        return error
    return file_of(path, status, folder, is_named=True) if stat.S_ISREG(status.st_mode) else None


def current_stamp(path: str) -> str | None:
    return file.stamp if isinstance(file := look(path), File) else None


def reason_of(error: OSError) -> str:
    """An error as the rest of a sentence, such as "permission denied"."""
    return str(error.strerror).lower()


def digest_of(path: str, check_cancelled: Callable[[], None] = lambda: None) -> str:
    """The hash that identifies a video. Reading a placeholder downloads it."""
    digest = xxhash.xxh3_128()
    with open(path, "rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
            check_cancelled()
    return digest.hexdigest()


def exists(path: str) -> bool:
    return os.path.exists(path)


def is_folder(path: str) -> bool:
    return os.path.isdir(path)


def is_mount_point(folder: str) -> bool:
    return os.path.ismount(folder)


def is_unplugged(folder: str) -> bool:
    """A drive that is unplugged leaves no folder, or its mount point as an empty one."""
    try:
        with os.scandir(folder) as entries:
            return not any(entries)
    except OSError:
        return True


def folder_identity(folder: str) -> str | None:
    """Begins with the device's number. None if the folder cannot be reached."""
    try:
        status = os.stat(folder)
    except OSError:
        return None
    # Cards that take turns in a reader share a device, and their folders may share an inode.
    return f"{stamps.inode_of(status)} {getattr(status, 'st_birthtime', 0)}"
