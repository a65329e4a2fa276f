"""Connections to an index. Readers never wait, and one build at a time holds the writer's lock.

Between two of a build's transactions, an editor may have one of its own.
"""

import collections
import contextlib
import errno
import math
import os
import socket
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from vindex import migrations
from vindex.errors import BusyError, ForbiddenError, NotFoundError, UnavailableError, VindexError
from vindex.store.assets.conditions import Filter
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.local_disk import refuse_network
from vindex.store.db.write_lock import Turns
from vindex.store.text import names
from vindex.system.names import folded

FILE = "index.sqlite"
_BUSY_SECONDS = 30
_BATCH_SECONDS = 0.1
_PAGES_AT_ONCE = 1024
_LEAST_TURN_SECONDS = 5.0  # No one is refused for a transaction that is merely under way.
Item = TypeVar("Item")


class WriteAccess:
    """The right to write to an index."""

    def __init__(self, database: "Database", connection: Connection, turns: Turns) -> None:
        self.snapshot, self._connection, self._turns = database.snapshot, connection, turns

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self._turns.take(), self._connection.begin():
            yield (transaction := Transaction(self._connection))
            names.refresh(transaction)

    def each(self, items: Iterable[Item], step: Callable[[Transaction, Item], object]) -> None:
        """Any number of small steps, in transactions so brief that an editor hardly waits."""
        waiting = collections.deque(items)
        while waiting:
            with self.transaction() as transaction:
                end = time.monotonic() + _BATCH_SECONDS
                step(transaction, waiting.popleft())
                while waiting and time.monotonic() < end:
                    step(transaction, waiting.popleft())

    def shrink(self) -> None:
        """Gives the pages that deleted rows left empty back to the disk."""
        run = Snapshot(self._connection).driver.execute
        if run("PRAGMA auto_vacuum").fetchone() == (0,):  # A file of the first format, once.
            with self._turns.take(), contextlib.suppress(sqlite3.OperationalError):  # no room
                run("VACUUM")
            return
        while run("PRAGMA freelist_count").fetchone()[0]:
            with self._turns.take():
                run(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})").fetchall()


class Database:
    def __init__(self, folder: Path, wait: float) -> None:
        self.folder, self._wait = folder, wait
        self._readers = _engine(self._connect_reader, "BEGIN")
        self._identity: tuple[int, int] | None = None
        self._closed = False
        self._process: int | None = None  # that first used it

    def close(self) -> None:
        self._closed = True
        self._readers.dispose()

    @contextlib.contextmanager
    def snapshot(self, allowed: Filter | None = None) -> Iterator[Snapshot]:
        with self._plain_errors():
            if self._exists():
                with self._readers.begin() as connection:
                    version = self._version(connection)
                    if version == migrations.revisions()[-1]:
                        yield Snapshot(connection, allowed)
                        return
                if version:
                    with self.writer():  # which migrates
                        pass
                    with self._readers.begin() as connection:
                        yield Snapshot(connection, allowed)
                        return
        raise NotFoundError(
            f"There is no index in {self.folder} yet. Make one: vindex build FOLDER"
        )

    @contextlib.contextmanager
    def writer(
        self, check_cancelled: Callable[[], None] = lambda: None, wait: float | None = None
    ) -> Iterator[WriteAccess]:
        """For a build: only its holder adds or deletes videos, or writes the FAISS file."""
        with self._plain_errors():
            refuse_network(self.folder)
            if self._exists():
                with self._readers.begin() as reader:
                    self._version(reader)  # A newer index is refused before anything is touched.
            self.folder.mkdir(parents=True, exist_ok=True)
            with (
                self._lock(check_cancelled, self._wait if wait is None else wait),
                self._access(math.inf) as access,
            ):
                yield access

    @contextlib.contextmanager
    def editor(self, wait: float = _LEAST_TURN_SECONDS) -> Iterator[WriteAccess]:
        """For changing and removing assets. It waits for a build's transaction, not for its end."""
        with self.snapshot():  # which migrates, and where there is no index makes none
            refuse_network(self.folder)
        with self._plain_errors(), self._access(max(self._wait, wait)) as access:
            yield access

    @contextlib.contextmanager
    def _access(self, wait: float) -> Iterator[WriteAccess]:
        turns, engine = Turns(self.folder, wait), _engine(self._connect_writer, "BEGIN IMMEDIATE")
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(engine.dispose)
            with turns.take():
                connection = cleanup.enter_context(engine.connect())
                with connection.begin():
                    if self._version(connection) != migrations.revisions()[-1]:
                        migrations.upgrade(connection)
                        names.refresh(Transaction(connection))
            # Only now: while tables are being rebuilt, foreign keys would delete child rows.
            raw = Snapshot(connection).driver
            raw.execute("PRAGMA foreign_keys = ON")
            # SQLite deletes its log files when a writer is the last to close, and a user who
            # may only read the folder cannot make them again. So a reader closes last.
            self._exists()
            with self._readers.begin() as reader:
                self._version(reader)
            yield WriteAccess(self, connection, turns)
            with contextlib.suppress(BusyError), turns.take(wait=0):
                raw.execute("PRAGMA busy_timeout = 0")  # A busy reader only postpones this.
                raw.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _exists(self) -> bool:
        """If another index has taken this one's place, the connections to the old are dropped."""
        if self._closed:
            raise VindexError("This Library is closed. Open another.")
        self._process = self._process or os.getpid()
        if self._process != os.getpid():  # Its connections, threads and workers are the parent's.
            raise VindexError("This Library was used before the process forked. Open another.")
        file = self.folder / FILE
        identity = None
        if file.is_file():
            # A copy without a log is taken to be frozen, so it must not be written over unnoticed.
            status = file.stat()
            identity = status.st_ino, 0 if os.path.exists(f"{file}-wal") else status.st_mtime_ns
        if identity != self._identity:
            self._identity = identity
            self._readers.dispose()
        return identity is not None

    def _version(self, connection: Connection) -> str | None:
        run = connection.exec_driver_sql
        if not run("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").first():
            if run("SELECT 1 FROM sqlite_master").first():
                raise UnavailableError(
                    f"{self.folder / FILE} is another program's database. Use another --index."
                )
            return None
        version: str | None = run("SELECT version_num FROM alembic_version").scalar()
        if version not in migrations.revisions():
            raise UnavailableError(
                f"The index in {self.folder} has format {version}, from a newer vindex. Upgrade "
                "vindex to open it."
            )
        return version

    def _connect_reader(self) -> sqlite3.Connection:
        file = self.folder / FILE
        # With no log and no right to make one, SQLite opens a file only if told that it is frozen.
        frozen = not os.access(self.folder, os.W_OK) and not Path(f"{file}-wal").exists()
        if not frozen:
            refuse_network(self.folder)
        connection = _connect(f"{file.as_uri()}?{'immutable=1' if frozen else 'mode=ro'}")
        connection.execute("PRAGMA cache_size = -16000")
        connection.create_function("folded", 1, _folded, deterministic=True)
        return connection

    def _connect_writer(self) -> sqlite3.Connection:
        connection = _connect((self.folder / FILE).as_uri())
        for pragma in (
            "page_size = 16384",  # holds a block of features; it counts only for a new file
            "auto_vacuum = INCREMENTAL",  # likewise
            "journal_mode = WAL",
            "synchronous = NORMAL",
            "journal_size_limit = 67108864",
        ):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    @contextlib.contextmanager
    def _lock(self, check_cancelled: Callable[[], None], wait: float) -> Iterator[None]:
        import filelock

        lock = filelock.FileLock(self.folder / "writer.lock")
        holder = self.folder / "writer.txt"
        deadline = time.monotonic() + wait
        while not lock.is_locked:
            try:
                lock.acquire(timeout=min(0.2, wait), poll_interval=0.01)
            except filelock.Timeout:
                check_cancelled()
                if time.monotonic() >= deadline:
                    raise self._busy(holder) from None
        try:
            with contextlib.suppress(OSError):  # A full disk must not prevent removing assets.
                holder.write_text(
                    f"process {os.getpid()} on {socket.gethostname()}, since {time.ctime()}",
                    encoding="utf-8",
                )
            yield
        finally:
            holder.unlink(missing_ok=True)
            lock.release()

    @contextlib.contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = getattr(error, "orig", error)
            name = getattr(cause, "sqlite_errorname", "")
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise self._full(str(cause)) from None
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise UnavailableError(
                    f"The index in {self.folder} is damaged ({cause}). Restore a copy, or build a "
                    "new one."
                ) from None
            if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise self._forbidden(str(cause)) from None
            if name.startswith("SQLITE_BUSY"):  # vindex's own writers wait on a lock file.
                raise BusyError(
                    f"Another program, such as a database browser, has locked {self.folder / FILE}."
                    " Close it and try again."
                ) from None
            raise
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise self._full(str(error.strerror)) from None
            place = Path(str(error.filename))
            if place.is_relative_to(self.folder) or self.folder.is_relative_to(place):
                raise self._forbidden(str(error.strerror)) from None
            raise

    def _busy(self, holder: Path) -> BusyError:
        who = "another process"
        with contextlib.suppress(OSError):
            who = holder.read_text(encoding="utf-8") or who
        return BusyError(
            f"The index in {self.folder} is being written by {who}. Searching works meanwhile; "
            "try this again when it has finished."
        )

    def _full(self, cause: str) -> VindexError:
        return UnavailableError(
            f"The disk that holds {self.folder} is full or failing ({cause}). What was indexed is "
            "safe: free some space and run this again."
        )

    def _forbidden(self, cause: str) -> VindexError:
        return UnavailableError(
            f"Cannot use {self.folder} for an index: {cause}. Check its permissions."
        )


@dataclass(frozen=True)
class View:
    """An index as one caller has it. With a filter, it has only those assets and cannot write."""

    database: Database
    allowed: Filter | None = None  # None for the index's owner

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        return self.database.snapshot(self.allowed)

    def narrowed(self, allowed: Filter) -> "View":
        return View(self.database, allowed & (self.allowed or Filter()))

    @property
    def whole(self) -> Database:
        if self.allowed is not None:
            raise ForbiddenError("This access is restricted: it can only search and read assets.")
        return self.database

    def writer(
        self, check_cancelled: Callable[[], None] = lambda: None, wait: float | None = None
    ) -> AbstractContextManager[WriteAccess]:
        return self.whole.writer(check_cancelled, wait)

    def editor(self) -> AbstractContextManager[WriteAccess]:
        return self.whole.editor()


def _connect(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(
        uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )


def _folded(name: bytes) -> bytes:
    return os.fsencode(folded(os.fsdecode(name)))


def _engine(connect: Any, begin: str) -> Engine:
    """pysqlite would commit DDL by itself and read without a transaction, so BEGIN is explicit."""
    engine = sqlalchemy.create_engine(
        "sqlite://", creator=connect, poolclass=sqlalchemy.QueuePool, max_overflow=-1
    )
    sqlalchemy.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine
