"""The two locks that order writes to an index, across threads and processes.

`WriterLock` is held for a whole build, so that only one runs at a time. `TransactionLock` is held
for each transaction, so that an edit can be made between two of a build's transactions.
"""

import contextlib
import math
import os
import socket
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from vindex.errors import BusyError

_POLL_SECONDS = 0.002
_CANCEL_CHECK_SECONDS = 0.2


class WriterLock:
    def __init__(self, folder: Path) -> None:
        import filelock

        self._folder, self._timeout_error = folder, filelock.Timeout
        self._lock = filelock.FileLock(folder / "writer.lock")
        self._holder_file = folder / "writer.txt"

    def acquire(self, wait: float = _CANCEL_CHECK_SECONDS) -> bool:
        """Whether the lock was free within `wait` seconds."""
        try:
            self._lock.acquire(wait, poll_interval=0.01)
        except self._timeout_error:
            return False
        holder = f"process {os.getpid()} on {socket.gethostname()}, since {time.ctime()}"
        with contextlib.suppress(OSError):  # A full disk must not prevent removing assets.
            self._holder_file.write_text(holder, encoding="utf-8")
        return True

    def release(self) -> None:
        self._holder_file.unlink(missing_ok=True)
        self._lock.release()

    def holder(self) -> str:
        with contextlib.suppress(OSError):
            if holder := self._holder_file.read_text(encoding="utf-8"):
                return holder
        return "another process"

    @contextlib.contextmanager
    def held(self, wait: float, check_cancelled: Callable[[], None]) -> Iterator[None]:
        deadline = time.monotonic() + wait
        while not self.acquire(min(wait, _CANCEL_CHECK_SECONDS)):
            check_cancelled()
            if time.monotonic() >= deadline:
                raise BusyError(
                    f"The index in {self._folder} is being written by {self.holder()}. Searching "
                    "works meanwhile; try this again when it has finished."
                )
        try:
            yield
        finally:
            self.release()


class TransactionLock:
    """Lets the connections that write take turns, fairly.

    SQLite's own lock is not enough. It does not cover checkpoints, and a checkpoint that runs
    beside another connection's commit can corrupt the file (the "WAL-reset bug" in SQLite's
    manual). Nor is it fair: a build that begins each transaction as it ends the last would starve
    everyone else.
    """

    def __init__(self, folder: Path, wait: float) -> None:
        import filelock

        self._folder, self._wait, self._timeout_error = folder, wait, filelock.Timeout
        self._next_in_line = filelock.FileLock(folder / "next.lock")
        self._turn = filelock.FileLock(folder / "turn.lock")

    @contextlib.contextmanager
    def held(self, wait: float | None = None) -> Iterator[None]:
        wait = self._wait if wait is None else wait
        timeout = -1 if wait == math.inf else wait
        try:
            # A waiter holds the place in line. The last holder of the turn needs that place too,
            # so it cannot take the turn again first.
            with self._next_in_line.acquire(timeout, _POLL_SECONDS):
                self._turn.acquire(timeout, _POLL_SECONDS)
        except self._timeout_error:
            raise BusyError(
                f"The index in {self._folder} is in the middle of a long change. Searching works "
                "meanwhile; try this again when it has finished."
            ) from None
        try:
            yield
        finally:
            self._turn.release()
