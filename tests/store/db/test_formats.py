import hashlib
import os
import shutil
import sqlite3
from collections import namedtuple
from contextlib import closing

import psutil
import pytest
import sqlalchemy
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import vindex
from vindex import migrations
from vindex.store import schema
from vindex.store.db.database import FILE

NEXT_FORMAT = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{}"

def upgrade():
    with op.batch_alter_table("contents", recreate="always") as table:
        table.add_column(sa.Column("note", sa.Text))
    {}
"""


def sql(library, statement):
    with closing(sqlite3.connect(library.folder / FILE)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("revision", migrations.revisions())
def test_every_format_opens_and_ends_as_todays_schema(library, root, revision):
    library.folder.mkdir()
    engine = sqlalchemy.create_engine(f"sqlite:///{library.folder / FILE}")
    with engine.begin() as connection:
        migrations.upgrade(connection, revision)
    library.build(root)
    assert library.search("a cat")
    with engine.connect() as connection:
        full_text = ("passage_terms", "name_terms", "shown_letters")
        options = {"include_name": lambda name, *_: not str(name).startswith(full_text)}
        assert (
            compare_metadata(MigrationContext.configure(connection, opts=options), schema.metadata)
            == []
        )
    engine.dispose()


@pytest.mark.parametrize("ending", ["pass", "raise OSError(28, 'No space left on device')"])
def test_an_older_index_migrates_whole_or_not_at_all(library, root, tmp_path, monkeypatch, ending):
    library.build(root)
    before, known = library.search("a cat"), migrations.revisions()
    future = shutil.copytree(migrations._FOLDER, tmp_path / "migrations")
    (future / "versions/v9000_next.py").write_text(NEXT_FORMAT.format(known[-1], ending))
    with monkeypatch.context() as newer:
        newer.setattr(migrations, "_FOLDER", future)
        newer.setattr(migrations, "revisions", lambda: [*known, "9000"])
        if ending == "pass":
            assert (library.search("a cat"), sql(library, "SELECT note FROM contents")) == (
                before,
                [(None,)] * 2,
            )
            return
        with pytest.raises(vindex.VindexError, match="full"):
            library.search("a cat")
    assert library.search("a cat") == before
    assert "note" not in str(sql(library, "PRAGMA table_info(contents)"))


def test_an_index_from_a_newer_version_is_refused_untouched(library, root):
    library.build(root)
    sql(library, "UPDATE alembic_version SET version_num = '9999'")
    before = hashlib.sha256((library.folder / FILE).read_bytes()).digest()
    for attempt in (lambda: library.search("a cat"), lambda: library.build(root), library.status):
        with pytest.raises(vindex.VindexError, match="newer vindex"):
            attempt()
    assert hashlib.sha256((library.folder / FILE).read_bytes()).digest() == before


@pytest.mark.parametrize("fault", ["missing", "truncated", "stale"])
def test_a_bad_faiss_file_changes_no_result_and_is_rebuilt(library, root, fault):
    library.build(root / "space")
    old = next(library.folder.glob("*.faiss")).read_bytes()
    library.build(root)
    expected, [file] = library.search("a cat"), library.folder.glob("*.faiss")
    data = file.read_bytes()
    file.unlink()
    if fault != "missing":
        file.write_bytes(old if fault == "stale" else data[:100])
    with vindex.Library(library.folder) as reopened:
        assert reopened.search("a cat") == expected
        assert "faiss" in reopened.check()[0]
        reopened.build(root)
        assert (reopened.check(), reopened.search("a cat")) == ([], expected)


def test_an_open_library_follows_an_index_that_is_made_anew(library, root):
    library.build(root)
    assert library.search("a cat")
    shutil.rmtree(library.folder)
    with vindex.Library(library.folder) as other:
        other.build(root / "space")
    assert not library.search("a cat")


def test_a_file_that_is_no_database_is_named_as_damage(library):
    library.folder.mkdir()
    (library.folder / FILE).write_bytes(b"not a database" * 100)
    with pytest.raises(vindex.VindexError, match="damaged"):
        library.search("a cat")


def test_an_index_on_a_network_file_system_is_refused(library, root, tmp_path, monkeypatch):
    mount = namedtuple("mount", "mountpoint fstype opts")
    monkeypatch.setattr(
        psutil,
        "disk_partitions",
        lambda all: [mount("/", "ext4", ""), mount(str(tmp_path), "nfs4", "")],
    )
    with pytest.raises(vindex.VindexError, match="network file system"):
        library.build(root)
    assert not library.folder.exists()


def test_another_programs_database_is_refused_untouched(library, root):
    library.folder.mkdir()
    sql(library, "CREATE TABLE recipes (name)")
    before = (library.folder / FILE).read_bytes()
    with pytest.raises(vindex.VindexError, match="another program's"):
        library.build(root)
    assert (library.folder / FILE).read_bytes() == before


def test_a_lock_that_another_program_holds_is_named(library, root, monkeypatch):
    library.build(root)
    monkeypatch.setattr("vindex.store.db.connection._BUSY_SECONDS", 0.1)
    with closing(sqlite3.connect(library.folder / FILE)) as browser:
        browser.execute("BEGIN IMMEDIATE")
        with pytest.raises(vindex.BusyError, match="Another program"):
            library.remove(root)


def test_an_index_folders_name_need_not_be_utf8(root, tmp_path):
    with vindex.Library(tmp_path / os.fsdecode(b"caf\xe9")) as library:
        library.build(root / "space")
        library.build(root)
        assert (len(library.search("a cat")), library.check()) == (1, [])
    with pytest.raises(vindex.VindexError, match="closed"):
        library.search("a cat")
