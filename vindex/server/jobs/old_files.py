"""Takes up the jobs of format 0002, which kept each in a JSON file beside the index."""

import logging
from pathlib import Path

from vindex.library.jobs import JobLibrary
from vindex.server.jobs.job import Job
from vindex.server.telemetry import logs
from vindex.store import Transaction
from vindex.store.assets import edits, jobs, locations
from vindex.system import arguments


def take_up(library: JobLibrary, folder: Path) -> None:
    for path in sorted(folder.glob("*.json")):
        try:
            job = Job.parse(path.read_bytes())
        except Exception as error:  # Whatever is wrong with one job's file, the others still run.
            logs.event(logging.WARNING, "job unreadable", file=str(path), error=repr(error))
            continue
        with library.transaction() as transaction:
            if not jobs.find(transaction, job.id):
                _store(transaction, job)
        path.unlink()


def _store(transaction: Transaction, job: Job) -> None:
    """A job that was interrupted kept no note of the items that it had done.

    Doing one again could undo a user's edit, so each whose asset looks as if it was added is done.
    """
    was_interrupted = job.is_open and job.started is not None
    done = {}
    for item in job.order.as_items() if was_interrupted else ():
        asset = locations.at_path(transaction, arguments.footage(item["path"]))
        if asset and asset.described and item.get("asset_id") in (None, asset.asset_id):
            done[asset.path] = asset.asset_id
    if done:
        job.message = (
            f"An older vindex began this job. {len(done):,} of its items were in the index "
            "already, and were left as they are. Send them again if they were meant to change."
        )
    # The log's first edits are the removals that were made since the interrupted job began.
    jobs.write(transaction, job.stored(0 if was_interrupted else edits.latest(transaction)))
    for path, asset_id in done.items():
        jobs.note_done(transaction, job.id, path, asset_id)
