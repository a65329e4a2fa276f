"""The `Library` methods for the index as a whole: its status, checking it and backing it up."""

import contextlib
import dataclasses
import re
from pathlib import Path

from vindex.errors import DamagedError, NotFoundError
from vindex.library.base import LibraryBase
from vindex.query import overview
from vindex.records import PathLike, Status
from vindex.store.db import backup
from vindex.system import arguments


class Upkeep(LibraryBase):
    def status(self) -> Status:
        with self._reading() as (snapshot, _):
            status = overview.status(snapshot, self.folder)
        if self._database.allowed is None:
            return status
        # Its user must learn neither the server's paths nor anything about the other assets.
        return dataclasses.replace(
            status,
            folder="",
            model=re.split("[:/]", status.model)[0],
            grounder=Path(status.grounder).name,
            disk_bytes=0,
            attention=[],
        )

    def check(self) -> list[str]:
        """Read the whole index, and describe whatever is wrong with it."""
        with contextlib.suppress(NotFoundError, DamagedError), self._reading():
            pass  # This brings an outdated index up to date.
        with self._database.whole.snapshot() as snapshot:
            return overview.faults(snapshot, self.folder)

    def backup(self, folder: PathLike) -> Path:
        """Copy the index as it is now, while builds go on.

        The copy is verified before it replaces an earlier backup. A damaged index raises an error.
        """
        target = Path(arguments.path(folder))
        backup.write(self._database.whole, target)
        return target
