"""A SQLite connection whose reads end when its transaction does.

In SQLite, a statement whose rows were not all read outlives COMMIT. While it does, its connection
sees the database as it was, even in later transactions. A pooled connection would then give old
answers until the garbage collector happened to free the cursor.
"""

import sqlite3
import weakref
from typing import Any

_BUSY_SECONDS = 30  # how long to wait for a lock that another program holds


def connect(uri: str) -> sqlite3.Connection:
    return _Connection(uri)


class _Connection(sqlite3.Connection):
    def __init__(self, uri: str) -> None:
        super().__init__(
            uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._cursors = weakref.WeakSet[sqlite3.Cursor]()

    def cursor(self, factory: Any = sqlite3.Cursor) -> Any:
        self._cursors.add(cursor := super().cursor(factory))
        return cursor

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        """The inherited method would not call `cursor`."""
        cursor: sqlite3.Cursor = self.cursor()
        return cursor.execute(sql, parameters)

    def commit(self) -> None:
        self._close_cursors()
        super().commit()

    def rollback(self) -> None:
        self._close_cursors()
        super().rollback()

    def _close_cursors(self) -> None:
        for cursor in list(self._cursors):
            cursor.close()
