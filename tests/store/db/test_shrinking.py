"""The room that deleted rows took goes back to the disk."""

import pytest

from vindex.store.db.database import FILE, Database

pytestmark = pytest.mark.quick


def test_empty_pages_are_freed_many_at_a_time(tmp_path):
    database, statements = Database(tmp_path, wait=0), []
    with database.writer() as access:
        with access.transaction() as transaction:
            driver = transaction.driver
            driver.execute("CREATE TABLE ballast AS SELECT zeroblob(40000000)")
        driver.execute("PRAGMA wal_checkpoint")
        full = (tmp_path / FILE).stat().st_size
        with access.transaction():
            driver.execute("DROP TABLE ballast")
        driver.set_trace_callback(statements.append)
        access.shrink()
        driver.execute("PRAGMA wal_checkpoint")
    database.close()
    assert (tmp_path / FILE).stat().st_size < full - 39_000_000
    assert sum("incremental_vacuum" in statement for statement in statements) == 3
