"""The second format."""

import json
import os
from typing import Any

import numpy as np
import sqlalchemy as sa
import xxhash
from alembic import op

from vindex.system import names, quantities

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _spaces()
    _specs()
    _pictures()
    _lasting_assets()
    _name_keys()
    _ranges()
    _collections()
    _words()  # Last, since a table that is rebuilt loses its triggers.


def _spaces() -> None:
    """Features move into a space that names no weights. Its events are found when it is opened."""

    def owner(name: str, target: str, **options: Any) -> sa.Column[int]:
        key = sa.ForeignKey(f"{target}.id", ondelete="CASCADE")
        return sa.Column(name, sa.Integer, key, nullable=False, **options)

    def columns(
        kind: Any, names: str, nullable: bool = False, **options: Any
    ) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=nullable, **options) for name in names.split()]

    op.rename_table("blocks", "old_blocks")
    op.drop_table("event_pages")
    op.drop_table("pieces")
    op.create_table(
        "spaces",
        *columns(sa.Integer, "id", primary_key=True),
        *columns(sa.Text, "stage definition"),
        *columns(sa.Text, "vector_file", nullable=True),
        *columns(sa.LargeBinary, "reference grounder"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "embeddings",
        *columns(sa.Integer, "id", primary_key=True),
        owner("space", "spaces", index=True),
        owner("content", "contents"),
        *columns(sa.Integer, "frames events mark"),
        sa.Index("ix_embeddings_content_space", "content", "space", unique=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "blocks",
        owner("embedding", "embeddings", primary_key=True),
        *columns(sa.Integer, "number", primary_key=True),
        *columns(sa.Float, "start"),
        *columns(sa.Integer, "checksum"),
        *columns(sa.LargeBinary, "frames slots features"),
    )
    op.create_table(
        "event_pages",
        owner("embedding", "embeddings", primary_key=True),
        *columns(sa.Integer, "first", primary_key=True),
        *columns(sa.Integer, "stop checksum"),
        *columns(sa.LargeBinary, "bounds vectors"),
    )
    op.create_table(
        "pieces",
        *columns(sa.Text, "digest", primary_key=True),
        owner("space", "spaces", primary_key=True),
        *columns(sa.Integer, "number", primary_key=True),
        *columns(sa.LargeBinary, "path"),
        *columns(sa.Float, "damaged_at", nullable=True),
        *columns(sa.LargeBinary, "edges cuts features album"),
    )
    run = op.get_bind().exec_driver_sql
    if settings := {name: value for name, value in run("SELECT name, value FROM settings")}:
        was = json.loads(settings["index"])
        definition = {"model": was["model"], "dimension": was["dimension"], "backbone": None}
        definition |= {"detail": "full", "window_frames": 48, "reference": ""}
        definition |= {"grounder": was["weights"], "grounder_name": was["grounder"]}
        values = json.dumps(definition), settings["grounder"]
        run("INSERT INTO spaces VALUES (1, 'current', ?, NULL, x'', ?)", values)
        run("INSERT INTO embeddings SELECT id, 1, id, frames, 0, 0 FROM contents")
        for (content,) in run("SELECT id FROM contents").all():
            old = "FROM old_blocks WHERE content = ?"
            rows = run(f"SELECT content, number, edges, features {old}", (content,)).all()
            run(f"DELETE {old}", (content,))  # so that the new rows take their pages
            if rows:
                run("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, x'', ?)", list(map(_block, rows)))
    op.drop_table("old_blocks")
    op.drop_table("settings")
    op.drop_column("contents", "frames")
    op.drop_column("contents", "events")


def _block(old: Any) -> tuple[Any, ...]:
    edges = np.frombuffer(old.edges, "<f8")
    frames = np.zeros(len(edges) - 1, [("end", "<f8"), ("cut", "?"), ("row", "u1")])
    frames["end"], frames["row"] = edges[1:], np.arange(len(frames))
    checksum = xxhash.xxh3_64_intdigest(frames.tobytes() + old.features) >> 1
    # No stored vector is all zeros. A wrong checksum keeps such damage from being vouched for.
    is_zeroed = not np.frombuffer(old.features, np.uint8).reshape(len(frames), -1).any(axis=1).all()
    return old.content, old.number, edges[0], checksum + is_zeroed, frames.tobytes(), old.features


def _specs() -> None:
    """Left empty: the next build or export reads them from each file."""
    op.add_column("contents", sa.Column("specs", sa.Text))


def _pictures() -> None:
    """Left empty: the next build makes them."""
    op.create_table(
        "pictures",
        sa.Column("content", sa.Integer, primary_key=True),
        sa.Column("start", sa.Float, primary_key=True),
        sa.Column("album", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(["content"], ["contents.id"], ondelete="CASCADE"),
    )


def _lasting_assets() -> None:
    op.create_table(
        "volumes",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("path", sa.LargeBinary, nullable=False),
        sa.Column("inode", sa.Text),
        sa.Column("is_guess", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "retired",
        sa.Column("asset_id", sa.LargeBinary, primary_key=True),
        sa.Column("digest", sa.Text),
        sa.Column("content", sa.Integer, sa.ForeignKey("contents.id"), index=True),
        sa.Column("path", sa.LargeBinary, index=True),
        sa.Column("stamp", sa.Text),
        sa.Column("inode", sa.Text),
        sa.Column("arrived", sa.Float),
        sa.Column("until", sa.Float, index=True),
    )
    op.create_table("removals", sa.Column("name", sa.LargeBinary, primary_key=True))
    for column in (
        sa.Column("former_content", sa.Integer, index=True),
        sa.Column("vacated", sa.Boolean, nullable=False, server_default="0"),
        sa.Column("gone", sa.Boolean, nullable=False, server_default="0"),
        sa.Column("volume", sa.Integer, index=True),
        sa.Column("inode", sa.Text),
        sa.Column("arrived", sa.Float, index=True),
        sa.Column("master_rate", sa.Text),
    ):
        op.add_column("assets", column)
    op.execute(
        "INSERT INTO volumes (path, is_guess) "
        "SELECT DISTINCT anchor, 0 FROM assets WHERE anchor IS NOT NULL"
    )
    op.execute("UPDATE assets SET volume = v.number FROM volumes AS v WHERE v.path = anchor")
    op.execute(
        "UPDATE assets SET arrived = 0, master_rate = "
        "(SELECT frame_rate FROM contents WHERE id = content AND master_timecode IS NOT NULL)"
    )
    naming = {"uq": "uq_%(table_name)s_%(column_0_name)s"}
    with op.batch_alter_table("assets", naming_convention=naming) as table:
        table.drop_constraint("uq_assets_path", type_="unique")
        table.drop_column("anchor")
    op.create_index("ix_assets_path", "assets", ["path"])
    op.create_index(
        "ix_assets_vacated_path", "assets", ["path"], sqlite_where=sa.text("vacated = 1")
    )
    op.create_index(
        "ix_assets_held_path", "assets", ["path"], unique=True, sqlite_where=sa.text("NOT vacated")
    )


def _name_keys() -> None:
    """The next build asks each disk whether it ignores case."""
    op.drop_index("ix_assets_master_path")
    connection = op.get_bind()
    for key, path in (("path_key", "path"), ("master_key", "master_path")):
        op.add_column("assets", sa.Column(key, sa.LargeBinary, index=True))
        rows = connection.exec_driver_sql(
            f"SELECT {path}, number FROM assets WHERE {path} NOT NULL"
        )
        if keys := [(os.fsencode(names.composed(os.fsdecode(name))), row) for name, row in rows]:
            connection.exec_driver_sql(f"UPDATE assets SET {key} = ? WHERE number = ?", keys)


def _ranges() -> None:
    connection = op.get_bind()
    for column, measure in (("number", quantities.number), ("instant", quantities.instant)):
        op.add_column("tags", sa.Column(column, sa.Float))
        rows = connection.exec_driver_sql("SELECT DISTINCT name, value FROM tags")
        measured = [(measure(json.loads(value)), name, value) for name, value in rows]
        if measured := [row for row in measured if row[0] is not None]:
            statement = f"UPDATE tags SET {column} = ? WHERE name = ? AND value = ?"
            connection.exec_driver_sql(statement, measured)
        is_set = sa.text(f"{column} IS NOT NULL")
        op.create_index(f"ix_tags_name_{column}", "tags", ["name", column], sqlite_where=is_set)
    op.execute(
        "UPDATE contents SET duration = round(duration, 3), transcribed = round(transcribed, 3)"
    )


def _collections() -> None:
    op.create_table(
        "collections",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("name_key", sa.Text, nullable=False, unique=True),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "selects",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("collection", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("asset_id", sa.LargeBinary, nullable=False, index=True),
        sa.Column("digest", sa.Text),
        sa.Column("path", sa.LargeBinary),
        sa.Column("start", sa.Float, nullable=False),
        sa.Column("end", sa.Float, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("said", sa.Text),
        sa.Column("exact", sa.Boolean, nullable=False),
        sa.Column("score", sa.Float),
        sa.Column("matched", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(["collection"], ["collections.id"], ondelete="CASCADE"),
        sa.Index("ix_selects_collection_position", "collection", "position"),
        sqlite_autoincrement=True,
    )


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
        ("asset_renamed", "UPDATE OF asset_id, own_id, path, volume, master_path, metadata"),
    ):
        op.execute(
            f"CREATE TRIGGER {name} AFTER {event} ON assets BEGIN INSERT INTO stale_names "
            "SELECT new.number WHERE new.number NOT IN stale_names; END"
        )
