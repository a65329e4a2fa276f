"""The second format."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _specs()


def _specs() -> None:
    """Left empty: the next build or export reads them from each file."""
    op.add_column("contents", sa.Column("specs", sa.Text))
