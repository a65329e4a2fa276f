"""Copies an index as it is at one instant, while builds and searches go on.

The index is only read, so one of an older format is copied in that format. The copy is made in a
hidden folder and verified there, and only then takes the place of an earlier backup.
"""

import contextlib
import itertools
import os
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from vindex import migrations
from vindex.errors import DamagedError, UnavailableError, VindexError
from vindex.store.db import check
from vindex.store.db.connection import connect
from vindex.store.db.database import FILE, Database, engine_for
from vindex.store.db.handles import Snapshot

_VECTOR_FILES = "events-*.faiss"
_DRAFT_FOLDER = ".vindex-backup"
# Bytes 18 and 19 of an SQLite file are 1 unless it uses a write-ahead log.
_HEADER, _WITHOUT_LOG = b"SQLite format 3\0", b"\1\1"


def write(database: Database, target: Path) -> None:
    import filelock

    with database.unmigrated():  # If there is no index, raise before making any folder.
        _require_replaceable(target, database.folder)
    draft = target / _DRAFT_FOLDER
    with contextlib.ExitStack() as cleanup:
        with _writing_to(target):
            target.mkdir(parents=True, exist_ok=True)
            cleanup.enter_context(filelock.FileLock(target / "backup.lock"))
            _clear_drafts(target)
            cleanup.callback(_clear_drafts, target)
            draft.mkdir()
        with _frozen(database) as (connection, vector_files), _writing_to(target):
            _copy(connection, vector_files, draft)
        with _writing_to(target):
            if fault := _first_fault(draft):
                raise DamagedError(
                    f"The index in {database.folder} is damaged, so no backup was made, and any "
                    f"earlier one in {target} is unchanged. {fault}"
                )
            _require_replaceable(target, database.folder)  # Copying may have taken minutes.
            _publish(draft, target)


@contextlib.contextmanager
def _frozen(database: Database) -> Iterator[tuple[Connection, Mapping[str, BinaryIO]]]:
    """A read transaction, and the FAISS files that were there when it began, by name."""
    while True:
        paths = set(database.folder.glob(_VECTOR_FILES))
        with database.unmigrated() as (connection, _), contextlib.ExitStack() as opened:
            # A build deletes a FAISS file once it has written the next. An open one stays readable.
            try:
                files = {path.name: opened.enter_context(path.open("rb")) for path in paths}
            except FileNotFoundError:
                continue
            if set(database.folder.glob(_VECTOR_FILES)) == paths:
                yield connection, files
                return


def _copy(source: Connection, vector_files: Mapping[str, BinaryIO], draft: Path) -> None:
    for name, file in vector_files.items():
        with (draft / name).open("wb") as copy:
            shutil.copyfileobj(file, copy)
            copy.flush()
            os.fsync(copy.fileno())
    with contextlib.closing(sqlite3.connect(draft / FILE)) as destination:
        Snapshot(source).driver.backup(destination)
        # With no log beside it, the file can be replaced under a server that has it open.
        destination.execute("PRAGMA journal_mode = DELETE")


def _first_fault(draft: Path) -> str | None:
    """The checks know only today's format, so an older copy is migrated and then rolled back."""
    engine = engine_for(lambda: connect((draft / FILE).as_uri()), "BEGIN")
    try:
        with engine.connect() as connection:  # It never commits.
            snapshot = Snapshot(connection)
            if fault := next(check.database_faults(snapshot), None):
                return fault
            migrations.upgrade(connection)
            return next(check.space_faults(snapshot, draft), None)
    except DatabaseError as error:
        if isinstance(error.orig, sqlite3.OperationalError):
            raise error.orig from None
        return f"SQLite reports: {error.orig}."
    finally:
        engine.dispose()


def _publish(draft: Path, target: Path) -> None:
    """In this order, a server that reads the backup never finds a FAISS file missing."""
    names = [path.name for path in draft.glob(_VECTOR_FILES)]
    for name in (*names, FILE):
        (draft / name).replace(target / name)
    for path in target.glob(_VECTOR_FILES):
        if path.name not in names:
            with contextlib.suppress(PermissionError):  # Windows cannot delete a mapped file.
                path.unlink()


def _clear_drafts(target: Path) -> None:
    """Also those that killed backups left, which earlier versions gave random names."""
    files = (target.glob(f".vindex-*/{name}") for name in (FILE, _VECTOR_FILES))
    for folder in {target / _DRAFT_FOLDER, *(file.parent for file in itertools.chain(*files))}:
        shutil.rmtree(folder, ignore_errors=True)


def _require_replaceable(target: Path, source: Path) -> None:
    """Any write to a backup turns its log on, and so marks it as an index that may be in use."""
    with contextlib.suppress(OSError), (target / FILE).open("rb") as file:
        header = file.read(20)
        is_backup = header.startswith(_HEADER) and header.endswith(_WITHOUT_LOG)
        if not is_backup or target.samefile(source):
            raise VindexError(
                f"{target} holds an index that is not merely an earlier backup. Choose another "
                "folder, or delete that one first."
            )


@contextlib.contextmanager
def _writing_to(target: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", error)
        raise UnavailableError(f"Cannot write a backup to {target}: {cause}.") from None
