"""Gives the connections that write to an index one turn at a time, and fairly.

SQLite's own lock would not do. It does not cover checkpoints, and a checkpoint that runs beside
another connection's commit can corrupt the file (the "WAL-reset bug" in SQLite's manual). Nor is
it fair: a build that begins each transaction as it ends the last would starve everyone else.
"""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

from vindex.errors import BusyError

_POLL_SECONDS = 0.002


class Turns:
    def __init__(self, folder: Path, wait: float) -> None:
        import filelock

        self._folder, self._wait, self._timeout = folder, wait, filelock.Timeout
        self._next, self._turn = (
            filelock.FileLock(folder / name) for name in ("next.lock", "turn.lock")
        )

    @contextlib.contextmanager
    def take(self, wait: float | None = None) -> Iterator[None]:
        wait = self._wait if wait is None else wait
        timeout = -1 if wait == math.inf else wait
        try:
            # Whoever waits for the turn holds the place in line, which its last holder needs too.
            with self._next.acquire(timeout, _POLL_SECONDS):
                self._turn.acquire(timeout, _POLL_SECONDS)
        except self._timeout:
            raise BusyError(
                f"The index in {self._folder} is in the middle of a long change. Searching works "
                "meanwhile; try this again when it has finished."
            ) from None
        try:
            yield
        finally:
            self._turn.release()
