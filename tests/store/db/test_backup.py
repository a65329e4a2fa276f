"""A backup never changes its source, and is only ever replaced by a sound copy."""

import sqlite3
from contextlib import closing

import pytest

import vindex
from tests.support import quick, released
from vindex.store.db.database import FILE


def contents_of(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def sql(folder, statement):
    with closing(sqlite3.connect(folder / FILE)) as connection, connection:
        return connection.execute(statement).fetchall()


def zero_a_page(folder, table):
    sql(folder, "PRAGMA wal_checkpoint(TRUNCATE)")
    [[page]] = sql(folder, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")
    [[size]] = sql(folder, "PRAGMA page_size")
    with (folder / FILE).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


DAMAGE = {
    "a page of assets": lambda folder: zero_a_page(folder, "assets"),
    "a page of selects": lambda folder: zero_a_page(folder, "selects"),
    "features": lambda folder: sql(folder, "UPDATE blocks SET features = zeroblob(99)"),
    "a missing parent": lambda folder: sql(folder, "DELETE FROM contents"),
    "the FAISS file": lambda folder: next(folder.glob("*.faiss")).write_bytes(b"damage"),
    "no FAISS file": lambda folder: next(folder.glob("*.faiss")).unlink(),
    "no database": lambda folder: (folder / FILE).write_bytes(b"damage" * 1000),
}


@pytest.mark.quick
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_never_replaces_a_good_backup(tmp_path, damage):
    released.unpack(tmp_path, "0002")
    with vindex.Library(tmp_path / "index") as library:
        before = contents_of(library.backup(tmp_path / "backup"))
    DAMAGE[damage](tmp_path / "index")
    with (
        vindex.Library(tmp_path / "index") as library,
        pytest.raises(vindex.UnavailableError, match="damaged"),
    ):
        library.backup(tmp_path / "backup")
    assert contents_of(tmp_path / "backup") == before


@pytest.mark.quick
@pytest.mark.parametrize("version", released.FORMATS)
def test_an_older_index_and_its_backup_keep_their_format(tmp_path, library, version):
    released.unpack(tmp_path, version)
    before = (library.folder / FILE).read_bytes()
    backup = library.backup(tmp_path / "backup")
    assert (library.folder / FILE).read_bytes() == before
    for statement in ("SELECT * FROM alembic_version", "SELECT sql FROM sqlite_master"):
        assert sql(backup, statement) == sql(library.folder, statement)
    assert sql(backup, "SELECT * FROM alembic_version") == [(version,)]
    assert library.backup(backup) == backup  # It still counts as a backup, and can be replaced.


@pytest.mark.quick
def test_a_backup_clears_what_killed_ones_left_and_nothing_else(tmp_path, library):
    released.unpack(tmp_path, "0002")
    left = [".vindex-backup/index.sqlite", ".vindex-01/index.sqlite", ".vindex-02/events-1-a.faiss"]
    for name in (*left, ".vindex-03/an export under way.xml"):
        (tmp_path / "backup" / name).parent.mkdir(parents=True)
        (tmp_path / "backup" / name).write_bytes(b"half")
    assert [path.name for path in library.backup(tmp_path / "backup").glob(".*")] == [".vindex-03"]


@pytest.mark.quick
def test_a_backup_is_not_made_of_nothing_or_onto_itself(tmp_path, library):
    with pytest.raises(vindex.NotFoundError):
        library.backup(tmp_path / "backup")
    assert not (tmp_path / "backup").exists()
    released.unpack(tmp_path, "0002")
    with (
        vindex.Library(library.backup(tmp_path / "backup")) as backup,
        pytest.raises(vindex.VindexError, match="Choose another folder"),
    ):
        backup.backup(backup.folder)


def test_a_backup_during_a_build_is_whole_and_can_be_restored(library, root, shots, tmp_path):
    quick.with_small_model(library).add(root / "cat.mp4", asset_id="A", metadata={"team": "news"})
    copy, sizes = tmp_path / "copy", set()

    def back_up(progress):
        if (number := len(library.assets())) not in sizes:
            sizes.add(number)
            with vindex.Library(library.backup(copy)) as opened:
                assert (len(opened.assets()), opened.check()) == (number, [])

    copy.mkdir()
    (copy / "not ours.faiss").touch()
    library.build(root, progress=back_up)
    assert (copy / "not ours.faiss").exists()
    assert sizes == {1, 2}
    with vindex.Library(copy) as restored:
        assert restored.search("a cat", where={"team": "news"})[0].asset_id == "A"
        restored.add(shots["coffee"])
        for target in (copy, library.folder):  # Each is now an index in its own right.
            with pytest.raises(vindex.VindexError, match="not merely an earlier backup"):
                library.backup(target)
        assert (len(restored.assets()), restored.check()) == (3, [])
