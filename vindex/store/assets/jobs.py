"""The server's indexing jobs, and the items that each has done. Their JSON is the server's."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import exists, func, select
from sqlalchemy.dialects.sqlite import insert

from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.schema import job_items, jobs

_OPEN_STATES = ("queued", "running")
IS_OPEN = jobs.c.state.in_(_OPEN_STATES)


@dataclass(frozen=True)
class StoredJob:
    id: str
    state: str
    last_edit: int  # the latest of the users' edits when it was ordered
    summary: str
    whole: str


def write(transaction: Transaction, job: StoredJob) -> None:
    statement = insert(jobs).values(vars(job))
    transaction.sql.execute(statement.on_conflict_do_update(["id"], set_=statement.excluded))
    if job.state not in _OPEN_STATES:
        transaction.sql.execute(job_items.delete().where(job_items.c.job == job.id))


def find(snapshot: Snapshot, job_id: str) -> StoredJob | None:
    row = snapshot.sql.execute(select(jobs).where(jobs.c.id == job_id)).first()
    return StoredJob(*row) if row else None


def first_open(snapshot: Snapshot) -> StoredJob | None:
    job_id = snapshot.sql.scalar(select(func.min(jobs.c.id)).where(IS_OPEN))
    return find(snapshot, job_id) if job_id else None


def any_open(snapshot: Snapshot) -> bool:
    return bool(snapshot.sql.scalar(select(exists().where(IS_OPEN))))


def summaries(snapshot: Snapshot, state: str | None, limit: int | None) -> Iterable[str]:
    """Newest first."""
    statement = select(jobs.c.summary).order_by(jobs.c.id.desc()).limit(limit)
    return snapshot.sql.scalars(statement.where(jobs.c.state == state) if state else statement)


def waiting_with(snapshot: Snapshot, text: str) -> list[str]:
    """The summaries of the queued jobs that contain this text."""
    tests = jobs.c.state == "queued", func.instr(jobs.c.summary, text) > 0
    return list(snapshot.sql.scalars(select(jobs.c.summary).where(*tests)))


def newest(snapshot: Snapshot) -> str | None:
    found: str | None = snapshot.sql.scalar(select(func.max(jobs.c.id)))
    return found


def counts(snapshot: Snapshot) -> dict[str, int]:
    statement = select(jobs.c.state, func.count()).group_by(jobs.c.state)
    return {state: count for state, count in snapshot.sql.execute(statement)}


def keep_newest_ended(transaction: Transaction, most: int) -> None:
    older = select(jobs.c.id).where(~IS_OPEN).order_by(jobs.c.id.desc()).offset(most)
    transaction.sql.execute(jobs.delete().where(jobs.c.id.in_(older)))


def note_done(transaction: Transaction, job_id: str, path: str, asset_id: str) -> None:
    """Call it in the transaction that adds the item, so that no restart adds it again."""
    if transaction.sql.scalar(select(exists().where(jobs.c.id == job_id, IS_OPEN))):
        row = {"job": job_id, "path": path, "asset_id": asset_id}
        transaction.sql.execute(job_items.insert().prefix_with("OR REPLACE"), row)


def done(snapshot: Snapshot, job_id: str) -> dict[str, str]:
    """The asset id of each path that the job has added."""
    statement = select(*job_items.c["path", "asset_id"]).where(job_items.c.job == job_id)
    return {path: asset_id for path, asset_id in snapshot.sql.execute(statement)}
