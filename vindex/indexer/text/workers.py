"""Runs Whisper or OCR in child processes: on the GPUs that it can use, or else on the CPU."""

import contextlib
import queue
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic

from vindex.errors import UnreadableError
from vindex.indexer.text.recogniser import Recogniser, Result, Stretch
from vindex.models.backbone import devices
from vindex.records import Problem
from vindex.system.workers import WorkerPool


class Workers(Generic[Result]):
    """If a GPU fails where the CPU then succeeds, the CPU takes over, with one warning."""

    def __init__(
        self, recogniser: Recogniser[Result], device: str | None, warnings: list[Problem]
    ) -> None:
        recogniser.prepare()
        self._recogniser, self._warnings = recogniser, warnings
        self._gpus, self._why_no_gpu = list[int](), None
        try:
            self._gpus = _usable_gpus(recogniser, device)
        except UnreadableError as error:
            self._why_no_gpu = str(error)
        most = max(recogniser.worker_count(len(self._gpus)), recogniser.worker_count(0))
        self._threads = ThreadPoolExecutor(most, "vindex-words")
        self._children = [WorkerPool(1, recogniser.stall_seconds) for _ in range(most)]
        self._idle = queue.LifoQueue[int]()  # A child that has its model loaded is used first.
        self._size, self._lock = 0, threading.Lock()
        self._grow()

    @property
    def capacity(self) -> int:
        """How many stretches to have under way. Spare ones keep workers busy past a slow one."""
        return 2 * self._size - 1

    def start(self, stretch: Stretch) -> "Future[Result]":
        self._warn_once(stretch.path)
        return self._threads.submit(self._run, stretch)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for child in self._children:
            child.close()
        self._threads.shutdown()

    def _run(self, stretch: Stretch) -> Result:
        number = self._idle.get()
        child, gpus = self._children[number], self._gpus
        try:
            if not gpus:
                return self._recogniser.recognise(child, None, stretch)
            try:
                return self._recogniser.recognise(child, gpus[number % len(gpus)], stretch)
            except UnreadableError as error:
                # If the CPU fails too, the file is at fault and the GPUs stay in use.
                result = self._recogniser.recognise(child, None, stretch)
                self._give_up_gpus(stretch.path, str(error))
                return result
        finally:
            self._idle.put(number)

    def _give_up_gpus(self, path: str, reason: str) -> None:
        with self._lock:
            if self._gpus:
                self._gpus, self._why_no_gpu = [], reason
                self._grow()
        self._warn_once(path)

    def _warn_once(self, path: str) -> None:
        with self._lock:
            reason, self._why_no_gpu = self._why_no_gpu, None
        if reason:
            message = f"{self._recogniser.name} used the CPU instead of the GPU: {reason}"
            self._warnings.append(Problem(path, message))

    def _grow(self) -> None:
        while self._size < self._recogniser.worker_count(len(self._gpus)):
            self._idle.put(self._size)
            self._size += 1


def _usable_gpus(recogniser: Recogniser[Result], device: str | None) -> list[int]:
    """The numbers of the GPUs that `device` stands for. Raises if the model can use none."""
    kind, _, number = (device or ("cuda" if devices.card_count() else "cpu")).partition(":")
    if kind != "cuda":
        devices.resolve(kind)  # It refuses an unknown name.
        return []
    with contextlib.closing(WorkerPool(1)) as child:
        count = recogniser.count_gpus(child)
    if gpus := [gpu for gpu in range(count) if number in ("", str(gpu))]:
        return gpus
    raise UnreadableError(f"its runtime finds no device called {device or kind}")
