"""What the store gives out. Other layers only hand these back to the store's functions."""

import sqlite3
from typing import cast

from sqlalchemy import Connection

from vindex.store.assets.conditions import Filter


class Snapshot:
    """One unchanging view of the index, whatever a writer commits meanwhile.

    To every function of the store that finds or counts assets, only the `allowed` ones exist.
    """

    def __init__(self, sql: Connection, allowed: Filter | None = None) -> None:
        self.sql, self.allowed = sql, allowed or Filter()

    @property
    def driver(self) -> sqlite3.Connection:
        """For the few reads so frequent that SQLAlchemy's own time would show."""
        return cast(sqlite3.Connection, self.sql.connection.driver_connection)


class Transaction(Snapshot):
    """A view that may also write. Its changes appear together, or not at all."""
