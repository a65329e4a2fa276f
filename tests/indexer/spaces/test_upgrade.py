"""Moving an index from CLIP to the default model."""

import os
import shutil
import signal
import subprocess
import threading
from types import SimpleNamespace

import pytest
from safetensors.numpy import load, save

import vindex
from tests.support import programs, released
from tests.support.programs import VINDEX, wait_for
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL
from vindex.models.grounder import files


@pytest.fixture
def old(library, root):
    (root / "cat.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nHere, kitty.\n")
    library.build(root, model=CLIP_MODEL)
    library.add(
        root / "cat.mp4", asset_id="MAM-1", metadata={"team": "pets"}, master="/vault/a.mov"
    )
    return library


def paths(hits):
    return [hit.path for hit in hits if hit.matched == "picture"]


def test_everything_but_the_vectors_stays_and_a_reader_follows(old, root, tmp_path):
    before = old.assets()
    assert any("vindex upgrade" in line for line in old.status().attention)
    with vindex.Library(old.folder) as reader, vindex.Library(tmp_path / "fresh") as fresh:
        assert paths(reader.search("a cat")) == ["/vault/a.mov"]
        assert old.upgrade().indexed == 2
        assert (reader.assets(), reader.search(said="kitty")[0].asset_id) == (before, "MAM-1")
        fresh.build(root)
        assert reader.search("a cat")[0].score == fresh.search("a cat")[0].score
    status = old.status()
    assert (status.model, status.attention, old.check()) == (DEFAULT_MODEL, [], [])
    assert len(list(old.folder.glob("*.faiss"))) == 1
    assert old.upgrade().seconds == 0


def test_searches_builds_and_removals_go_on_meanwhile(old, root, shots):
    during, before = [], old.search("a cat")

    def meanwhile(_):
        if not during:
            with vindex.Library(old.folder, wait=0) as other:
                added = other.add(shutil.copy(shots["coffee"], root))
                other.remove(root / "space")
                during.extend([other.search("a cat"), other.search("a cup of coffee"), added.path])

    old.upgrade(progress=meanwhile)
    assert (during[0], paths(during[1])) == (before, [during[2]])
    assert paths(old.search("a cup of coffee")) == [during[2]]
    assert (len(old.assets()), old.search("a rocket on a launch pad"), old.check()) == (2, [], [])


def test_a_build_whose_new_space_an_upgrade_retired_loses_nothing(old, root, tmp_path):
    def upgrade_meanwhile(progress):
        if progress.stage == "optimising" and not cancel.is_set():
            with pytest.raises(vindex.CancelledError):
                old.upgrade(cancel=cancel, progress=lambda _: cancel.set())

    before, cancel = old.search("a cat"), threading.Event()
    grounder = shutil.copytree(files.DEFAULT_FOLDER, tmp_path / "grounder")
    for reference in grounder.glob("reference-*"):  # other bytes, and so another space
        reference.write_bytes(save(load(reference.read_bytes()), {"note": "the same"}))
    with pytest.raises(vindex.VindexError, match="changed the index's models meanwhile"):
        old.build(root, grounder=grounder, progress=upgrade_meanwhile)
    assert (old.search("a cat"), old.check()) == (before, [])


def test_it_resumes_after_being_cancelled_or_killed(library, archive, undisturbed):
    library.build(archive, model=CLIP_MODEL)
    before, cancel = library.search("a cat"), threading.Event()
    with pytest.raises(vindex.CancelledError):
        library.upgrade(cancel=cancel, progress=lambda now: now.seconds_done > 90 and cancel.set())
    assert any("to go" in line for line in library.status().attention)
    with subprocess.Popen([*VINDEX, "upgrade", "--index", library.folder]) as running:
        wait_for(lambda: programs.workers(running.pid))
        running.send_signal(signal.SIGSTOP)
        with pytest.raises(vindex.BusyError, match="upgraded already"):
            library.upgrade()
        running.kill()
    assert library.search("a cat") == before
    assert 0 < library.upgrade().seconds < 400
    assert library.search("a cat", k=3, min_score=0) == undisturbed[2][0]


def test_what_is_out_of_reach_is_named_and_may_be_left_behind(tmp_path, library):
    answers = released.unpack(tmp_path)
    [offline] = [asset for asset in answers["assets"] if asset["state"] == "offline"]
    [imported] = [asset for asset in answers["assets"] if asset["path"] is None]
    refused = programs.vindex("upgrade", "--index", library.folder, status=1).stderr
    assert offline["path"] in refused
    assert f"{imported['asset_id']} (it was imported" in refused
    assert library.status().model == CLIP_MODEL

    report = library.upgrade(leave_behind=True)
    assert (report.seconds, len(report.failed)) == (0, 2)
    for was in (offline, imported):
        now = library.asset(was["asset_id"])
        assert (now.metadata, now.state != "indexed") == (was["metadata"], True)
        assert "no vectors" in now.reason
        assert library.search("a picture", min_score=0, within=[now.asset_id]) == []
    library.build((tmp_path / "unplugged").rename(tmp_path / "drive"))
    assert library.asset(offline["asset_id"]).state == "indexed"
    assert library.search("a picture", min_score=0, within=[offline["asset_id"]])
    assert library.check() == []


def test_it_looks_for_room_first_and_gives_the_old_room_back(library, footage, root, monkeypatch):
    footage.save("long", ("cat", 20_000))
    library.import_features(footage.folder, fps=1)
    library.build(root)
    size = library.status().disk_bytes
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
        with pytest.raises(vindex.VindexError, match="Free some space"):
            library.upgrade()
    library.upgrade(leave_behind=True)
    assert library.status().disk_bytes < size - 20_000 * 400


def test_a_model_is_known_by_its_weights_not_its_name(library, root, untrained_model, tmp_path):
    first, second = shutil.copytree(untrained_model, tmp_path / "copy"), untrained_model
    library.build(root / "cat.mp4", model=f"local-dir:{first}")
    assert library.build(root, model=f"local-dir:{second}").indexed == 1

    weights = first / "open_clip_model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-400] + bytes(400))
    os.utime(weights, (1, 1))
    with vindex.Library(library.folder) as reopened:
        with pytest.raises(vindex.VindexError, match="not those that this index was built with"):
            reopened.search("a cat")
        assert reopened.upgrade(model=f"local-dir:{first}").indexed == 2
        assert reopened.search("a cat", min_score=0)
