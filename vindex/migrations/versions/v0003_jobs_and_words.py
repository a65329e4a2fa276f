"""The third format."""

from vindex.migrations.format_0003 import assets, collections, contents, words

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    contents.upgrade()
    assets.upgrade()
    collections.upgrade()
    words.upgrade()  # Last, since a table that is rebuilt loses its triggers.
