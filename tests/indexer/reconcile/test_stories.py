"""Ordinary things that happen to files, and that must cost no id and nothing a user entered."""

import os
import shutil
import threading
import time

import pytest

import vindex
from tests.support import programs, quick
from tests.support.programs import ffmpeg, in_own_mounts
from vindex.system import disk, limits, stamps

pytestmark = pytest.mark.usefixtures("quick_builds")
KINDS = ["own id", "plain"]


@pytest.fixture
def library(library):
    return quick.with_small_model(library)


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def copy_then_delete(source, target):
    put(target, source.read_bytes())
    source.unlink()
    return target


class Story:
    """Two roots with a bystander in each, and the asset that the story is about."""

    def __init__(self, library, top, clips, kind):
        self.library, self.top, self.clips, self.kind = library, top, clips, kind
        self.roots = self.work, self.other = top / "work", top / "other"
        for root in self.roots:
            put(root / "bystander.mp4", clips.new())
        self.file = put(self.work / "day 1/C0001.MP4", clips.new())
        self.metadata = {} if kind == "plain" else {"team": "news"}
        if kind == "own id":
            library.add(self.file, asset_id="MAM-17", metadata=self.metadata)
        self.build()
        self.id = library.update(self.file, metadata=self.metadata).asset_id

    def build(self, *roots):
        return self.library.build(roots or self.roots)

    def ends(self, path, state="indexed"):
        asset = self.library.asset(self.id)
        assert (asset.path, asset.state, asset.metadata) == (str(path), state, self.metadata)

    def unplug(self, root):
        return root.rename(root.with_suffix(".away"))

    def plug_in(self, root):
        shutil.rmtree(root, ignore_errors=True)
        root.with_suffix(".away").rename(root)


@pytest.fixture(params=KINDS)
def story(request, library, tmp_path, clips):
    return Story(library, tmp_path, clips, request.param)


@pytest.fixture
def described(library, tmp_path, clips):
    return Story(library, tmp_path, clips, "own id")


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


def test_camera_raw_that_no_decoder_reads_keeps_its_metadata_too(described):
    raw = put(described.work / "A001.braw", b"raw" * 100)
    described.build()
    raw_id = described.library.update(raw, metadata={"scene": 4}).asset_id
    moved = copy_then_delete(raw, described.other / "A001.braw")
    described.build()
    assert described.library.asset(raw_id).path == str(moved)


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


def test_an_interrupted_build_loses_no_move(described):
    moved = copy_then_delete(described.file, described.other / "take.mp4")
    stop = threading.Event()
    with pytest.raises(vindex.CancelledError):  # while the file at the new path is being read
        described.library.build(
            described.roots, cancel=stop, progress=lambda now: now.path and stop.set()
        )
    assert described.build().moved == 1
    described.ends(moved)


def test_an_unmounted_bind_mount_deletes_nothing(library, tmp_path, clips):
    root, share = tmp_path / "root", put(tmp_path / "share/a.mp4", clips.new()).parent
    put(root / "b.mp4", clips.new())
    (root / "nas").mkdir()
    script = 'mount --bind "$2" "$1/nas"; vindex build "$1" --index "$3"'
    in_own_mounts(script, root, share, library.folder)
    report = library.build(root)
    assert (report.offline, report.removed) == (1, 0)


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


def test_an_id_that_is_also_a_folder_means_the_asset_alone(described, monkeypatch):
    monkeypatch.chdir(described.top)
    described.library.add(described.other / "bystander.mp4", asset_id="work/day 1")
    assert [asset.asset_id for asset in described.library.assets(within="work/day 1")] == [
        "work/day 1"
    ]
    assert described.library.remove("work/day 1") == 1
    described.ends(described.file)


def test_changes_take_effect_during_a_build_and_are_not_undone(described):
    library, top = described.library, described.top
    doomed = library.asset(described.other / "bystander.mp4")
    os.utime(doomed.path, (1, 1))  # so that the build will come to it
    put(described.work / "secret/new.mp4", described.clips.new())
    put(described.work / "secret/known.mp4", described.clips.new())
    library.build(described.work / "secret/known.mp4")
    moved, done = copy_then_delete(described.file, described.work / "moved.mp4"), []

    def interfere(progress):
        if progress.stage == "scanning" and not done:
            with vindex.Library(top / "index", wait=0) as other:
                done.append(other.remove([doomed.asset_id, described.work / "secret"]))
                other.update("MAM-17", metadata={"team": "legal"})

    library.build(described.roots, progress=interfere)
    assert done == [2]
    assert [(asset.path, asset.metadata) for asset in library.assets()] == [
        (str(described.work / "bystander.mp4"), {}),
        (str(moved), {"team": "legal"}),
    ]
    assert library.check() == []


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


def test_a_file_that_was_overwritten_with_anothers_bytes_does_not_take_that_over(described):
    theirs = put(described.other / "theirs.mp4", described.clips.new())
    described.build()
    put(described.file, theirs.read_bytes())
    described.build()
    described.file.unlink()
    described.build()
    described.ends(described.file, "offline")


@pytest.mark.parametrize("duplicate", [shutil.copy2, os.link])
@pytest.mark.parametrize("work", ["build", "add_many"])
def test_removing_an_asset_during_a_build_leaves_its_twins_alone(described, duplicate, work):
    library, twin = described.library, described.work / "twin.mp4"
    duplicate(described.file, twin)
    library.add(described.other / "bystander.mp4", asset_id=str(described.work))
    doomed = ["MAM-17", str(described.work)]  # The second is an id, and not that folder.

    def remove(progress):
        while doomed:
            library.remove(doomed.pop())

    getattr(library, work)(described.work if work == "build" else [{"path": twin}], progress=remove)
    assert [asset.path for asset in library.assets()] == [
        str(described.work / "bystander.mp4"),
        str(twin),
    ]


def test_a_renamed_file_that_is_removed_during_the_build_stays_removed(described):
    described.file.rename(described.work / "renamed.mp4")
    doomed = ["MAM-17"]
    described.library.build(
        described.work, progress=lambda _: doomed and described.library.remove(doomed.pop())
    )
    assert len(described.library.assets()) == 2


def test_a_dry_run_changes_nothing_and_foretells_the_build(described):
    library, clips = described.library, described.clips
    put(described.work / "doomed.mp4", clips.new())
    described.build()
    copy_then_delete(described.file, described.work / "moved.mp4")
    (described.work / "doomed.mp4").unlink()
    put(described.work / "new.mp4", clips.new())
    put(described.work / "edited.mp4", clips.new())
    library.build(described.work / "edited.mp4")
    put(described.work / "edited.mp4", clips.new(longer=True))
    described.unplug(described.other)

    def stored():
        return [path.read_bytes() for path in sorted(library.folder.glob("*.sqlite*"))[::2]]

    before, planned = stored(), library.build(described.roots, dry_run=True)
    assert stored() == before  # the database and its log
    actions = [change.action for change in planned.changes]
    assert actions == ["offline", "remove", "move", "update", "add"]
    done = described.build()
    assert done.changes == planned.changes[:-1]
    for count in ("indexed", "unchanged", "moved", "removed", "offline"):
        assert getattr(done, count) == getattr(planned, count)


def test_a_dry_run_makes_no_index(tmp_path, clips):
    file = put(tmp_path / "root/a.mp4", clips.new())
    shown = programs.vindex("build", file.parent, "--dry-run", "--index", tmp_path / "none")
    assert shown.stdout.split() == ["add", str(file)]
    assert not (tmp_path / "none").exists()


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
