"""Sends the pipeline's tasks to a Dask cluster. Needs the `cluster` extra."""

import contextlib
import os
import time
from collections import deque
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from typing import Any

import distributed
from distributed.client import ClosedClientError

from vindex import __version__
from vindex.errors import UnreachableError, UnreadableError, VindexError
from vindex.indexer.embed.cluster_worker import Outcome, Terms, work
from vindex.media.types import Segment, Survey
from vindex.records import Problem
from vindex.storage import handover
from vindex.store.content.checkpoints import Checkpoint
from vindex.store.vectors.spaces import Definition

_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 2  # between counts of the workers
_SILENCE_SECONDS = 60  # until a scheduler that does not answer is lost
_PATIENCE_SECONDS = 120  # until a cluster without workers is given up
_TASKS_PER_THREAD = 2


@dataclass(eq=False)
class _Task:
    step: str
    path: str
    arguments: tuple[Any, ...]
    result: "Future[Any]" = field(default_factory=Future)
    alone: bool = False


class ClusterExtractor:
    is_local = False

    def __init__(self, address: str, space: Definition, device: str | None) -> None:
        self._address = address
        self._terms = Terms(__version__, space.model, space.backbone, space.detail, device)
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise VindexError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        self._executor = self._client.get_executor(pure=False)
        self.warnings: list[Problem] = []
        self._running: set[_Task] = set()
        # When a worker dies, Dask blames all its tasks. Each is run again alone, to find the cause.
        self._suspects: deque[_Task] = deque()
        self._workers: dict[str, int] = {}  # address to threads
        self._counted, self._staffed = 0.0, time.monotonic()

    @property
    def capacity(self) -> int:
        if self._suspects or any(task.alone for task in self._running.copy()):
            return 0
        return _TASKS_PER_THREAD * sum(self._workers.values())

    def survey(self, path: str) -> "Future[Survey | None]":
        return self._submit(_Task("survey", path, ()))

    def features(self, path: str, segment: Segment) -> "Future[Checkpoint]":
        return self._submit(_Task("features", path, (segment,)))

    def check(self) -> None:
        if self._client.status != "running":
            raise self._lost()
        if time.monotonic() > self._counted + _CENSUS_SECONDS:
            try:
                self._count_workers()
            except OSError:
                raise self._lost() from None
        if self._suspects and not self._running:
            self._submit(self._suspects.popleft())

    def close(self) -> None:
        with contextlib.suppress(TimeoutError, OSError):
            self._client.close(timeout=1)

    def _count_workers(self) -> None:
        def installed() -> str:  # Nested, so that it travels by value to a worker without vindex.
            try:
                import vindex
            except ImportError:
                return "no vindex"
            return f"vindex {vindex.__version__}"

        # Dask would wait for ever on a scheduler that hangs with its connections open.
        workers = self._client.nthreads(callback_timeout=_SILENCE_SECONDS)
        self._counted = time.monotonic()
        if joined := list(workers.keys() - self._workers.keys()):
            answers = self._client.run(installed, workers=joined, on_error="ignore")
            for worker, has in answers.items():
                if has != f"vindex {__version__}":
                    raise VindexError(
                        f"The worker at {worker} has {has}, and this is vindex {__version__}."
                    )
        self._workers, self._staffed = workers, self._counted if workers else self._staffed
        if self._counted > self._staffed + _PATIENCE_SECONDS:
            raise VindexError(
                f"The scheduler has had no workers for {_PATIENCE_SECONDS} s. Start some: dask "
                f"worker {self._address}"
            )

    def _submit(self, task: _Task) -> "Future[Any]":
        path = handover.Sealed(handover.dumps(task.path))
        try:
            remote = self._executor.submit(work, self._terms, task.step, path, *task.arguments)
        except ClosedClientError:
            raise self._lost() from None
        self._running.add(task)
        remote.add_done_callback(lambda done: self._deliver(task, done))
        return task.result

    def _deliver(self, task: _Task, remote: "Future[Outcome]") -> None:
        try:
            outcome = remote.result()
            if isinstance(outcome.error, UnreachableError) and os.access(task.path, os.R_OK):
                raise VindexError(
                    f"The worker at {outcome.worker} cannot read {task.path} ({outcome.error}). "
                    "Mount the footage there, at the same path."
                )
            if outcome.error:
                raise outcome.error
            self.warnings[:] = self.warnings or outcome.warnings
            task.result.set_result(outcome.value)
        except distributed.KilledWorker:
            if task.alone:
                task.result.set_exception(UnreadableError("every worker that read it died"))
            else:
                task.alone = True
                self._suspects.append(task)
        except VindexError as error:
            task.result.set_exception(error)
        except Exception as error:
            # A client that reconnects has cancelled its tasks, although it is running again.
            is_lost = isinstance(error, CancelledError) or self._client.status != "running"
            task.result.set_exception(
                self._lost() if is_lost else VindexError(f"The cluster failed: {error!r}")
            )
        finally:
            self._running.discard(task)

    def _lost(self) -> VindexError:
        return VindexError(
            f"Lost the scheduler at {self._address}. What was indexed is kept, and the next build "
            "goes on from there."
        )
