"""Damage is noticed, never vouched for, and can be mended without losing an asset."""

import errno
import os
import shutil
import sqlite3
from contextlib import closing
from unittest import mock

import pytest

import vindex
from vindex.models.backbone import CLIP_MODEL
from vindex.store.db.database import FILE
from vindex.store.vectors import compaction, file_layout


def sql(library, statement):
    with closing(sqlite3.connect(library.folder / FILE)) as connection, connection:
        connection.execute(statement)


def import_cats(library, footage, numbers):
    for number in numbers:
        footage.save(f"v{number}", *[("cat", 3), ("bricks", 3 + number)] * 8)
    library.import_features(footage.folder, fps=1)


@pytest.mark.parametrize("keeps_date", [False, True])
def test_a_writer_never_builds_on_a_damaged_faiss_file(library, footage, monkeypatch, keeps_date):
    monkeypatch.setattr(compaction, "CLUSTERED_FROM_EVENTS", 100)
    import_cats(library, footage, range(10))
    expected, [file] = library.search("a cat", k=100), library.folder.glob("*.faiss")
    status = file.stat()
    with file.open("r+b") as opened:
        opened.seek(status.st_size * 3 // 5)
        opened.write(bytes(status.st_size // 4))
    if keeps_date:  # as when the disk itself is at fault
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    with vindex.Library(library.folder) as reopened:
        assert "altered" in reopened.check()[0]
        assert keeps_date or reopened.search("a cat", k=100) == expected
        import_cats(reopened, footage, range(10, 13))
        assert reopened.check() == []
        assert set(reopened.search("a cat", k=200)) > set(expected)


def test_a_faiss_file_that_fails_half_way_leaves_the_old_one_in_use(library, footage, monkeypatch):
    monkeypatch.setattr(compaction, "CLUSTERED_FROM_EVENTS", 100)
    import_cats(library, footage, range(10))
    [old] = library.folder.glob("events*")
    full = OSError(errno.ENOSPC, "No space left on device")
    with (
        mock.patch.object(file_layout.ClusteredWriter, "add", side_effect=full),
        pytest.raises(vindex.VindexError, match="is full"),
    ):
        import_cats(library, footage, [10])
    assert (list(library.folder.glob("events*")), library.check()) == ([old], [])
    expected = library.search("a cat", k=200)
    assert "v10" in {hit.asset_id for hit in expected}
    (library.folder / "events.draft").write_bytes(b"as a killed writer leaves it")
    import_cats(library, footage, [])
    [new] = library.folder.glob("events*")
    assert new != old
    assert library.search("a cat", k=200) == expected


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE blocks SET features = zeroblob(length(features)) WHERE embedding = {}",
        "UPDATE blocks SET slots = zeroblob(length(slots)) WHERE embedding = {}",
        "DELETE FROM blocks WHERE embedding = {}",
        "UPDATE event_pages SET vectors = zeroblob(length(vectors)) WHERE embedding = {}",
        "DELETE FROM event_pages WHERE embedding = {}",
    ],
)
def test_damaged_vectors_are_named_and_mended(library, root, damage):
    library.add(root / "cat.mp4", asset_id="A", metadata={"a": 1}, model=CLIP_MODEL)
    library.build(root)
    expected = library.assets(), library.search("a cat")
    sql(library, damage.format(1))
    [fault] = library.check()
    assert "cat.mp4" in fault
    if "blocks" in damage:
        with pytest.raises(vindex.VindexError, match="damaged"):
            library.search("a cat")
    assert library.upgrade(model=CLIP_MODEL).indexed == 1
    assert (library.assets(), library.search("a cat"), library.check()) == (*expected, [])


@pytest.mark.parametrize("table", ["spaces", "embeddings", "contents"])
def test_the_check_reports_missing_rows_and_does_not_raise(library, footage, table):
    import_cats(library, footage, [0])
    sql(library, f"DELETE FROM {table}")
    assert library.check()


def test_a_reader_follows_an_index_that_is_restored_in_place(library, footage, tmp_path):
    def restore():
        source, target = (sqlite3.connect(folder / FILE) for folder in (copy, library.folder))
        with closing(source), closing(target):
            source.backup(target)

    import_cats(library, footage, range(20))
    copy = shutil.copytree(library.folder, tmp_path / "copy")
    footage.save("new", ("rocket", 5))
    library.import_features(footage.folder, fps=1)
    assert library.search("a rocket on a launch pad")
    restore()
    footage.save("new", ("astronaut", 5))
    with vindex.Library(library.folder) as other:
        other.import_features(footage.folder, fps=1)
        expected = other.search("an astronaut")
    assert library.search("an astronaut") == expected != []
