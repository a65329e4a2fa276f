"""Drives that are unplugged or swapped, and files that are online-only."""

import os
import shutil

import pytest

import vindex
from tests.indexer.reconcile.story import put
from tests.support.programs import ffmpeg, in_own_mounts
from vindex.system import disk, stamps

pytestmark = pytest.mark.usefixtures("quick_builds")


@pytest.mark.parametrize("litter", ["Thumbs.db", "System Volume Information/x", "stray.mp4"])
def test_an_unplugged_root_with_litter_in_its_mount_point(story, litter):
    story.unplug(story.work)
    put(story.work / litter, story.clips.new())
    for _ in range(2):
        assert story.build().removed == 0
        story.ends(story.file, "offline")
    story.plug_in(story.work)
    assert story.build().seconds == 0
    story.ends(story.file)


def test_a_backup_does_not_take_the_id_of_an_unplugged_original(story):
    shutil.copy2(story.file, story.other)
    story.unplug(story.work)
    [warning] = [note for note in story.build().warnings if "copy" in note.reason]
    assert story.id in warning.reason
    story.ends(story.file, "offline")
    story.plug_in(story.work)
    story.build()
    story.ends(story.file)


@pytest.mark.parametrize("names", [["day 1/C0001.MP4"], ["day 1/C0001.MP4", "bystander.mp4"]])
def test_a_second_card_where_the_first_was(story, names):
    library, first = story.library, {asset.asset_id for asset in story.library.assets()}
    story.unplug(story.work)
    for name in names:
        put(story.work / name, story.clips.new())
    assert story.id in str(story.build().warnings)
    assert story.build().removed == 0
    story.ends(story.file, "offline")
    with pytest.raises(vindex.NotFoundError):
        library.footage(story.id)  # which would be the other card's
    second = library.asset(story.file)
    assert (second.state, second.metadata, second.asset_id in first) == ("indexed", {}, False)
    story.work.rename(story.top / "second card")
    story.plug_in(story.work)
    assert story.build().seconds == 0
    story.ends(story.file)
    assert library.asset(second.asset_id).state == "offline"


@pytest.mark.parametrize(("longer", "state"), [(False, "indexed"), (True, "offline")])
def test_a_root_rewritten_all_at_once_was_edited_only_if_no_length_changed(
    described, longer, state
):
    for file in (described.file, described.work / "bystander.mp4"):
        put(file, described.clips.new(longer))
    described.build()
    described.ends(described.file, state)


def test_a_host_may_add_a_second_cards_file_under_another_id(described):
    described.unplug(described.work)
    described.library.add(put(described.file, described.clips.new()), asset_id="MAM-18")
    described.ends(described.file, "offline")
    described.plug_in(described.work)
    described.build()
    described.ends(described.file)


def test_an_unmounted_bind_mount_deletes_nothing(library, tmp_path, clips):
    root, share = tmp_path / "root", put(tmp_path / "share/a.mp4", clips.new()).parent
    put(root / "b.mp4", clips.new())
    (root / "nas").mkdir()
    script = 'mount --bind "$2" "$1/nas"; vindex build "$1" --index "$3"'
    in_own_mounts(script, root, share, library.folder)
    report = library.build(root)
    assert (report.offline, report.removed) == (1, 0)


def colour(name, path, options=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    return ffmpeg(f"-f lavfi -i color={name}:s=32x32:r=5:d=12 -g 5 {options}", path)


@pytest.mark.parametrize(
    ("second", "options", "is_the_same_card"),
    [
        ("blue", "", False),
        ("red", "-metadata creation_time=2021-01-01T00:00:00Z -qp 5", False),  # a fixed camera
        ("red", "-metadata creation_time=2021-01-01T00:00:00Z", True),  # corrected dates
        ("red", "-c:v mpeg4", True),
    ],
)
def test_clips_of_the_same_names_and_lengths_are_told_apart_by_their_footage(
    library, tmp_path, second, options, is_the_same_card
):
    paths = [tmp_path / f"card/C000{number}.MP4" for number in range(2)]
    for path in paths:
        dated = f"-metadata creation_time=2020-01-01T00:00:00Z -metadata title={path.stem}"
        library.add(colour("red", path, dated), asset_id=path.stem)
    for path in paths:
        colour(second, path, f"{options} -metadata title={path.stem}")
    assert "C0000" in library.build(tmp_path / "card").warnings[0].reason
    assert [library.asset(path).asset_id == path.stem for path in paths] == [is_the_same_card] * 2


def test_online_only_files_are_not_read_unless_that_is_asked_for(described, monkeypatch):
    """No file system here has placeholders, so the sticky bit stands for their flag."""
    library, digest_of, read = described.library, disk.digest_of, []

    def download(path, *more):
        read.append(path)
        if os.stat(path).st_mode & 0o1000:
            os.chmod(path, 0o644)
        return digest_of(path, *more)

    monkeypatch.setattr(stamps, "is_placeholder", lambda status: bool(status.st_mode & 0o1000))
    monkeypatch.setattr(disk, "digest_of", download)
    for path in (described.file, put(described.work / "new.mp4", described.clips.new())):
        path.chmod(0o1644)
    with pytest.raises(vindex.NotFoundError, match="online-only"):
        library.footage("MAM-17")
    report = described.build()
    assert (report.online_only, report.offline, report.indexed, read) == (2, 1, 0, [])
    assert "online-only" in library.asset("MAM-17").reason
    report = library.build(described.roots, download=True)
    assert (report.online_only, report.offline, report.indexed) == (0, 0, 1)
    described.ends(described.file)
    described.file.rename(described.file.with_name(f".{described.file.name}.icloud"))
    assert described.build().online_only == 1
    assert "online-only" in library.asset("MAM-17").reason


@pytest.mark.parametrize(
    ("change", "advice"),
    [("unplug", "not connected"), ("delete", "deleted or moved"), ("replace", "has changed")],
)
def test_footage_that_is_out_of_reach_says_why(described, change, advice):
    if change == "unplug":
        described.unplug(described.work)
    elif change == "delete":
        described.file.unlink()
    else:
        put(described.file, described.clips.new())
    for _ in range(1 if change == "replace" else 2):  # before a build has seen it, and after
        with pytest.raises(vindex.NotFoundError, match=advice):
            described.library.footage("MAM-17")
        described.build()
