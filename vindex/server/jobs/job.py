"""A job as the API shows it, and as the index stores it."""

import dataclasses
import datetime
import json
from dataclasses import dataclass, field
from typing import Literal

from vindex.records import Described, Progress, Report, to_json
from vindex.server.jobs.requests import JobRequest
from vindex.store.assets.jobs import StoredJob

_MOST_LISTED = 100  # of a job's items, ids and changes, in the listing of jobs
JobState = Literal["queued", "running", "done", "failed", "cancelled"]


@dataclass
class Job(Described):
    id: str
    """Also the `Webhook-Id` of the call that is made when it ends."""
    order: JobRequest
    """What was asked for."""
    state: JobState = "queued"
    """It has ended when it is neither `queued` nor `running`."""
    progress: Progress | None = None
    """How far it has got, while it runs."""
    report: Report | None = None
    """What it did, once it has ended. A cancelled job has one too."""
    error: str | None = None
    """Why it failed."""
    created: str | None = None
    """When it was queued: ISO 8601, in UTC."""
    started: str | None = None
    """When it began to run."""
    finished: str | None = None
    """When it ended."""
    asset_ids: list[str] = field(default_factory=list)
    """The ids of its items' assets or, for a path, of the assets that it made."""
    message: str | None = None
    """For people: what was left undone, and how to go on."""

    @classmethod
    def parse(cls, text: str | bytes) -> "Job":
        values = json.loads(text)
        report = values.get("report") and Report(**values["report"])
        order = JobRequest(**values["order"])
        return cls(**values | {"order": order, "report": report, "progress": None})

    @property
    def is_open(self) -> bool:
        return self.state in ("queued", "running")

    def json(self) -> str:
        return json.dumps(self, default=to_json)

    def stored(self, last_edit: int) -> StoredJob:
        return StoredJob(self.id, self.state, last_edit, self.abridged().json(), self.json())

    def abridged(self) -> "Job":
        report, items = self.report, self.order.items
        if report:
            report = dataclasses.replace(
                report,
                added=report.added[:_MOST_LISTED],
                items=report.items[:_MOST_LISTED],
                changes=report.changes[:_MOST_LISTED],
            )
        order = self.order.model_copy(update={"items": items and items[:_MOST_LISTED]})
        return dataclasses.replace(
            self, order=order, report=report, asset_ids=self.asset_ids[:_MOST_LISTED]
        )


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
