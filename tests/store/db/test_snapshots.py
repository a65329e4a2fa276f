"""A snapshot sees all that was committed before it began."""

import contextlib

import pytest

from vindex.store.db.database import Database

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("ends_in_error", [False, True])
@pytest.mark.parametrize("is_raw", [False, True])
def test_rows_left_unread_do_not_hold_later_snapshots_back(tmp_path, is_raw, ends_in_error):
    database = Database(tmp_path, wait=0)
    with database.writer() as access, access.transaction() as transaction:
        transaction.driver.execute("CREATE TABLE numbers AS VALUES (1), (2), (3)")
    with contextlib.suppress(KeyError), database.snapshot() as snapshot:
        run = snapshot.driver.execute if is_raw else snapshot.sql.exec_driver_sql
        half_read = run("SELECT * FROM numbers")
        assert half_read.fetchone() == (1,)
        if ends_in_error:
            raise KeyError
    with database.writer() as access, access.transaction() as transaction:
        transaction.driver.execute("INSERT INTO numbers VALUES (4)")
    with database.snapshot() as snapshot:
        assert snapshot.driver.execute("SELECT count(*) FROM numbers").fetchone() == (4,)
    database.close()
