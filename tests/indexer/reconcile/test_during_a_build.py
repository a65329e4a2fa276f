"""Builds that are interrupted, are dry runs, or meet a user's edits."""

import os
import shutil
import threading

import pytest

import vindex
from tests.indexer.reconcile.story import copy_then_delete, put
from tests.support import programs

pytestmark = pytest.mark.usefixtures("quick_builds")


def test_an_interrupted_build_loses_no_move(described):
    moved = copy_then_delete(described.file, described.other / "take.mp4")
    stop = threading.Event()
    with pytest.raises(vindex.CancelledError):  # while the file at the new path is being read
        described.library.build(
            described.roots, cancel=stop, progress=lambda now: now.path and stop.set()
        )
    assert described.build().moved == 1
    described.ends(moved)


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
