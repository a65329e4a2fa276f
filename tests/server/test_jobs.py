"""Jobs across restarts, beside users' edits."""

import contextlib
import json
import shutil
import threading

import pytest

from tests.support import quick
from tests.support.programs import wait_for
from vindex import VindexError
from vindex.indexer.embed import pipeline
from vindex.server.config import Config
from vindex.server.jobs.queue import Jobs
from vindex.server.jobs.requests import JobRequest


@pytest.fixture
def library(library):
    return quick.with_small_model(library)


@pytest.fixture
def queue(library, root):
    """Opens the queue as a server does. Its jobs run once it is started."""
    return lambda: contextlib.closing(Queue(Config(str(library.folder), roots=(str(root),))))


class Queue(Jobs):
    close = Jobs.stop

    def ended(self, job_id):
        return wait_for(lambda: (job := self.find(job_id)).finished and job)


@pytest.fixture
def decoding(monkeypatch):
    """Holds a job just before it decodes anything, until it is stopped."""
    reached, run = threading.Event(), pipeline.Pipeline.run

    def held(self, files):
        monkeypatch.setattr(pipeline.Pipeline, "run", run)
        reached.set()
        wait_for(self._writer.reporter.check_cancelled)

    reached.hold = lambda: monkeypatch.setattr(pipeline.Pipeline, "run", held)
    return reached


def bulk(*paths):
    items = [
        {"path": str(path), "asset_id": path.stem, "metadata": {"team": "public"}} for path in paths
    ]
    return JobRequest(items=items)


def test_a_resumed_job_undoes_no_edit(library, root, shots, queue, decoding):
    library.build(root)
    coffee = root / shutil.copy(shots["coffee"], root)
    decoding.hold()
    with queue() as jobs:
        jobs.start()
        job = jobs.submit(bulk(root / "cat.mp4", root / "space/rocket.mp4", coffee))
        assert decoding.wait(60)
        library.update("cat", metadata={"team": "legal"})
        library.remove("rocket")
    library.build(root / "cat.mp4")  # Another build comes between.
    with queue() as jobs:
        jobs.start()
        job = jobs.ended(job.id)
    assert (job.state, job.asset_ids) == ("done", ["cat", "coffee"])
    teams = {asset.asset_id: asset.metadata["team"] for asset in library.assets()}
    assert teams == {"cat": "legal", "coffee": "public"}


def test_edits_win_over_a_job_that_was_waiting_and_lose_to_a_later_one(library, root, queue):
    cat, rocket = root / "cat.mp4", root / "space/rocket.mp4"
    library.build(root)
    twin = root / shutil.copy(cat, root / "twin.mp4")
    with queue() as jobs:
        first = jobs.submit(bulk(cat, rocket, twin))
        folder = jobs.submit(JobRequest(path=str(root)))
        library.update(cat, merge={"embargo": True})
        library.remove(rocket)
        library.add(twin, asset_id="twin", metadata={"team": "legal"})
        jobs.start()
        assert jobs.ended(first.id).asset_ids == ["cat", "twin"]
        jobs.ended(folder.id)
        assert {asset.asset_id: asset.metadata for asset in library.assets()} == {
            "cat": {"team": "public", "embargo": True},
            "twin": {"team": "legal"},
        }
        jobs.ended(jobs.submit(bulk(cat, rocket)).id)
    assert [library.asset(name).metadata for name in ("cat", "rocket")] == [{"team": "public"}] * 2


def test_a_repeated_order_joins_a_waiting_job_unless_that_would_reorder_them(root, queue):
    def labelled(team):
        return JobRequest(path=str(root / "cat.mp4"), metadata={"team": team})

    folder = JobRequest(path=str(root))
    with queue() as jobs:
        orders = [folder, labelled("a"), labelled("a"), labelled("b"), labelled("a"), folder]
        ids = [jobs.submit(order).id for order in orders]
        assert [sorted(set(ids)).index(name) for name in ids] == [0, 1, 1, 2, 3, 0]
        assert "before it began" in jobs.cancel(ids[0]).message
        assert jobs.counts() == {"queued": 3, "cancelled": 1}


def test_an_order_to_redo_nothing_is_refused_and_not_queued(root, queue):
    with queue() as jobs:
        with pytest.raises(VindexError, match="Say what to redo"):
            jobs.submit(JobRequest(path=str(root), redo=True))
        assert jobs.counts() == {}


def test_a_cancelled_job_says_what_it_did_and_an_absent_root_goes_offline(
    library, root, shots, queue, decoding
):
    library.build(root)
    (root / "cat.mp4").rename(root / "kitten.mp4")
    shutil.copy(root / "kitten.mp4", root / "space/twin.mp4")
    (root / "space/rocket.mp4").unlink()
    shutil.copy(shots["coffee"], root)
    decoding.hold()
    with queue() as jobs:
        jobs.start()
        job = jobs.submit(JobRequest(path=str(root)))
        assert decoding.wait(60)
        job = jobs.cancel(job.id)
        assert [(change["action"], change["path"]) for change in job.report.changes] == [
            ("remove", str(root / "space/rocket.mp4")),
            ("move", str(root / "kitten.mp4")),
        ]
        assert "1 new video," in job.message
        assert "same folder again" in job.message
        root.rename(root.with_name("away"))
        assert jobs.ended(jobs.submit(JobRequest(path=str(root))).id).report.offline == 2


def test_the_job_files_of_the_last_format_are_taken_up(library, root, queue):
    cat, rocket = root / "cat.mp4", root / "space/rocket.mp4"
    library.add(cat, asset_id="cat", metadata={"team": "legal"})  # by the job, and then edited
    (folder := library.folder / "jobs").mkdir()
    for job in (
        {"id": "1", "order": bulk(cat, rocket).model_dump(), "started": "2020-01-01T00:00:00Z"},
        {"id": "2", "order": {"path": str(root)}, "state": "cancelled"},
    ):
        (folder / f"{job['id']}.json").write_text(json.dumps(job))
    with queue() as jobs:
        jobs.start()
        assert jobs.ended("1").asset_ids == ["cat", "rocket"]
        assert [job.state for job in jobs.all()] == ["cancelled", "done"]
    assert library.asset("cat").metadata == {"team": "legal"}
    assert not list(folder.glob("*.json"))
