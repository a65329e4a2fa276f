"""The second format."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _specs()
    _words()  # Last, since a table that is rebuilt loses its triggers.


def _specs() -> None:
    """Left empty: the next build or export reads them from each file."""
    op.add_column("contents", sa.Column("specs", sa.Text))


def _words() -> None:
    """Speech is indexed by its stems. Names and the text in the picture get indexes."""
    for old in ("TRIGGER passage_added", "TRIGGER passage_removed", "TABLE passage_terms"):
        op.execute(f"DROP {old}")
    op.add_column(
        "contents", sa.Column("text_read", sa.Float(), server_default="0", nullable=False)
    )
    op.create_table(
        "shown",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("content", sa.Integer(), nullable=False),
        sa.Column("end", sa.Float(), nullable=False),
        sa.Column("logo", sa.Boolean(), nullable=False),
        sa.Column("lines", sa.Text(), nullable=False),
        sa.Column("letters", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["content"], ["contents.id"], ondelete="CASCADE"),
    )
    op.create_index("ix_shown_content_end", "shown", ["content", "end"])
    op.create_table(
        "names",
        sa.Column("asset", sa.Integer(), primary_key=True),
        sa.Column("labels", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["asset"], ["assets.number"], ondelete="CASCADE"),
    )
    for index, table, key, column, tokenizer in (
        ("passage_terms", "passages", "id", "terms", "porter ascii"),
        ("name_terms", "names", "asset", "terms", "porter ascii"),
        ("shown_letters", "shown", "id", "letters", "trigram case_sensitive 1"),
    ):
        op.execute(
            f"CREATE VIRTUAL TABLE {index} USING fts5({column}, content = {table}, "
            f"content_rowid = {key}, tokenize = '{tokenizer}', columnsize = 0)"
        )
        op.execute(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")
        op.execute(
            f"CREATE TRIGGER {table}_added AFTER INSERT ON {table} BEGIN "
            f"INSERT INTO {index} (rowid, {column}) VALUES (new.{key}, new.{column}); END"
        )
        op.execute(
            f"CREATE TRIGGER {table}_removed AFTER DELETE ON {table} BEGIN "
            f"INSERT INTO {index} ({index}, rowid, {column}) "
            f"VALUES ('delete', old.{key}, old.{column}); END"
        )
    op.create_table("stale_names", sa.Column("asset", sa.Integer(), primary_key=True))
    op.execute("INSERT INTO stale_names SELECT number FROM assets")
    for name, event in (
        ("asset_added", "INSERT"),
        ("asset_renamed", "UPDATE OF asset_id, own_id, path, anchor, master_path, metadata"),
    ):
        op.execute(
            f"CREATE TRIGGER {name} AFTER {event} ON assets BEGIN INSERT INTO stale_names "
            "SELECT new.number WHERE new.number NOT IN stale_names; END"
        )
