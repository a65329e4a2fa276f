"""Indexing jobs. They run one at a time, and are kept in the index, so a restart takes them up."""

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
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import filelock

from vindex.errors import BusyError, CancelledError, NotFoundError, VindexError
from vindex.library.jobs import JobLibrary
from vindex.records import Report
from vindex.server.config import Config
from vindex.server.http.limits import too_busy
from vindex.server.jobs import old_files, requests
from vindex.server.jobs.job import Job, JobState, now
from vindex.server.jobs.requests import JobRequest
from vindex.server.jobs.webhook import Webhook
from vindex.server.telemetry import logs
from vindex.store import Snapshot
from vindex.store.assets import edits, jobs
from vindex.store.assets.jobs import StoredJob

_MOST_WAITING, _MOST_FINISHED = 10_000, 1_000
_NICENESS = 15
_PATIENCE_SECONDS = 5.0  # for a cancelled job to stop, and before trying a faulty index again
Result = TypeVar("Result")


@dataclass
class _Run:
    """The job that is running. It is the only one that is held in memory."""

    job: Job
    stored: StoredJob
    report: Report = field(default_factory=Report)
    cancel: threading.Event = field(default_factory=threading.Event)


class Jobs:
    def __init__(self, config: Config) -> None:
        # Its own library, so that no search ever runs on a thread or a model of low priority.
        self._library = JobLibrary(config.index, wait=math.inf)
        self._roots, self._folder = config.roots, self._library.folder / "jobs"
        self._changed = threading.Condition()  # Its holder may change jobs.
        self._run: _Run | None = None
        self._stopping = False
        self._runner = threading.Thread(target=self._run_all, name="vindex-jobs", daemon=True)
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
        old_files.take_up(self._library, self._folder)
        self._runner.start()

    def stop(self) -> None:
        """A running job stays open, and goes on after the next start."""
        if self._runner.is_alive():
            with self._changed:
                self._stopping = True
                if self._run:
                    self._run.cancel.set()
                self._changed.notify_all()
            self._runner.join()
            if self._webhook:
                self._webhook.stop()
        self._lock.release()
        self._library.close()

    def submit(self, order: JobRequest) -> Job:
        requests.check(order, self._roots)
        requests.hide_secrets(order)
        with self._changed, self._library.transaction() as transaction:
            job = _waiting_twin(transaction, order)
            if not job:
                if jobs.counts(transaction).get("queued", 0) >= _MOST_WAITING:
                    raise too_busy(f"{_MOST_WAITING:,} jobs are waiting already.", 60)
                job = Job(f"{time.time_ns():x}{uuid.uuid4().hex[:4]}", order, created=now())
            jobs.write(transaction, job.stored(edits.latest(transaction)))
            self._changed.notify_all()
        return job

    def all(self, state: JobState | None = None, limit: int | None = None) -> list[Job]:
        """Newest first, and abridged."""
        run = self._run
        texts = self._read(lambda snapshot: list(jobs.summaries(snapshot, state, limit)))
        listed = map(Job.parse, texts or ())
        return [run.job.abridged() if run and job.id == run.job.id else job for job in listed]

    def counts(self) -> dict[str, int]:
        return self._read(jobs.counts) or {}

    def is_running(self) -> bool:
        return self._run is not None

    def find(self, job_id: str) -> Job | None:
        """Once it has ended, it comes with every item, id and change."""
        if (run := self._run) and run.job.id == job_id and run.job.is_open:
            return run.job.abridged()
        stored = self._read(lambda snapshot: jobs.find(snapshot, job_id))
        if not stored:
            return None
        return Job.parse(stored.summary if stored.state == "queued" else stored.whole)

    def cancel(self, job_id: str) -> Job:
        with self._changed:
            if (run := self._run) and run.job.id == job_id:
                run.cancel.set()
                self._changed.wait_for(lambda: self._run is not run, _PATIENCE_SECONDS)
            # It never began, or it is in a step that cannot be interrupted, such as a download.
            if not (stored := self._read(lambda snapshot: jobs.find(snapshot, job_id))):
                raise NotFoundError(f"There is no job {job_id!r}.")
            if (job := Job.parse(stored.whole)).is_open:
                job = self._cancelled(job, run.report if run and run.job.id == job_id else None)
                self._end(job)
            return job

    def _read(self, query: Callable[[Snapshot], Result]) -> Result | None:
        """None if this server runs no jobs, or there is no index yet."""
        if self._roots:
            with contextlib.suppress(NotFoundError), self._library.snapshot() as snapshot:
                return query(snapshot)
        return None

    def _run_all(self) -> None:
        if sys.platform == "linux":  # Each thread has its own priority, and hands it down.
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)
        while not self._stopping:
            try:
                if run := self._next():
                    self._finish(run, self._work(run))
            except (VindexError, OSError) as error:  # A job that is still open is tried again.
                logs.event(logging.ERROR, "jobs not saved", error=str(error))
                with self._changed:
                    self._run = None
                    self._changed.wait_for(lambda: self._stopping, _PATIENCE_SECONDS)

    def _next(self) -> _Run | None:
        """Waits for an open job, and marks it as running. None if the server is stopping."""
        with self._changed:
            while not self._stopping:
                if stored := self._read(jobs.first_open):
                    job = Job.parse(stored.whole)
                    job.state, job.started = "running", job.started or now()
                    with self._library.transaction() as transaction:
                        jobs.write(transaction, job.stored(stored.last_edit))
                    logs.event(logging.INFO, "job running", job=job.id)
                    self._run = _Run(job, stored)
                    return self._run
                self._changed.wait()
        return None

    def _work(self, run: _Run) -> Job | None:
        """The job as it ended. None if the server is stopping."""
        job, order, report = run.job, run.job.order, run.report
        options: dict[str, Any] = order.options() | {
            "cancel": run.cancel,
            "confine": self._roots,
            "progress": lambda progress: setattr(job, "progress", progress),
        }
        try:
            requests.check(order, self._roots)  # The roots may have changed since it was submitted.
            if items := order.as_items():
                self._library.add_for(run.stored, items, report, **options)
                if order.path and report.items[0].error:
                    raise VindexError(report.items[0].error)
                ids = [outcome.asset_id for outcome in report.items if outcome.asset_id]
            else:
                self._library.build_for(run.stored, str(order.path), report, **options)
                ids = self._added_so_far(job)
        except CancelledError:
            return None if self._stopping else self._cancelled(job, report)
        except Exception as error:  # One job's failure must not end the runner.
            reason = getattr(error, "detail", None)
            if not (reason or isinstance(error, VindexError)):
                logs.event(logging.ERROR, "failure", error, job=job.id)
            return dataclasses.replace(job, state="failed", error=reason or str(error))
        return dataclasses.replace(job, state="done", report=report, asset_ids=ids)

    def _finish(self, run: _Run, ended: Job | None) -> None:
        with self._changed:
            stored = self._read(lambda snapshot: jobs.find(snapshot, run.job.id))
            if ended and stored and stored.state == "running":  # or `cancel` has ended it
                self._end(ended)
            self._run = None
            self._changed.notify_all()

    def _added_so_far(self, job: Job) -> list[str]:
        """The ids of the job's assets, also those from before a restart."""
        if job.order.as_items():
            return list((self._read(lambda snapshot: jobs.done(snapshot, job.id)) or {}).values())
        began = datetime.datetime.fromisoformat(str(job.started)).timestamp()
        return self._library.added_since(began, folder=job.order.path)

    def _cancelled(self, job: Job, report: Report | None) -> Job:
        if not job.started:
            message = "It was cancelled before it began, so nothing was changed."
            return dataclasses.replace(job, state="cancelled", message=message)
        ids = self._added_so_far(job)
        again = "Index the same folder again" if job.order.path else "Send the other items again"
        message = (
            f"It was cancelled after {len(ids):,} new video{'s' * (len(ids) != 1)}, and what it "
            f"finished stays in the index. "
            f"{again} to go on from there."
        )
        return dataclasses.replace(
            job, state="cancelled", report=report, asset_ids=ids, message=message
        )

    def _end(self, job: Job) -> None:
        job.progress, job.finished = None, now()
        if self._webhook:  # First, so that a crash may repeat a notice but never lose one.
            self._webhook.send(job.id, job.json().encode())
        with self._library.transaction() as transaction:
            jobs.write(transaction, job.stored(last_edit=0))
            jobs.keep_newest_ended(transaction, _MOST_FINISHED)
        if self._run and self._run.job.id == job.id:
            self._run.job = job
        level = logging.ERROR if job.error else logging.INFO
        logs.event(
            level, f"job {job.state}", job=job.id, assets=len(job.asset_ids), error=job.error
        )


def _waiting_twin(snapshot: Snapshot, order: JobRequest) -> Job | None:
    """A job for the same order that has not begun. It will find all that a second one would.

    An order that describes a file must still come after every job before it, to win over them.
    """
    if order.path is None:
        return None
    for job in map(Job.parse, jobs.waiting_with(snapshot, json.dumps(order.path))):
        if job.order == order and (not order.description() or job.id == jobs.newest(snapshot)):
            return job
    return None
