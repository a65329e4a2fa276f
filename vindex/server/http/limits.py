"""Limits how much the server does at once. Past a limit it answers 429, so memory is bounded."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

import anyio
from starlette.exceptions import HTTPException

from vindex.errors import CancelledError, VindexError
from vindex.system.cores import usable_cores

MOST_REQUESTS = 512  # whose responses have not begun
MOST_BODY_BYTES = 128 * 2**20  # of all those requests together
_WAITING_SEARCHES_PER_CORE = 32
_TEXT_BATCH = 6
_TRANSCODES, _WAITING_TRANSCODES = 2, 8
_TRANSCODE_WAIT_SECONDS = 5.0
_CANCEL_CHECK_SECONDS = 0.02
_JOBS_SHARE = 1 / 4  # of each core's time, which searches leave to a running job
_LONGEST_REST_SECONDS = 0.5
Result = TypeVar("Result")


def too_busy(what: str, seconds: int = 1) -> HTTPException:
    return HTTPException(429, f"{what} Try again shortly.", {"Retry-After": str(seconds)})


class Load:
    def __init__(self, is_indexing: Callable[[], bool] = lambda: False) -> None:
        self._is_indexing = is_indexing
        self.requests = self.body_bytes = self.searches = 0  # Only the event loop changes these.
        # More searches at once than there are cores would only make each of them slower.
        self._searching = anyio.CapacityLimiter(usable_cores())
        self._most_searches = usable_cores() * (1 + _WAITING_SEARCHES_PER_CORE)
        self._rests = queue.PriorityQueue[float]()  # for each core, when it may search again
        for _ in range(usable_cores()):
            self._rests.put(0.0)
        self._texts: dict[object, str] = {}  # of waiting searches, which are not embedded yet
        self._texts_lock = threading.Lock()
        self._transcodes = threading.Semaphore(_TRANSCODES)
        self._queue = threading.Semaphore(_TRANSCODES + _WAITING_TRANSCODES)

    async def search(self, work: Callable[[], Result]) -> Result:
        """Runs a search in order of arrival, on a thread that no other kind of request needs."""
        if self.searches >= self._most_searches:
            raise too_busy(f"{self.searches} searches are waiting already.")
        self.searches += 1
        try:
            return await anyio.to_thread.run_sync(self._rested, work, limiter=self._searching)
        finally:
            self.searches -= 1

    async def text_search(
        self, work: Callable[[], Result], text: str, embed_ahead: Callable[[list[str]], None]
    ) -> Result:
        """`search`. If many are waiting, one first embeds the texts of the newest in a batch."""
        ticket = object()

        def begin() -> Result:
            with self._texts_lock:
                self._texts.pop(ticket, None)
                is_crowded = len(self._texts) >= _TEXT_BATCH
                batch = [self._texts.popitem()[1] for _ in range(_TEXT_BATCH * is_crowded)]
            if batch:
                with contextlib.suppress(VindexError):  # Each search reports its own error.
                    embed_ahead(batch)
            return work()

        with self._texts_lock:
            self._texts[ticket] = text
        try:
            return await self.search(begin)
        finally:
            with self._texts_lock:
                self._texts.pop(ticket, None)

    def _rested(self, work: Callable[[], Result]) -> Result:
        """Jobs run at low priority, so a constant stream of searches would starve them.

        While a job runs, a core therefore rests after each search: 10 ms after one of 30 ms. A
        search waits only if it finds every core busy or resting.
        """
        rest = self._rests.get() - time.monotonic()
        if rest > 0 and self._is_indexing():
            time.sleep(min(rest, _LONGEST_REST_SECONDS))
        began = time.monotonic()
        try:
            return work()
        finally:
            self._rests.put(began + (time.monotonic() - began) / (1 - _JOBS_SHARE))

    @contextlib.contextmanager
    def transcoding(self, unwanted: threading.Event | None = None) -> Iterator[None]:
        """Holds one of the places for a conversion. Waiting ends if `unwanted` is set."""
        with contextlib.ExitStack() as held:
            for places, wait in ((self._queue, 0), (self._transcodes, _TRANSCODE_WAIT_SECONDS)):
                deadline = time.monotonic() + wait
                while not places.acquire(timeout=min(wait, _CANCEL_CHECK_SECONDS)):
                    if unwanted and unwanted.is_set():
                        raise CancelledError("The conversion is no longer wanted.")
                    if time.monotonic() >= deadline:
                        raise too_busy(f"{_TRANSCODES} videos are being converted already.", 5)
                held.callback(places.release)
            yield
