"""Copies an index as it is at one instant, while builds and searches go on."""

import contextlib
import os
import shutil
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from vindex.errors import UnavailableError, VindexError
from vindex.store.db.database import FILE, Database
from vindex.store.db.handles import Snapshot
from vindex.system import atomic

_VECTOR_FILES = "events-*.faiss"
_HEADER, _WITHOUT_LOG = b"SQLite format 3\0", b"\1\1"  # The latter is at byte 18.


def write(database: Database, target: Path) -> None:
    """An earlier backup is replaced in an order that keeps it whole for those who search it."""
    _require_replaceable(target)
    while True:
        before = set(database.folder.glob(_VECTOR_FILES))
        with database.snapshot() as snapshot, contextlib.ExitStack() as opened:
            # A build deletes a FAISS file once it has written the next. An open one stays readable.
            try:
                files = {path.name: opened.enter_context(path.open("rb")) for path in before}
            except FileNotFoundError:
                continue
            if set(database.folder.glob(_VECTOR_FILES)) == before:
                return _copy(snapshot, files, target)


def _copy(snapshot: Snapshot, files: Mapping[str, BinaryIO], target: Path) -> None:
    try:
        target.mkdir(parents=True, exist_ok=True)
        for name, file in files.items():
            with atomic.replacing(target / name) as draft, draft.open("wb") as copy:
                shutil.copyfileobj(file, copy)
                copy.flush()
                os.fsync(copy.fileno())
        with (
            atomic.replacing(target / FILE) as draft,
            contextlib.closing(sqlite3.connect(draft)) as connection,
        ):
            snapshot.driver.backup(connection)
            # With no log beside it, the file can be replaced under a server that has it open.
            connection.execute("PRAGMA journal_mode = DELETE")
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", error)
        raise UnavailableError(f"Cannot write a backup to {target}: {cause}.") from None
    for old in target.glob(_VECTOR_FILES):
        with contextlib.suppress(PermissionError):  # Windows keeps a mapped file until later.
            if old.name not in files:
                old.unlink()


def _require_replaceable(target: Path) -> None:
    """Any write to a backup turns its log on, and makes it an index that may be in use."""
    with contextlib.suppress(OSError), (target / FILE).open("rb") as file:
        header = file.read(20)
        if not (header.startswith(_HEADER) and header.endswith(_WITHOUT_LOG)):
            raise VindexError(
                f"{target} holds an index that is not merely an earlier backup. Choose another "
                "folder, or delete that one first."
            )
