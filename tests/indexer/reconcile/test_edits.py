"""Files that are edited, replaced or deleted, and proxies beside their masters."""

import time

import pytest

from tests.indexer.reconcile.story import Story, copy_then_delete, put
from tests.support.programs import ffmpeg
from vindex.system import limits

pytestmark = pytest.mark.usefixtures("quick_builds")


def test_the_file_that_a_tagging_tool_leaves_behind_is_only_a_copy(story):
    backup = story.file.rename(f"{story.file}_original")
    put(story.file, story.clips.new())
    story.build()
    story.ends(story.file)
    assert story.library.asset(backup).metadata == {}


def test_a_file_that_is_edited_by_way_of_a_draft_keeps_its_id(described):
    draft = put(described.work / "draft.mp4", described.clips.new(longer=True))
    described.build()
    draft.replace(described.file)
    described.build()
    described.ends(described.file)
    assert described.library.asset(described.id).duration == 0.8


@pytest.mark.parametrize("content", [b"", b"not yet a video"])
@pytest.mark.parametrize("name", ["00001.MTS", "take.mp4"])
def test_a_file_that_is_empty_for_a_moment(story, name, content):
    file = story.file.rename(story.file.with_name(name))
    story.build()
    data = file.read_bytes()
    file.write_bytes(content)
    for _ in range(2):
        assert len(story.build().failed) == 1
        story.ends(file, "failed")
    file.write_bytes(data)
    assert story.build().seconds == 0
    story.ends(file)


def test_a_new_file_at_a_deleted_files_path_gets_another_id(story, monkeypatch):
    monkeypatch.setattr(limits, "REMEMBERED_DAYS", 0)
    story.file.unlink()
    story.build()
    put(story.file, story.clips.new())
    [added] = story.build().added
    assert story.library.asset(story.file).asset_id == added != story.id


def test_a_deleted_file_is_remembered_for_a_time_and_then_its_space_is_freed(
    library, tmp_path, clips, monkeypatch
):
    story, now = Story(library, tmp_path, clips, "plain"), time.time()
    data = story.file.read_bytes()
    for days, seconds in ((limits.REMEMBERED_DAYS - 1, 0), (limits.REMEMBERED_DAYS + 1, 0.4)):
        story.file.unlink()
        assert story.build().removed == 1
        now += days * 86_400
        monkeypatch.setattr(time, "time", lambda now=now: now)
        story.build()
        put(story.file, data)
        assert story.build().seconds == pytest.approx(seconds)


def test_the_only_file_of_a_root_can_be_edited_and_moved(library, tmp_path, clips):
    file = put(tmp_path / "root/sub/x.mp4", clips.new())
    library.add(file, asset_id="A")
    put(tmp_path / "draft", clips.new(longer=True)).replace(file)
    library.build(file)
    moved = copy_then_delete(file, tmp_path / "root/y.mp4")
    library.build(tmp_path / "root")
    assert [(asset.asset_id, asset.path, asset.duration) for asset in library.assets()] == [
        ("A", str(moved), 0.8)
    ]


def test_another_video_under_an_id_has_no_claim_to_the_old_master(described):
    library = described.library
    library.update("MAM-17", master="/vault/A001.braw", timecode="10:00:00:00")
    copy = put(described.top / "copy.mp4", described.file.read_bytes())
    assert library.add(copy, asset_id="MAM-17").path == "/vault/A001.braw"
    other = put(described.top / "other.mp4", described.clips.new())
    asset = library.add(other, asset_id="MAM-17")
    assert (asset.path, asset.timecode, asset.metadata) == (str(other), None, described.metadata)


def test_a_masters_timecode_follows_a_proxy_to_another_rate(library, tmp_path):
    proxy = ffmpeg("-f lavfi -i color=red:s=32x32:r=50:d=1", tmp_path / "proxy.mp4")
    library.add(proxy, master="/vault/A001.braw", timecode="10:00:00:40")
    ffmpeg("-f lavfi -i color=red:s=32x32:r=25:d=1", proxy)
    library.build(proxy)
    assert library.search("red", min_score=0)[0].start_timecode == "10:00:00:20"


def test_a_file_that_was_overwritten_with_anothers_bytes_does_not_take_that_over(described):
    theirs = put(described.other / "theirs.mp4", described.clips.new())
    described.build()
    put(described.file, theirs.read_bytes())
    described.build()
    described.file.unlink()
    described.build()
    described.ends(described.file, "offline")


def test_a_proxy_gives_way_to_its_master_unless_a_user_has_described_it(described):
    work, clips = described.work, described.clips
    plain, labelled = (put(work / f"Proxies/{name}_Proxy.mp4", clips.new()) for name in "ab")
    described.build()
    described.library.update(labelled, master="/vault/b.mov")
    for name in "ab":
        put(work / f"{name}.mp4", clips.new())
    assert [change.path for change in described.build().changes] == [str(plain)]
    assert described.build().indexed == 0
    assert described.library.asset(labelled).state == "indexed"
