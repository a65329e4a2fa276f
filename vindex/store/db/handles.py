"""Open transactions. Other layers only pass these back to the store's functions."""

import sqlite3
from typing import cast

from sqlalchemy import Connection

from vindex.store.assets.conditions import Filter


class Snapshot:
    """One unchanging view of the index, whatever a writer commits meanwhile.

    Every function of the store that finds or counts assets sees only those that match `allowed`.
    """

    def __init__(self, sql: Connection, allowed: Filter | None = None) -> None:
        self.sql, self.allowed = sql, allowed or Filter()

    @property
    def driver(self) -> sqlite3.Connection:
        """The raw connection, for reads so frequent that SQLAlchemy's overhead would show."""
        return cast(sqlite3.Connection, self.sql.connection.driver_connection)


class Transaction(Snapshot):
    """A view that may also write. Its changes appear together, or not at all."""
