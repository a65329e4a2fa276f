"""Gathers frames from every file that is being decoded into batches for the image tower."""

import contextlib
import queue
import threading
import time
from concurrent.futures import Future

import numpy as np
from numpy.typing import NDArray

from vindex.errors import CancelledError
from vindex.models.backbone.devices import Lane
from vindex.vectors.floats import Vectors, unit

_Request = tuple[NDArray[np.uint8], "Future[Vectors]"]


class Batcher:
    """Takes up to `room` frames ahead, so that decoding goes on while a tower is loading."""

    def __init__(self, room: int) -> None:
        self._requests: queue.Queue[_Request] = queue.Queue(room)
        self._closed = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self, lanes: list[Lane]) -> None:
        for lane in lanes:
            thread = threading.Thread(
                target=self._serve, args=[lane], name="vindex-embed", daemon=True
            )
            thread.start()
            self._threads.append(thread)

    def submit(self, views: NDArray[np.uint8]) -> "Future[Vectors]":
        """One vector for the views of one frame."""
        future: Future[Vectors] = Future()
        while not self._closed.is_set():
            try:
                self._requests.put((views, future), timeout=0.1)
                break
            except queue.Full:
                continue
        return future

    def result(self, future: "Future[Vectors]") -> Vectors:
        while not self._closed.is_set():
            try:
                return future.result(timeout=0.1)
            except TimeoutError:
                continue
        raise CancelledError("The work was stopped.")

    def close(self) -> None:
        self._closed.set()
        for thread in self._threads:
            thread.join()

    def _serve(self, lane: Lane) -> None:
        while not self._closed.is_set():
            if not (batch := self._gather(lane)):
                continue
            try:
                vectors = lane.embed(np.concatenate([views for views, _ in batch]))
            except Exception as error:
                for _, future in batch:
                    future.set_exception(error)
                continue
            for views, future in batch:
                future.set_result(unit(vectors[: len(views)].sum(axis=0)))
                vectors = vectors[len(views) :]

    def _gather(self, lane: Lane) -> list[_Request]:
        batch: list[_Request] = []
        with contextlib.suppress(queue.Empty):
            batch.append(self._requests.get(timeout=0.05))
            deadline = time.monotonic() + lane.patience
            while sum(len(views) for views, _ in batch) < lane.batch:
                batch.append(self._requests.get(timeout=max(0, deadline - time.monotonic())))
        return batch
