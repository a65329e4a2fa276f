"""Indexing jobs. They run one at a time, and each is a file, so that a restart takes them up."""

import contextlib
import dataclasses
import json
import os
import threading
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import filelock
import pydantic
from starlette.exceptions import HTTPException

from vindex.errors import BusyError, CancelledError, NotFoundError, VindexError
from vindex.library import Library
from vindex.records import Progress, Report, to_json
from vindex.system import atomic

_MOST_WAITING, _MOST_FINISHED = 10_000, 1_000
JobState = Literal["queued", "running", "done", "failed", "cancelled"]


class Order(pydantic.BaseModel, extra="forbid"):
    """With any of asset_id, metadata, master and timecode, `path` is one file."""

    path: str
    asset_id: str | None = None
    metadata: dict[str, Any] | None = None
    master: str | None = None
    timecode: str | None = None
    speech: bool = False
    retry_failed: bool = False


@dataclass
class Job:
    id: str
    order: Order
    state: JobState = "queued"
    progress: Progress | None = None
    report: Report | None = None
    error: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state in ("queued", "running")


class Jobs:
    def __init__(self, library: Library, roots: tuple[str, ...]) -> None:
        self._library, self._roots, self._folder = library, roots, library.folder / "jobs"
        self._jobs: dict[str, Job] = {}
        self._changed = threading.Condition()
        self._cancel, self._stopping = threading.Event(), False
        self._runner = threading.Thread(target=self._run, name="vindex-jobs", daemon=True)
        self._lock = filelock.FileLock(library.folder / "jobs.lock", timeout=0, thread_local=False)

    def start(self) -> None:
        if not self._roots:
            return
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise BusyError(
                "Another server runs this index's jobs. Leave out --root to serve searches only."
            ) from None
        except OSError as error:
            raise VindexError(f"Cannot keep jobs in {self._folder}: {error.strerror}.") from None
        for path in sorted(self._folder.glob("*.json")):
            values = json.loads(path.read_bytes())
            job = self._jobs[path.stem] = Job(**values | {"order": Order(**values["order"])})
            job.state = "queued" if job.is_open else job.state
        self._runner.start()

    def stop(self) -> None:
        """A running job stays open, and goes on after the next start."""
        if self._runner.is_alive():
            with self._changed:
                self._stopping = True
                self._cancel.set()
                self._changed.notify()
            self._runner.join()
            self._lock.release()

    def submit(self, order: Order) -> Job:
        self._check(order)
        with self._changed:
            if sum(job.is_open for job in self._jobs.values()) >= _MOST_WAITING:
                raise HTTPException(
                    429, f"{_MOST_WAITING:,} jobs are waiting already.", {"Retry-After": "60"}
                )
            job = Job(f"{time.time_ns():x}{uuid.uuid4().hex[:4]}", order)
            self._save(job)
            self._jobs[job.id] = job
            self._changed.notify()
            return dataclasses.replace(job)

    def all(self) -> list[Job]:
        with self._changed:
            return list(reversed(self._jobs.values()))

    def get(self, job_id: str) -> Job:
        if job_id not in self._jobs:
            raise NotFoundError(f"There is no job {job_id!r}.")
        return self._jobs[job_id]

    def cancel(self, job_id: str) -> Job:
        with self._changed:
            job = self.get(job_id)
            if job.state == "running":
                self._cancel.set()
            if job.is_open:
                job.state = "cancelled"
                self._save(job)
            return job

    def _check(self, order: Order) -> None:
        if not self._roots:
            raise HTTPException(
                403, "This server indexes nothing. Start it with --root FOLDER to allow that."
            )
        real = None
        with contextlib.suppress(ValueError):  # not a possible path
            real = Path(os.path.realpath(order.path)) if os.path.isabs(order.path) else None
        # `..` after a link leads one way on the disk and another as text, so it is not allowed.
        if (
            not real
            or ".." in Path(order.path).parts
            or not any(real.is_relative_to(os.path.realpath(root)) for root in self._roots)
        ):
            raise HTTPException(
                403,
                f"Only absolute paths under these folders may be indexed: {', '.join(self._roots)}",
            )
        if not real.exists():
            raise NotFoundError(f"There is no file or folder at {order.path}.")

    def _run(self) -> None:
        state: JobState
        while job := self._next():
            try:
                job.report, state = self._work(job), "done"
            except CancelledError:
                state = job.state
            except Exception as error:  # One job's failure must not end the runner.
                job.error, state = str(getattr(error, "detail", error)), "failed"
            with self._changed, contextlib.suppress(OSError):
                job.state, job.progress = state, None
                self._save(job)
                finished = [one for one in self._jobs.values() if not one.is_open]
                for old in finished[:-_MOST_FINISHED]:
                    (self._folder / f"{self._jobs.pop(old.id).id}.json").unlink()

    def _next(self) -> Job | None:
        with self._changed:
            while not self._stopping:
                for job in self._jobs.values():
                    if job.state == "queued":
                        job.state, self._cancel = "running", threading.Event()
                        return job
                self._changed.wait()
        return None

    def _work(self, job: Job) -> Report:
        order = job.order
        self._check(order)  # The roots may have changed since it was accepted.
        shared: Any = {"speech": order.speech, "cancel": self._cancel, "confine": self._roots}
        shared["progress"] = lambda progress: setattr(job, "progress", progress)
        details = order.model_dump(
            include={"asset_id", "metadata", "master", "timecode"}, exclude_none=True
        )
        if not details:
            return self._library.build(order.path, retry_failed=order.retry_failed, **shared)
        return Report(
            indexed=1, seconds=self._library.add(order.path, **details, **shared).duration or 0
        )

    def _save(self, job: Job) -> None:
        with atomic.replacing(self._folder / f"{job.id}.json") as draft:
            draft.write_text(json.dumps(job, default=to_json), encoding="ascii")
