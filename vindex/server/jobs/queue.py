"""Indexing jobs. They run one at a time, and each is a file, so that a restart takes them up."""

import contextlib
import dataclasses
import datetime
import json
import logging
import math
import os
import sys
import threading
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import filelock

from vindex.errors import BusyError, CancelledError, UnavailableError, VindexError
from vindex.library import Library
from vindex.records import Progress, Report, to_json
from vindex.server.config import Config
from vindex.server.http.limits import too_busy
from vindex.server.jobs import requests
from vindex.server.jobs.requests import JobRequest
from vindex.server.jobs.webhook import Webhook
from vindex.server.telemetry import logs
from vindex.system import atomic

_MOST_WAITING, _MOST_FINISHED = 10_000, 1_000
_MOST_LISTED = 100  # of each list in a job, in memory and in the listing of jobs
_NICENESS = 15
JobState = Literal["queued", "running", "done", "failed", "cancelled"]


@dataclass
class Job:
    id: str
    order: JobRequest
    state: JobState = "queued"
    progress: Progress | None = None
    report: Report | None = None
    error: str | None = None
    created: str | None = None  # ISO 8601, UTC
    started: str | None = None
    finished: str | None = None
    asset_ids: list[str] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return self.state in ("queued", "running")


class Jobs:
    def __init__(self, config: Config) -> None:
        # Its own, so that no search ever runs on a thread or a model of low priority.
        self._library = Library(config.index, wait=math.inf)
        self._roots, self._folder = config.roots, self._library.folder / "jobs"
        self._jobs: dict[str, Job] = {}
        self._changed = threading.Condition()
        self._cancel, self._stopping = threading.Event(), False
        self._is_running = False
        self._runner = threading.Thread(target=self._run, name="vindex-jobs", daemon=True)
        self._lock = filelock.FileLock(f"{self._folder}.lock", timeout=0, thread_local=False)
        self._webhook = None
        if config.webhook and config.webhook_secret:
            self._webhook = Webhook(config.webhook, config.webhook_secret, self._folder / "notices")

        if self._roots:
            self._claim()

    def _claim(self) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise BusyError(
                "Another server runs this index's jobs. Leave out --root to serve searches only."
            ) from None
        except OSError as error:
            raise VindexError(f"Cannot keep jobs in {self._folder}: {error.strerror}.") from None

    def start(self) -> None:
        if not self._roots:
            return
        if self._webhook:
            self._webhook.start()
        for path in sorted(self._folder.glob("*.json")):
            if job := _read(path):
                job.state = "queued" if job.is_open else job.state
                self._jobs[job.id] = _abridged(job)
        self._runner.start()

    def stop(self) -> None:
        """A running job stays open, and goes on after the next start."""
        if self._runner.is_alive():
            with self._changed:
                self._stopping = True
                self._cancel.set()
                self._changed.notify()
            self._runner.join()
            if self._webhook:
                self._webhook.stop()
            self._lock.release()
        self._library.close()

    def submit(self, order: JobRequest) -> Job:
        requests.check(order, self._roots)
        with self._changed:
            # One that has not begun will find all that a second would. Lists are kept abridged.
            for job in self._jobs.values() if order.path else ():
                if job.state == "queued" and job.order == order:
                    return job
            if sum(job.is_open for job in self._jobs.values()) >= _MOST_WAITING:
                raise too_busy(f"{_MOST_WAITING:,} jobs are waiting already.", 60)
            job = Job(f"{time.time_ns():x}{uuid.uuid4().hex[:4]}", order, created=_now())
            self._save(job)
            self._changed.notify()
            return job

    def all(self) -> list[Job]:
        with self._changed:
            return list(reversed(self._jobs.values()))

    def is_running(self) -> bool:
        return self._is_running

    def find(self, job_id: str) -> Job | None:
        """Unlike `all`, with every item and id once it has ended."""
        with self._changed:
            job = self._jobs.get(job_id)
            if job and job.state == "done":
                return _read(self._path(job_id)) or job
            return job and dataclasses.replace(job)

    def cancel(self, job_id: str) -> Job:
        with self._changed:
            job = self._jobs[job_id]
            if job.state == "running":
                self._cancel.set()
            if job.is_open:
                self._end(dataclasses.replace(job, state="cancelled"))
            return self._jobs[job_id]

    def _run(self) -> None:
        if sys.platform == "linux":  # where a thread has its own, and hands it to those it starts
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)
        while listed := self._next():
            self._is_running = True
            job = self._work(listed)
            self._is_running = False
            with self._changed:
                if job and self._jobs.get(job.id) is listed:  # and so it was not cancelled
                    self._end(job)

    def _next(self) -> Job | None:
        with self._changed:
            while not self._stopping:
                for job in self._jobs.values():
                    if job.state == "queued":
                        job.state, self._cancel = "running", threading.Event()
                        job.started = job.started or _now()
                        logs.event(logging.INFO, "job running", job=job.id)
                        return job
                self._changed.wait()
        return None

    def _work(self, listed: Job) -> Job | None:
        """None if it was stopped."""
        try:
            if not (whole := _read(self._path(listed.id))):
                raise UnavailableError("The job's file was lost.")
            with self._changed:
                if self._jobs.get(listed.id) is listed:
                    self._write(dataclasses.replace(whole, started=listed.started))
            requests.check(whole.order, self._roots)  # The roots may have changed since then.
            report, ids = requests.carry_out(
                self._library,
                whole.order,
                datetime.datetime.fromisoformat(str(listed.started)).timestamp(),
                cancel=self._cancel,
                confine=self._roots,
                progress=lambda progress: setattr(listed, "progress", progress),
            )
        except CancelledError:
            return None
        except Exception as error:  # One job's failure must not end the runner.
            reason = getattr(error, "detail", None)
            if not (reason or isinstance(error, VindexError)):
                logs.event(logging.ERROR, "failure", error, job=listed.id)
            return dataclasses.replace(listed, state="failed", error=reason or str(error))
        return dataclasses.replace(
            whole, state="done", started=listed.started, report=report, asset_ids=ids
        )

    def _end(self, job: Job) -> None:
        job.progress, job.finished = None, _now()
        level = logging.ERROR if job.error else logging.INFO
        logs.event(
            level, f"job {job.state}", job=job.id, assets=len(job.asset_ids), error=job.error
        )
        try:
            if self._webhook:  # First, so that a crash may repeat a notice but never lose one.
                self._webhook.send(job.id, _json(job))
            self._save(job)
            for old in [one for one in self._jobs.values() if not one.is_open][:-_MOST_FINISHED]:
                self._path(self._jobs.pop(old.id).id).unlink(missing_ok=True)
        except (OSError, UnavailableError) as error:
            self._jobs[job.id] = _abridged(job)
            logs.event(logging.ERROR, "job not saved", job=job.id, error=str(error))

    def _path(self, job_id: str) -> Path:
        return self._folder / f"{job_id}.json"

    def _save(self, job: Job) -> None:
        self._write(job)
        self._jobs[job.id] = _abridged(job)

    def _write(self, job: Job) -> None:
        try:
            with atomic.replacing(self._path(job.id)) as draft:
                draft.write_bytes(_json(job))
        except OSError as error:
            raise UnavailableError(
                f"Cannot keep jobs in {self._folder}: {error.strerror}."
            ) from None


def _now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")


def _json(job: Job) -> bytes:
    return json.dumps(job, default=to_json).encode()


def _read(path: Path) -> Job | None:
    try:
        values = json.loads(path.read_bytes())
        report = values.get("report") and Report(**values["report"])
        return Job(
            **values | {"id": path.stem, "order": JobRequest(**values["order"]), "report": report}
        )
    except Exception as error:  # Whatever is wrong with one job's file, the others still run.
        logs.event(logging.WARNING, "job unreadable", file=str(path), error=repr(error))
        return None


def _abridged(job: Job) -> Job:
    """A thousand jobs of 100,000 files each must not fill the memory."""
    report, items = job.report, job.order.items
    return dataclasses.replace(
        job,
        order=job.order.model_copy(update={"items": items and items[:_MOST_LISTED]}),
        asset_ids=job.asset_ids[:_MOST_LISTED],
        report=report
        and dataclasses.replace(
            report, added=report.added[:_MOST_LISTED], items=report.items[:_MOST_LISTED]
        ),
    )
