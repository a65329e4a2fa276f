"""The part of a library that only the server's job queue uses."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Unpack

from vindex.errors import BusyError
from vindex.library import Library
from vindex.records import Building, Indexing, Report
from vindex.store import Snapshot, Transaction
from vindex.store.assets.jobs import StoredJob


class JobLibrary(Library):
    """Jobs are kept in the index, so that an item and the note that it is done commit together.

    The work fills in the caller's report as it goes, so a cancelled job can say what it did.
    """

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        return self._database.snapshot()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """It does not wait for a build. The first job makes the index, which is still empty."""
        while self._last_edit() is None:
            try:
                with self._database.writer(wait=0):
                    pass
            except BusyError:  # Another process is making it.
                time.sleep(0.05)
        with self._database.editor() as access, access.transaction() as transaction:
            yield transaction

    def build_for(
        self, job: StoredJob, path: str, report: Report, **options: Unpack[Building]
    ) -> None:
        self._build(path, options, report, last_edit=job.last_edit)

    def add_for(
        self, job: StoredJob, items: Sequence[Any], report: Report, **options: Unpack[Indexing]
    ) -> None:
        self._add_many(items, options, report, job.last_edit, job.id)
