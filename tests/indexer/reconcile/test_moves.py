"""Files that are moved or copied must cost no id, and nothing that a user entered."""

import os

import pytest

import vindex
from tests.indexer.reconcile.story import copy_then_delete, put

pytestmark = pytest.mark.usefixtures("quick_builds")


def test_a_move_that_changes_the_date(story):
    moved = copy_then_delete(story.file, story.work / "selects/take.mp4")
    report = story.build()
    assert (report.moved, report.indexed, report.seconds, report.added) == (1, 0, 0, [])
    story.ends(moved)


def test_a_slow_move_through_a_half_written_copy(story):
    data, target = story.file.read_bytes(), story.other / "take.mp4"
    for part in (data[:100], data):
        put(target, part)
        story.build()
        story.ends(story.file)
    story.file.unlink()
    story.build()
    story.ends(target)
    assert len(story.library.assets()) == 3


@pytest.mark.parametrize("order", [1, -1])
def test_a_move_between_roots_that_are_built_separately(story, order):
    moved = copy_then_delete(story.file, story.other / "take.mp4")
    assert [story.build(root).seconds for root in story.roots[::order]] == [0, 0]
    story.ends(moved)


def test_a_folder_that_is_put_back_some_builds_later(story):
    away = story.file.parent.rename(story.top / "away")
    for _ in range(2):
        story.build()
    if story.kind == "plain":
        status = story.library.status()
        assert (status.assets, status.seconds) == ({"indexed": 2}, 0.8)
        assert story.id not in {hit.asset_id for hit in story.library.search("red", min_score=0)}
    else:
        story.ends(story.file, "offline")
        assert "deleted or moved" in story.library.asset(story.id).reason
    away.rename(story.file.parent)
    assert story.build().seconds == 0
    story.ends(story.file)


@pytest.mark.parametrize(
    ("move", "folders"), [(os.renames, ("b", "a")), (copy_then_delete, ("x news", "a sport"))]
)
def test_identical_copies_keep_their_own_metadata(library, tmp_path, clips, move, folders):
    data, root, teams = clips.new(), tmp_path / "root", ("news", "sport")
    for team in teams:
        library.add(put(root / team / "x.mp4", data), metadata={"team": team})
    for team, folder in zip(teams, folders, strict=True):
        move(root / team / "x.mp4", root / folder / "x.mp4")
    assert library.build(root).moved == 2
    for team, folder in zip(teams, folders, strict=True):
        assert [asset.path for asset in library.assets(where={"team": team})] == [
            str(root / folder / "x.mp4")
        ]


def test_copies_that_nothing_tells_apart_are_not_guessed_at(library, tmp_path, clips):
    data, root = clips.new(), tmp_path / "root"
    for team in ("news", "sport"):
        library.add(put(root / team / "x.mp4", data), asset_id=team)
        os.utime(root / team / "x.mp4", (1, 1))
    library.build(root)
    for team, folder in (("news", "b"), ("sport", "a")):
        copy_then_delete(root / team / "x.mp4", root / folder / "x.mp4")
    assert "several assets" in library.build(root).warnings[0].reason
    assert [asset.asset_id for asset in library.assets("offline")] == ["news", "sport"]
    library.update("news", path=root / "b/x.mp4")
    library.build(root)
    assert [(asset.asset_id, asset.state) for asset in library.assets()] == [
        ("sport", "indexed"),
        ("news", "indexed"),
    ]


def test_camera_raw_that_no_decoder_reads_keeps_its_metadata_too(described):
    raw = put(described.work / "A001.braw", b"raw" * 100)
    described.build()
    raw_id = described.library.update(raw, metadata={"scene": 4}).asset_id
    moved = copy_then_delete(raw, described.other / "A001.braw")
    described.build()
    assert described.library.asset(raw_id).path == str(moved)


def test_a_copy_that_takes_over_is_reported_and_has_its_own_subtitles(described):
    cue = "1\n00:00:00,100 --> 00:00:00,300\n{}\n"
    copy = put(described.other / "copy.mp4", described.file.read_bytes())
    for file, words in ((described.file, "the original"), (copy, "the copy")):
        file.with_suffix(".srt").write_text(cue.format(words))
    described.build()
    described.file.unlink()
    report = described.build(described.work)
    assert report.changes == [vindex.Change("move", str(copy), "MAM-17", str(described.file))]
    assert [line.text for line in described.library.transcript("MAM-17")] == ["the copy"]
