"""Connections to an index's SQLite file.

There are three kinds of access. Any number of *snapshots* read, and never wait for a write. One
*writer* at a time runs a build. An *editor* makes small changes between the writer's transactions.
An index of an older format is migrated before any of them begins.
"""

import collections
import contextlib
import logging
import math
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import sqlalchemy
from sqlalchemy import Connection, Engine

from vindex import migrations
from vindex.errors import BusyError, ForbiddenError, NotFoundError, UnavailableError, VindexError
from vindex.store.assets.conditions import Filter
from vindex.store.db import failures
from vindex.store.db.connection import connect
from vindex.store.db.handles import Snapshot, Transaction
from vindex.store.db.local_disk import refuse_network
from vindex.store.db.write_lock import TransactionLock, WriterLock
from vindex.store.text import names, reindexing
from vindex.system.names import unaccented

log = logging.getLogger(__name__)

FILE = "index.sqlite"
OLDEST_SQLITE = (3, 35)  # for DROP COLUMN and RETURNING
_BATCH_SECONDS = 0.1  # the length of a transaction in `WriteAccess.each`
_VACUUM_PAGES = 4096  # freed in one transaction
_LEAST_EDITOR_WAIT = 5.0  # seconds, so that no edit is refused over an ordinary transaction
_MIGRATING = "Migrating the index to this version's format, once."
Item = TypeVar("Item")


class WriteAccess:
    """The right to write to an index."""

    def __init__(self, database: "Database", connection: Connection, lock: TransactionLock) -> None:
        self.snapshot, self._connection, self._lock = database.snapshot, connection, lock

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self._lock.held(), self._connection.begin():
            yield (transaction := Transaction(self._connection))
            names.refresh(transaction)

    def each(self, items: Iterable[Item], step: Callable[[Transaction, Item], object]) -> None:
        """Runs a small step for each item, in transactions so brief that an editor hardly waits."""
        waiting = collections.deque(items)
        while waiting:
            with self.transaction() as transaction:
                end = time.monotonic() + _BATCH_SECONDS
                step(transaction, waiting.popleft())
                while waiting and time.monotonic() < end:
                    step(transaction, waiting.popleft())

    def shrink(self) -> None:
        """Gives the pages that deleted rows left empty back to the disk."""
        driver = Snapshot(self._connection).driver
        run = driver.execute
        if run("PRAGMA auto_vacuum").fetchone() == (0,):
            # One full VACUUM turns incremental vacuuming on. It is put off if the disk has no room.
            with self._lock.held(), contextlib.suppress(sqlite3.OperationalError):
                run("VACUUM")
            return
        while run("PRAGMA freelist_count").fetchone()[0]:
            with self._lock.held():
                # `execute` would stop this pragma after one page, as it returns no columns.
                driver.executescript(f"PRAGMA incremental_vacuum({_VACUUM_PAGES})")


class Database:
    """`wait` is how many seconds a writer waits for another. `notify` is told of slow steps."""

    def __init__(
        self, folder: Path, wait: float, notify: Callable[[str], None] | None = None
    ) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise UnavailableError(
                f"vindex needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this "
                f"Python has {sqlite3.sqlite_version}. Use a Python from python.org, uv or conda."
            )
        self.folder, self._wait, self._notify = folder, wait, notify or log.info
        self._readers = engine_for(self._connect_reader, "BEGIN")
        self._file_identity: tuple[int, int] | None = None
        self._closed = False
        self._first_process: int | None = None

    def close(self) -> None:
        self._closed = True
        self._readers.dispose()

    @contextlib.contextmanager
    def snapshot(self, allowed: Filter | None = None) -> Iterator[Snapshot]:
        while True:
            with self.unmigrated() as (connection, version):
                if version == migrations.revisions()[-1]:
                    yield Snapshot(connection, allowed)
                    return
            self.update_once(self._needs_migration, _MIGRATING)

    @contextlib.contextmanager
    def unmigrated(self) -> Iterator[tuple[Connection, str]]:
        """A read transaction on the index in whatever format it has, and that format."""
        with failures.explained(self.folder):
            if self._exists():
                with self._readers.begin() as connection:
                    if version := self._version(connection):
                        yield connection, version
                        return
        raise NotFoundError(
            f"There is no index in {self.folder} yet. Make one: vindex build FOLDER"
        )

    @contextlib.contextmanager
    def writer(
        self, check_cancelled: Callable[[], None] = lambda: None, wait: float | None = None
    ) -> Iterator[WriteAccess]:
        """For a build: only its holder adds or deletes videos, or writes the FAISS file."""
        with failures.explained(self.folder):
            refuse_network(self.folder)
            wait = self._wait if wait is None else wait
            if self._needs_migration():
                self.update_once(self._needs_migration, _MIGRATING, check_cancelled=check_cancelled)
                wait = max(wait, _LEAST_EDITOR_WAIT)  # Other waiters take the lock briefly.
            self.folder.mkdir(parents=True, exist_ok=True)
            with (
                WriterLock(self.folder).held(wait, check_cancelled),
                self._write_access(math.inf) as access,
            ):
                yield access

    @contextlib.contextmanager
    def editor(self, wait: float = _LEAST_EDITOR_WAIT) -> Iterator[WriteAccess]:
        """For changing and removing assets. It waits for a build's transaction, not for its end."""
        with self.snapshot():  # This migrates an old index, and raises if there is none.
            refuse_network(self.folder)
        with failures.explained(self.folder), self._write_access(max(self._wait, wait)) as access:
            yield access

    def update_once(
        self,
        is_due: Callable[[], bool],
        notice: str,
        update: Callable[[WriteAccess], object] = lambda _: None,
        check_cancelled: Callable[[], None] = lambda: None,
    ) -> None:
        """Migrates the index and runs `update` on it, unless another process does so first.

        The index cannot be used before that, so this waits as long as it takes. It stops waiting
        as soon as the update is no longer due, even if the other process goes on to a long build.
        """
        has_waited = False
        while is_due():
            if not os.access(self.folder, os.W_OK):
                raise UnavailableError(
                    f"The index in {self.folder} is from an older vindex, and this user cannot "
                    "write to it. To bring it up to date, run `vindex status` as a user who can."
                )
            lock = WriterLock(self.folder)
            with failures.explained(self.folder), contextlib.ExitStack() as cleanup:
                if lock.acquire():
                    cleanup.callback(lock.release)
                    if is_due():
                        self._notify(notice)
                        with self._write_access(math.inf) as access:
                            update(access)
                    return
            if not has_waited:
                has_waited = True
                self._notify(
                    "The index is from an older vindex, and must be brought up to date first. "
                    f"Waiting, since it is being written by {lock.holder()}."
                )
            check_cancelled()

    def _needs_migration(self) -> bool:
        with contextlib.suppress(NotFoundError), self.unmigrated() as (_, version):
            return version != migrations.revisions()[-1]
        return False

    @contextlib.contextmanager
    def _write_access(self, wait: float) -> Iterator[WriteAccess]:
        lock = TransactionLock(self.folder, wait)
        engine = engine_for(self._connect_writer, "BEGIN IMMEDIATE")
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(engine.dispose)
            with lock.held():
                connection = cleanup.enter_context(engine.connect())
                with connection.begin():
                    if self._version(connection) != migrations.revisions()[-1]:
                        migrations.upgrade(connection)
                        reindexing.reindex(Transaction(connection))
            # Not before migrating: with foreign keys on, rebuilding a table deletes its child rows.
            driver = Snapshot(connection).driver
            driver.execute("PRAGMA foreign_keys = ON")
            # SQLite deletes its log files when a writer is the last to close, and a user who may
            # only read the folder cannot make them again. So leave a reader open in the pool.
            with self.unmigrated():
                pass
            yield WriteAccess(self, connection, lock)
            with contextlib.suppress(BusyError), lock.held(wait=0):
                driver.execute("PRAGMA busy_timeout = 0")  # A busy reader only postpones this.
                driver.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _exists(self) -> bool:
        """Also drops the pooled connections if another file has taken the index's place."""
        if self._closed:
            raise VindexError("This Library is closed. Open another.")
        self._first_process = self._first_process or os.getpid()
        if self._first_process != os.getpid():  # Connections and threads do not survive a fork.
            raise VindexError("This Library was used before the process forked. Open another.")
        file = self.folder / FILE
        identity = None
        if file.is_file():
            # A backup has no write-ahead log and may be opened as immutable, so SQLite would not
            # notice if it were overwritten in place. Its modification time shows that.
            status = file.stat()
            identity = status.st_ino, 0 if os.path.exists(f"{file}-wal") else status.st_mtime_ns
        if identity != self._file_identity:
            self._file_identity = identity
            self._readers.dispose()
        return identity is not None

    def _version(self, connection: Connection) -> str | None:
        """The index's format, or None if the file is still empty."""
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
        # With no write-ahead log and no right to make one, SQLite opens a file only as immutable.
        is_immutable = not os.access(self.folder, os.W_OK) and not Path(f"{file}-wal").exists()
        if not is_immutable:
            refuse_network(self.folder)
        # A process that is killed while it turns the log on leaves a rollback journal, which only
        # a connection that may write can roll back.
        mode = "mode=rw" if Path(f"{file}-journal").exists() else "mode=ro"
        connection = connect(f"{file.as_uri()}?{'immutable=1' if is_immutable else mode}")
        connection.execute("PRAGMA cache_size = -16000")
        connection.create_function("folded", 1, _folded, deterministic=True)
        return connection

    def _connect_writer(self) -> sqlite3.Connection:
        connection = connect((self.folder / FILE).as_uri())
        for pragma in (
            # Only for a new file. With pages of 16 KB, a quarter of an index of clips is padding.
            "page_size = 4096",
            "auto_vacuum = INCREMENTAL",  # also only in a new file
            "journal_mode = WAL",
            "synchronous = NORMAL",
            "journal_size_limit = 67108864",
        ):
            connection.execute(f"PRAGMA {pragma}")
        return connection


@dataclass(frozen=True)
class View:
    """An index as one caller sees it. With a filter, it has only those assets and is read-only."""

    database: Database
    allowed: Filter | None = None  # None for the index's owner

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        return self.database.snapshot(self.allowed)

    def narrowed(self, allowed: Filter) -> "View":
        return View(self.database, allowed & (self.allowed or Filter()))

    @property
    def whole(self) -> Database:
        """The unfiltered index, which only its owner may have."""
        if self.allowed is not None:
            raise ForbiddenError("This access is restricted: it can only search and read assets.")
        return self.database

    def writer(
        self, check_cancelled: Callable[[], None] = lambda: None, wait: float | None = None
    ) -> AbstractContextManager[WriteAccess]:
        return self.whole.writer(check_cancelled, wait)

    def editor(self) -> AbstractContextManager[WriteAccess]:
        return self.whole.editor()


def engine_for(creator: Callable[[], sqlite3.Connection], begin: str) -> Engine:
    """pysqlite would commit DDL by itself and read without a transaction, so BEGIN is explicit."""
    engine = sqlalchemy.create_engine(
        "sqlite://", creator=creator, poolclass=sqlalchemy.QueuePool, max_overflow=-1
    )
    sqlalchemy.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


def _folded(name: bytes) -> bytes:
    return os.fsencode(unaccented(os.fsdecode(name)))
