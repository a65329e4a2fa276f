"""A log of users' changes and removals, so that a build or job submitted earlier keeps them.

Say that a job is queued to index a folder, and a user then removes one of its files from the index.
The job must not add that file back. So a build or job records the `latest` edit's number when it is
submitted, and passes it to the functions here as `after`. That holds across waits and restarts.

An edit's subject is "id ID", "path PATH", or "file INODE SIZE-AND-DATE PATH". The last recognises a
removed file after it has been renamed.
"""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from sqlalchemy import exists, func, select

from vindex.store.assets.jobs import IS_OPEN
from vindex.store.assets.locations import AssetLocation
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.sets import among_names
from vindex.store.schema import edits, jobs
from vindex.system import limits, names, stamps
from vindex.system.disk import File


def latest(snapshot: Snapshot) -> int:
    number: int | None = snapshot.driver.execute("SELECT max(number) FROM edits").fetchone()[0]
    return number or 0


def note_change(transaction: Transaction, asset_id: str, change: Mapping[str, Any]) -> None:
    _note(transaction, [f"id {asset_id}"], json.dumps(change))


def note_removal(
    transaction: Transaction,
    ids: Sequence[str],
    paths: Iterable[str],
    locations: Iterable[AssetLocation],
) -> None:
    """Logs removed ids, the folders or files that were named, and where the assets' files were."""
    subjects = [f"id {asset_id}" for asset_id in ids]
    transaction.sql.execute(edits.delete().where(among_names(edits.c.subject, subjects)))
    subjects += map(_path_subject, paths)
    for asset in locations:
        subjects.append(_file_prefix(asset) + asset.path)
        subjects += [] if asset.vacated else [_path_subject(asset.path)]
    _note(transaction, subjects, None)


def changes_to(snapshot: Snapshot, after: int, ids: Sequence[str]) -> list[dict[str, Any]]:
    """The later changes to the assets with these ids, in the order in which they were made."""
    if latest(snapshot) <= after:
        return []
    is_theirs = among_names(edits.c.subject, [f"id {asset_id}" for asset_id in ids])
    statement = select(edits.c.change).where(is_theirs, edits.c.number > after)
    changes = snapshot.sql.scalars(statement.order_by(edits.c.number))
    return [json.loads(change) for change in changes if change]


def was_removed(
    snapshot: Snapshot, after: int, *, path: str | None = None, asset_id: str | None = None
) -> bool:
    """Whether this id, this file or a folder above it was removed after that edit."""
    if latest(snapshot) <= after:
        return False
    places = [path, *map(str, PurePath(path).parents)] if path else []
    subjects = [*map(_path_subject, places), *([f"id {asset_id}"] if asset_id else [])]
    tests = edits.c.subject.in_(subjects), edits.c.number > after, edits.c.change.is_(None)
    return bool(snapshot.sql.scalar(select(exists().where(*tests))))


def removed_as(snapshot: Snapshot, after: int, file: File) -> list[str]:
    """The paths that this file had when it was removed after that edit. Copies do not count."""
    if latest(snapshot) <= after:
        return []
    prefix = _file_prefix(file)
    # The prefix ends in a space, and "!" is the next character, so this is a range of the index.
    has_prefix = (edits.c.subject >= prefix) & (edits.c.subject < f"{prefix[:-1]}!")
    statement = select(edits.c.subject).where(has_prefix, edits.c.number > after)
    return [subject.removeprefix(prefix) for subject in snapshot.sql.scalars(statement)]


def _path_subject(path: str) -> str:
    return f"path {PurePath(names.composed(path))}"


def _file_prefix(place: AssetLocation | File) -> str:
    return f"file {place.inode} {stamps.size_and_date(place.stamp)} "


def _note(transaction: Transaction, subjects: Sequence[str], change: str | None) -> None:
    """Also deletes expired edits, but for those that an unfinished job still has to respect."""
    now = time.time()
    oldest_job = select(func.min(jobs.c.last_edit)).where(IS_OPEN).scalar_subquery()
    is_old = edits.c.time < now - limits.REMEMBERED_DAYS * 86_400
    is_needless = edits.c.number <= func.coalesce(oldest_job, edits.c.number)
    transaction.sql.execute(edits.delete().where(is_old, is_needless))
    if rows := [{"subject": subject, "change": change, "time": now} for subject in subjects]:
        transaction.sql.execute(edits.insert(), rows)
