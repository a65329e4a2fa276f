"""Reads what the first format did not keep, such as a camcorder's dates, from each file's start."""

import contextlib

from vindex.errors import NotFoundError, UnreadableError
from vindex.indexer.writer import Writer
from vindex.media import tasks
from vindex.records import Progress
from vindex.store import assets, facts
from vindex.store.filters import Filter
from vindex.system.workers import WorkerPool


def complete_facts(writer: Writer) -> None:
    with writer.snapshot() as snapshot:
        holders = assets.holding(snapshot, facts.incomplete(snapshot), Filter())
    # A drive that is away may be slow to say so for each of its files.
    files = {content: one for content, (one, *_) in holders.items() if one.asset.state != "offline"}
    with contextlib.closing(WorkerPool(1)) as reader:
        for done, (content, entry) in enumerate(files.items()):
            writer.observer.report(Progress("scanning", done, len(files), done / len(files)))
            with writer.snapshot() as snapshot:
                known = facts.read(snapshot, content)
            try:
                footage = reader.call(tasks.facts.reread, entry.file_as_indexed(), known)
            except (NotFoundError, UnreadableError):
                continue
            with writer.transaction() as transaction:
                facts.replace(transaction, content, footage)
