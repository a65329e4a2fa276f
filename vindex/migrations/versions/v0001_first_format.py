"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "contents",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("frames", sa.Integer(), nullable=False),
        sa.Column("events", sa.Integer(), nullable=False),
        sa.Column("duration", sa.Float(), nullable=False),
        sa.Column("frame_rate", sa.Text(), nullable=True),
        sa.Column("timecode", sa.Text(), nullable=True),
        sa.Column("width", sa.Integer(), nullable=True),
        sa.Column("height", sa.Integer(), nullable=True),
        sa.Column("audio_channels", sa.Integer(), nullable=False),
        sa.Column("recorded", sa.Text(), nullable=True),
        sa.Column("damage", sa.Text(), nullable=True),
        sa.Column("transcribed", sa.Float(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_contents_duration"), "contents", ["duration"], unique=False)
    op.create_index(op.f("ix_contents_recorded"), "contents", ["recorded"], unique=False)
    op.create_table(
        "ignored",
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("path"),
    )
    op.create_table(
        "pieces",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("first", sa.Integer(), nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("damaged_frame", sa.Integer(), nullable=True),
        sa.Column("features", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest", "first"),
    )
    op.create_table(
        "settings",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "assets",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("asset_id", sa.LargeBinary(), nullable=False),
        sa.Column("own_id", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=True),
        sa.Column("content", sa.Integer(), nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("offline", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("anchor", sa.LargeBinary(), nullable=True),
        sa.Column("stamp", sa.Text(), nullable=True),
        sa.Column("subtitle_stamp", sa.Text(), nullable=True),
        sa.Column("subtitle_problem", sa.Text(), nullable=True),
        sa.Column("master_path", sa.LargeBinary(), nullable=True),
        sa.Column("master_timecode", sa.Text(), nullable=True),
        sa.Column("metadata", sa.Text(), server_default="{}", nullable=False),
        sa.ForeignKeyConstraint(["content"], ["contents.id"]),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("asset_id"),
        sa.UniqueConstraint("path"),
    )
    op.create_index(op.f("ix_assets_content"), "assets", ["content"], unique=False)
    op.create_index(op.f("ix_assets_master_path"), "assets", ["master_path"], unique=False)
    op.create_table(
        "blocks",
        sa.Column("content", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("edges", sa.LargeBinary(), nullable=False),
        sa.Column("slots", sa.LargeBinary(), nullable=True),
        sa.Column("features", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["content"], ["contents.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("content", "number"),
    )
    op.create_table(
        "event_pages",
        sa.Column("content", sa.Integer(), nullable=False),
        sa.Column("first", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("bounds", sa.LargeBinary(), nullable=False),
        sa.Column("vectors", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["content"], ["contents.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("content", "first"),
    )
    op.create_table(
        "landmarks",
        sa.Column("content", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["content"], ["contents.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("content"),
    )
    op.create_table(
        "passages",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("content", sa.Integer(), nullable=True),
        sa.Column("asset", sa.Integer(), nullable=True),
        sa.Column("track", sa.Text(), nullable=False),
        sa.Column("own", sa.Integer(), nullable=False),
        sa.Column("cues", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["asset"], ["assets.number"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["content"], ["contents.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_passages_asset"), "passages", ["asset"], unique=False)
    op.create_index(op.f("ix_passages_content"), "passages", ["content"], unique=False)
    op.create_table(
        "tags",
        sa.Column("asset", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["asset"], ["assets.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("asset", "name", "value"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_tags_name_value", "tags", ["name", "value", "asset"], unique=False)
    # Terms arrive already split and folded, so the tokenizer only has to part them at spaces.
    op.execute(
        "CREATE VIRTUAL TABLE passage_terms USING fts5"
        "(terms, content = passages, content_rowid = id, tokenize = ascii, columnsize = 0)"
    )
    op.execute(
        "CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN "
        "INSERT INTO passage_terms (rowid, terms) VALUES (new.id, new.terms); END"
    )
    op.execute(
        "CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN "
        "INSERT INTO passage_terms (passage_terms, rowid, terms) "
        "VALUES ('delete', old.id, old.terms); END"
    )
