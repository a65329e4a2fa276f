"""What the store gives out. Other layers only hand these back to the store's functions."""

import sqlite3
from typing import cast

from sqlalchemy import Connection


class Snapshot:
    """One unchanging view of the index, whatever a writer commits meanwhile."""

    def __init__(self, sql: Connection) -> None:
        self.sql = sql

    @property
    def driver(self) -> sqlite3.Connection:
        """For the few reads so frequent that SQLAlchemy's own time would show."""
        return cast(sqlite3.Connection, self.sql.connection.driver_connection)


class Transaction(Snapshot):
    """A view that may also write. Its changes appear together, or not at all."""
