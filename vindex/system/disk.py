"""All access to footage: what is at a path, what a folder holds, and a file's bytes.

A path may be a URL. This module then asks `vindex.storage`, so its callers need not know.
"""

import contextlib
import errno
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from pathlib import PurePath
from typing import BinaryIO

import xxhash

from vindex.storage import downloads, reader, session, urls
from vindex.storage.stores import store_of
from vindex.storage.types import ARCHIVED, Status
from vindex.storage.urls import is_url
from vindex.system import stamps

ONLINE_ONLY = "it is online-only: its cloud drive has not downloaded it"
_BLOCK_BYTES = 4 << 20
Entry = os.DirEntry[str] | session.Entry


@dataclass(slots=True)
class File:
    path: str
    size: int
    stamp: str  # changes whenever the bytes may have
    inode: str  # stays with the file when it is renamed
    anchor: str  # the library root, mount point or link that it is reached through
    is_named: bool = False  # It was not found by a walk, so its anchor is merely its folder.
    is_placeholder: bool = False  # Its bytes are in a cloud drive or an archive tier, not at hand.
    is_proxy: bool = False  # An editor made it from a master that the same walk found.
    subtitles: tuple[str, ...] = ()
    subtitle_stamp: str | None = None
    status: Status | None = None  # the version of an object; None for a file on a disk

    @property
    def placeholder_reason(self) -> str:
        return ARCHIVED if self.status else ONLINE_ONLY

    @property
    def has_hash_for_date(self) -> bool:
        """Whether any file with the same `stamps.size_and_date` has the same bytes."""
        return bool(self.status) and store_of(self.path).etag_identifies_bytes


def file_of(path: str, status: os.stat_result, anchor: str, is_named: bool = False) -> File:
    stamp, inode = stamps.stamp_of(path, status), stamps.inode_of(status)
    return File(path, status.st_size, stamp, inode, anchor, is_named, stamps.is_placeholder(status))


def _object_of(url: str, status: Status, anchor: str, is_named: bool = False) -> File:
    stamp = stamps.stamp_of_object(status)
    # An object is never edited or renamed, only written anew, so each version is another file.
    inode = f"object {xxhash.xxh3_64_hexdigest(os.fsencode(f'{url} {stamp}'))}"
    return File(url, status.size, stamp, inode, anchor, is_named, status.is_archived, status=status)


def listed_file(entry: Entry, anchor: str) -> File:
    if isinstance(entry, os.DirEntry):
        return file_of(entry.path, stamps.status_of(entry), anchor)
    assert entry.status
    return _object_of(entry.path, entry.status, anchor)


def look(path: str) -> File | OSError | None:
    """What is at a path now: a file, surely no file (None), or the error that hides the answer.

    During a build, an object is as the build's listing showed it.
    """
    if is_url(path):
        try:
            found = session.status(path)
        except OSError as error:
            return error
        return _object_of(path, found, urls.parent(path), is_named=True) if found else None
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


def stamp_as_read(path: str) -> str | None:
    """The stamp of the bytes that reading gives. Unlike `look`, it trusts no earlier listing."""
    if not is_url(path):
        return current_stamp(path)
    pin, status = downloads.pins.get(path), None
    with contextlib.suppress(OSError):
        status = pin.status if pin else store_of(path).status(path)
    return stamps.stamp_of_object(status) if status else None


def open_bytes(path: str) -> BinaryIO:
    return reader.open_object(path) if is_url(path) else open(path, "rb")


@contextlib.contextmanager
def downloaded(
    file: File, copies: downloads.Downloads, check_cancelled: Callable[[], None]
) -> Iterator[None]:
    """If the file is an object and there is room, it is read from a copy, here and afterwards."""
    try:
        if done := file.status and copies.start(file.path, file.status):
            while not wait([done], timeout=0.2).done:
                check_cancelled()
            done.result()
        yield
    finally:
        copies.release(file.path, keep=True)


def reason_of(error: OSError) -> str:
    """An error as the rest of a sentence, such as "permission denied"."""
    reason = str(error.strerror)
    return reason[:1].lower() + reason[1:]


def digest_of(path: str, check_cancelled: Callable[[], None] = lambda: None) -> str:
    """The hash that identifies a video. Reading a placeholder downloads it."""
    digest = xxhash.xxh3_128()
    with open_bytes(path) as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
            check_cancelled()
    return digest.hexdigest()


def exists(path: str) -> bool:
    if is_url(path):
        return is_folder(path) or isinstance(look(path), File)
    return os.path.exists(path)


def is_folder(path: str) -> bool:
    return not is_unplugged(path) if is_url(path) else os.path.isdir(path)


def is_mount_point(folder: str) -> bool:
    return not is_url(folder) and os.path.ismount(folder)


def entries(folder: str) -> Sequence[Entry]:
    if is_url(folder):
        return session.entries(folder)
    with os.scandir(folder) as listing:
        return list(listing)


def namesakes(path: str) -> Sequence[Entry] | None:
    """The files that may go with one, if its folder is too large to list. Otherwise None."""
    return session.namesakes(path) if is_url(path) else None


def list_ahead(root: str, check_cancelled: Callable[[], None]) -> None:
    """A bucket lists everything under a prefix in far fewer requests than folder by folder."""
    if is_url(root):
        with session.session() as running:
            running.list_in_depth(root, check_cancelled)


def device_and_number(folder: str) -> tuple[int, int]:
    """Equal for two paths of one folder."""
    if is_url(folder):
        return 0, hash(folder)
    status = os.stat(folder)
    return status.st_dev, status.st_ino or hash(folder)


def real_path(path: str) -> str:
    return path if is_url(path) else os.path.realpath(path)


def folders_above(path: str) -> list[str]:
    """Nearest first."""
    if not is_url(path):
        return list(map(str, PurePath(path).parents))
    return [] if (above := urls.parent(path)) == path else [above, *folders_above(above)]


def is_unplugged(folder: str) -> bool:
    """A drive that is unplugged leaves no folder, or its mount point as an empty one."""
    try:
        if is_url(folder):
            return not session.has_entries(folder)
        with os.scandir(folder) as listing:
            return not any(listing)
    except OSError:
        return True


def folder_identity(folder: str) -> str | None:
    """Begins with the device's number. None if the folder cannot be reached."""
    if is_url(folder):
        return "store"
    try:
        status = os.stat(folder)
    except OSError:
        return None
    # Cards that take turns in a reader share a device, and their folders may share an inode.
    return f"{stamps.inode_of(status)} {getattr(status, 'st_birthtime', 0)}"
