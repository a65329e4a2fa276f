"""Contents in format 0003: the time on the camera's clock, and which are indexed sparsely."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("contents", sa.Column("recorded_local", sa.Text(), nullable=True))
    op.add_column(
        "contents", sa.Column("needs_probe", sa.Boolean(), nullable=False, server_default="0")
    )
    op.add_column(
        "contents", sa.Column("is_sparse", sa.Boolean(), nullable=False, server_default="0")
    )
    op.execute("UPDATE contents SET is_sparse = 1 WHERE id IN (SELECT content FROM landmarks)")
    # Earlier formats dropped the time zone, so UTC stands in until a build reads the header again.
    op.execute(
        "UPDATE contents SET recorded_local = recorded, needs_probe = 1 WHERE recorded IS NOT NULL"
    )
    op.create_index(op.f("ix_contents_recorded_local"), "contents", ["recorded_local"])
