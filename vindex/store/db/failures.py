"""Turns the errors of SQLite and the file system into messages that say what to do."""

import contextlib
import errno
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from vindex.errors import BusyError, UnavailableError


@contextlib.contextmanager
def explained(folder: Path) -> Iterator[None]:
    """For a block that uses the index in this folder. Errors about other files pass through."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        name = getattr(cause, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise _disk_full(folder, cause) from None
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise UnavailableError(
                f"The index in {folder} is damaged ({cause}). Restore a backup, or build a new one."
            ) from None
        if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            raise _not_permitted(folder, cause) from None
        if name.startswith("SQLITE_BUSY"):  # vindex's own writers wait on a lock file instead.
            raise BusyError(
                f"Another program, such as a database browser, has locked the index in {folder}. "
                "Close it and try again."
            ) from None
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise _disk_full(folder, error.strerror) from None
        path = Path(str(error.filename))
        if path.is_relative_to(folder) or folder.is_relative_to(path):
            raise _not_permitted(folder, error.strerror) from None
        raise


def _disk_full(folder: Path, cause: object) -> UnavailableError:
    return UnavailableError(
        f"The disk that holds {folder} is full or failing ({cause}). What was indexed is safe: "
        "free some space and run this again."
    )


def _not_permitted(folder: Path, cause: object) -> UnavailableError:
    return UnavailableError(f"Cannot use {folder} for an index: {cause}. Check its permissions.")
