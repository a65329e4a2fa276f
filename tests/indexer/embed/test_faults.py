"""Real processes, real signals and a really full disk."""

import contextlib
import functools
import itertools
import os
import random
import shutil
import signal
import subprocess
import threading
import time

import psutil
import pytest

import vindex
from tests.support import crashing, programs, quick
from tests.support.archive import everything
from tests.support.programs import VINDEX, in_own_mounts, wait_for
from vindex.errors import UnreadableError
from vindex.media import tasks
from vindex.system.workers import WorkerPool


@contextlib.contextmanager
def building(folder, index):
    with subprocess.Popen(
        [*VINDEX, "build", folder, "--index", index],
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores Ctrl-C, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as build:
        try:
            yield build
        finally:
            build.kill()


def workers_of(pid):
    return psutil.Process(pid).children(recursive=True)


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_fifty_kills_at_seeded_points_lose_nothing(archive, undisturbed, tmp_path):
    """A copy of a stopped build's index is what `kill -9` would leave, so one build gives all."""
    index, pauses, remains = tmp_path / "index", random.Random(0), {}
    with building(archive, index) as build:
        wait_for((index / "index.sqlite").exists)
        for stop in itertools.count():
            time.sleep(pauses.uniform(0, 0.01))
            build.send_signal(signal.SIGSTOP)
            if build.poll() is not None:
                break
            wait_for(lambda: psutil.Process(build.pid).status() in ("stopped", "zombie"))
            state = sorted((file.name, file.stat().st_size) for file in index.iterdir())
            if repr(state) not in remains:  # Most stops find it as the last one did.
                copy = remains[repr(state)] = tmp_path / f"killed-{stop}"
                shutil.copytree(index, copy, ignore=shutil.ignore_patterns("*-shm"))
            build.send_signal(signal.SIGCONT)
    assert stop >= 50
    durations, copies = {a.asset_id: a.duration for a in undisturbed[0]}, list(remains.values())
    resumed, searched = copies[:: -(-len(copies) // 3)], 0
    # One library and one extractor load the models once.
    with vindex.Library(tmp_path / "restored") as library, quick.one_extractor():
        for copy in copies:
            shutil.rmtree(library.folder, ignore_errors=True)
            shutil.copytree(copy, library.folder)
            library._database.whole._readers.dispose()
            with contextlib.suppress(vindex.NotFoundError):  # killed before the index was made
                assert library.check() == []
                for asset in library.assets("indexed"):
                    assert library.events(asset.asset_id)[-1].end == durations[asset.asset_id]
                    assert library.search("a picture", min_score=0, within=asset.asset_id)
                    searched += 1
            if copy in resumed:
                library.build(archive)
                assert everything(library) == undisturbed
                assert (library.check(), len(library.status().attention)) == ([], 1)
    assert searched


def test_the_peak_of_a_held_picture_is_its_middle(undisturbed):
    _, _, searches, _ = undisturbed
    # One slide is shown from 280 s to 320 s.
    assert {hit.peak for hits in searches for hit in hits if 280 <= hit.peak < 320} == {300}


def test_a_long_video_resumes_where_it_stopped(library, archive, undisturbed):
    cancel = threading.Event()
    with pytest.raises(vindex.CancelledError):
        library.build(
            archive / "long.mp4",
            cancel=cancel,
            progress=lambda now: now.seconds_done > 90 and cancel.set(),
        )
    assert library.assets() == []
    assert 0 < library.build(archive / "long.mp4").seconds < 400
    library.build(archive)
    assert everything(library) == undisturbed


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_build_leaves_no_worker_even_a_stuck_one(library, studio, number):
    with building(studio["one_keyframe.mp4"], library.folder) as build:
        [worker, *_] = wait_for(lambda: programs.workers(build.pid))
        if number == signal.SIGINT:
            worker.suspend()  # The build can now end only by being stopped.
        build.send_signal(number)
        assert "Traceback" not in build.communicate(timeout=10)[1]
        assert build.returncode in (130, -signal.SIGKILL)
        wait_for(lambda: is_gone(worker), seconds=10)


@pytest.mark.parametrize(
    ("module", "name"), [(tasks.survey, "survey"), (tasks.split, "runs")], ids=["survey", "decode"]
)
def test_a_decoder_that_crashes_costs_that_file_alone(library, archive, monkeypatch, module, name):
    with monkeypatch.context() as patch:
        task = functools.partial(crashing.on, "long.mp4", getattr(module, name))
        patch.setattr(module, name, task)
        report = library.build(archive, exclude="empty.mp4")
    assert (report.indexed, [problem.reason for problem in report.failed]) == (
        2,
        ["the decoder crashed (exit status -11)"],
    )
    assert library.build(archive, retry_failed=True).indexed == 1


def test_a_decoder_outlasts_a_service_managers_signal(shots):
    with contextlib.closing(WorkerPool(1)) as pool:
        others = workers_of(os.getpid())
        pool.call(tasks.survey.survey, str(shots["cat"]))
        [worker] = set(workers_of(os.getpid())) - set(others)
        worker.terminate()
        assert pool.call(tasks.survey.survey, str(shots["cat"])).footage.duration == 2
        assert worker.is_running()


def test_a_decoder_that_hangs_is_killed_and_the_next_file_is_read(tmp_path, shots):
    os.mkfifo(tmp_path / "stuck.mp4")  # Opening it blocks for ever.
    with contextlib.closing(WorkerPool(1, stall_seconds=3)) as pool:
        with pytest.raises(UnreadableError, match="no progress for 3 s"):
            pool.call(tasks.survey.survey, str(tmp_path / "stuck.mp4"))
        assert pool.call(tasks.survey.survey, str(shots["cat"])).footage.duration == 2


def test_a_full_disk_stops_the_build_and_loses_nothing(archive, undisturbed, tmp_path):
    script = """
        mkdir "$2/disk"; mount -t tmpfs -o size=16m none "$2/disk"
        export VINDEX_INDEX="$2/disk/index"
        vindex build "$1/galaxies.mp4"
        fallocate -l 150k "$2/disk/spare"
        cat /dev/zero > "$2/disk/filler" || rm "$2/disk/spare"
        vindex build "$1" || echo "status $?"
        vindex search "galaxies in deep space" -k 1
        rm "$2/disk/filler"
        vindex build "$1" || cp -r "$VINDEX_INDEX" "$2/copy"
    """
    done = in_own_mounts(script, archive, tmp_path)
    assert "is full" in done.stderr
    assert "Traceback" not in done.stderr
    assert "status 1" in done.stdout
    assert "galaxies.mp4" in done.stdout
    with vindex.Library(tmp_path / "copy") as library:
        assert everything(library) == undisturbed


def test_searches_during_a_build_see_whole_videos_and_a_second_writer_is_told(
    library, archive, undisturbed
):
    library.build(archive / "galaxies.mp4")
    [whole_hit, *_] = undisturbed[2][0]
    with building(archive, library.folder) as build:
        wait_for(lambda: programs.workers(build.pid))
        build.send_signal(signal.SIGSTOP)
        assert library.search("galaxies in deep space")
        assert (
            f"process {build.pid}"
            in programs.vindex("build", archive, "--index", library.folder, status=1).stderr
        )
        build.send_signal(signal.SIGCONT)
        while build.poll() is None:
            assert library.search("a cat", k=1) in ([], [whole_hit])
    assert library.search("a cat", k=1) == [whole_hit]


@pytest.mark.parametrize("keeps_log", [True, False])
def test_a_read_only_copy_under_any_name_can_be_searched(library, root, tmp_path, keeps_log):
    library.build(root)
    library.close()
    copy = tmp_path / "\u7d22\u5f15 #1?%20"
    shutil.copytree(
        library.folder, copy, ignore=None if keeps_log else shutil.ignore_patterns("*-wal", "*-shm")
    )
    script = """
        mount --bind "$1" "$1"; mount -o remount,ro,bind "$1"
        vindex search "a cat" --index "$1"; vindex status --check --index "$1"
        ! vindex build "$2" --index "$1"
    """
    done = in_own_mounts(script, copy, root)
    assert "cat.mp4" in done.stdout
    assert "Read-only file system" in done.stderr
    assert "Traceback" not in done.stderr
