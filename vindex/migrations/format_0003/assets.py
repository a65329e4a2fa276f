"""Assets in format 0003: when each file was first seen, the log of edits, and jobs."""

import time

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("assets", sa.Column("file_seen", sa.Float()))
    now = {"now": time.time()}
    run = op.get_bind().execute
    # An interrupted build left `arrived` empty for the files that it had just found.
    run(sa.text("UPDATE assets SET arrived = :now WHERE arrived IS NULL"), now)
    run(sa.text("UPDATE assets SET file_seen = arrived"))

    op.create_table(
        "edits",
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("subject", sa.LargeBinary(), nullable=False, index=True),
        sa.Column("change", sa.Text()),
        sa.Column("time", sa.Float(), nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    # A job that was running must still respect these. They did not say if they were ids or paths.
    for kind in ("id ", "path "):
        rows = f"SELECT CAST('{kind}' || name AS BLOB), :now FROM removals"
        run(sa.text(f"INSERT INTO edits (subject, time) {rows}"), now)
    op.drop_table("removals")

    op.create_table(
        "jobs",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("state", sa.Text(), nullable=False, index=True),
        sa.Column("last_edit", sa.Integer(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("whole", sa.Text(), nullable=False),
    )
    op.create_table(
        "job_items",
        sa.Column("job", sa.Text(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("path", sa.LargeBinary(), primary_key=True),
        sa.Column("asset_id", sa.LargeBinary(), nullable=False),
    )
