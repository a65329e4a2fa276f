"""Temporary local copies of the objects that a build is working on, within a budget of disk.

A build reads a video several times: to hash it, to decode it, and to transcribe it. With a copy,
the store is read once.
"""

import contextlib
import errno
import functools
import os
import shutil
import tempfile
import threading
import uuid
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from vindex.errors import VindexError
from vindex.storage import stores
from vindex.storage.types import OutageError, Status

_DEFAULT_GIGABYTES = 20.0
_PART_BYTES = 16 << 20
_CONNECTIONS = 8
_OUTAGES_IN_A_ROW = 2 * _CONNECTIONS  # After these, the rest fail at once instead of timing out.
_FOLDER_PREFIX = "vindex-downloads-"


@dataclass(frozen=True)
class Pin:
    """The version of an object that a build works on. Reading any other version fails."""

    status: Status
    copy: str | None = None


pins: dict[str, Pin] = {}  # by URL


@dataclass
class _Copy:
    file: Path
    size: int
    done: "Future[None]"
    is_in_use: bool = True


class Downloads:
    """With `keep`, a copy that was released stays until its room is needed."""

    def __init__(self, keep: bool) -> None:
        self._keep = keep
        self._copies: dict[str, _Copy] = {}  # oldest first
        self._bytes = 0  # of all the copies
        self._pinned: set[str] = set()
        self._lock = threading.RLock()
        self._cleanup = contextlib.ExitStack()
        self._files = ThreadPoolExecutor(_CONNECTIONS, "vindex-download")
        self._parts = ThreadPoolExecutor(_CONNECTIONS, "vindex-download-part")
        self._outages = list[OutageError]()
        self._is_closed = False

    def pin(self, url: str, status: Status) -> None:
        """Without a copy, the object is read by ranges."""
        if url not in self._copies:
            pins[url] = Pin(status)
            self._pinned.add(url)

    def start(self, url: str, status: Status) -> "Future[None] | None":
        """Pins an object and begins to copy it. None if there is no room until others are released.

        An object that is larger than the whole budget is only pinned.
        """
        with self._lock:
            self.pin(url, status)
            if copy := self._copies.get(url):
                copy.is_in_use = True
                return copy.done
            if status.size > self._budget:
                return finished()
            if not self._make_room(status.size):
                return None
            file = self._folder / uuid.uuid4().hex  # A key may hold anything, such as "..".
            done = self._files.submit(self._download, url, status, file)
            self._copies[url] = _Copy(file, status.size, done)
            self._bytes += status.size
            return done

    def release(self, url: str, keep: bool = False) -> None:
        with self._lock:
            if copy := self._copies.get(url):
                copy.is_in_use = False
                if copy.done.done() and (copy.done.exception() or not (keep or self._keep)):
                    self._delete(url)

    def close(self) -> None:
        self._is_closed = True
        self._files.shutdown()
        self._parts.shutdown()
        for url in self._pinned:
            pins.pop(url, None)
        self._cleanup.close()

    @functools.cached_property
    def _budget(self) -> float:
        text = os.environ.get("VINDEX_DOWNLOAD_GB") or _DEFAULT_GIGABYTES
        try:
            return min(float(text) * 1e9, shutil.disk_usage(self._folder).free / 2)
        except ValueError:
            raise VindexError(f"VINDEX_DOWNLOAD_GB must be a number, not {text!r}.") from None

    @functools.cached_property
    def _folder(self) -> Path:
        """It is locked while in use, so that the next build can clear what a killed one left."""
        import filelock  # It loads asyncio, which every decoding process would wait for.

        for lock in Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*/lock"):
            with contextlib.suppress(OSError), filelock.FileLock(lock, timeout=0):
                if lock.with_name("ready").exists():
                    shutil.rmtree(lock.parent)
        folder = Path(tempfile.mkdtemp(prefix=_FOLDER_PREFIX))
        self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        self._cleanup.enter_context(filelock.FileLock(folder / "lock", thread_local=False))
        (folder / "ready").touch()  # Until now, the lock was free without being abandoned.
        return folder

    def _make_room(self, size: int) -> bool:
        excess = self._bytes + size - self._budget
        for url, copy in list(self._copies.items()) if excess > 0 else ():
            if excess > 0 and not copy.is_in_use and copy.done.done():
                excess -= copy.size
                self._delete(url)
        return excess <= 0

    def _delete(self, url: str) -> None:
        if pin := pins.get(url):
            pins[url] = Pin(pin.status)
        copy = self._copies.pop(url)
        self._bytes -= copy.size
        with contextlib.suppress(OSError):  # Windows cannot delete a file that is still open.
            copy.file.unlink()

    def _download(self, url: str, status: Status, file: Path) -> None:
        if len(self._outages) >= _OUTAGES_IN_A_ROW:
            raise self._outages[-1]
        file.touch()
        step = _PART_BYTES if status.has_ranges else max(1, status.size)
        failures = list[OSError]()

        def download_part(start: int) -> None:
            try:
                with open(file, "r+b") as output:
                    output.seek(start)
                    chunks = stores.read(url, status, start, min(start + step, status.size))
                    while not (failures or self._is_closed):
                        if (chunk := next(chunks, None)) is None:
                            return
                        output.write(chunk)
                raise OSError(errno.ECANCELED, "its download was stopped")
            except OSError as error:
                failures.append(error)

        parts = [self._parts.submit(download_part, start) for start in range(0, status.size, step)]
        wait(parts)
        if failures:
            self._outages += [failures[0]] if isinstance(failures[0], OutageError) else []
            raise failures[0]
        for part in parts:
            part.result()
        self._outages = []
        pins[url] = Pin(status, str(file))


def finished() -> "Future[None]":
    future = Future[None]()
    future.set_result(None)
    return future
