"""The index as a whole."""

import contextlib
import dataclasses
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
        return dataclasses.replace(status, disk_bytes=0, attention=[])  # They tell of all assets.

    def check(self) -> list[str]:
        """Read the whole index, and describe whatever is wrong with it."""
        with contextlib.suppress(NotFoundError, DamagedError), self._reading():
            pass  # An index of the first format has its events found.
        with self._database.whole.snapshot() as snapshot:
            return overview.faults(snapshot, self.folder)

    def backup(self, folder: PathLike) -> Path:
        """Copy the index as it is now, while builds go on. An earlier backup there is replaced."""
        target = Path(arguments.path(folder))
        backup.write(self._database.whole, target)
        return target
