"""A real Dask scheduler and two worker processes, on loopback."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

import vindex
from tests.support.archive import everything
from tests.support.programs import in_own_mounts, program, wait_for

distributed = pytest.importorskip("distributed")
DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

# Scripts that workers load as they start.
DEADLY = """
import os
from vindex.indexer.embed.extraction import LocalExtractor

def survey(self, path, real=LocalExtractor.survey):
    return os._exit(1) if path.endswith("long.mp4") else real(self, path)

LocalExtractor.survey = survey
"""
OTHER_WEIGHTS = """
from vindex.models.backbone import runtime

runtime.Manifest = lambda real=runtime.Manifest, **values: real(**values | {"digest": "other"})
"""


class Cluster:
    def __init__(self, folder):
        self.processes, file = [], folder / "scheduler.json"
        self.scheduler = self.start(
            [*DASK, "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", file]
        )
        self.address = json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]

    def start(self, command, **environment):
        settings = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0", **environment}
        self.processes.append(
            subprocess.Popen(command, env=os.environ | settings, stderr=subprocess.DEVNULL)
        )
        return self.processes[-1]

    def add_workers(self, count, under=(), nanny=False, **environment):
        command = [
            *under,
            *DASK,
            "worker",
            self.address,
            *LOOPBACK,
            "--nthreads",
            "1",
            "--nanny" if nanny else "--no-nanny",
        ]
        workers = [self.start(command, **environment) for _ in range(count)]
        with distributed.Client(self.address) as client:
            client.wait_for_workers(count, timeout=60)
        return workers

    def close(self):
        for process in self.processes:
            with contextlib.suppress(psutil.Error):
                for member in (
                    psutil.Process(process.pid),
                    *psutil.Process(process.pid).children(recursive=True),
                ):
                    member.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path):
    with contextlib.closing(Cluster(tmp_path)) as started:
        yield started


def test_a_cluster_builds_the_same_index_although_a_worker_is_killed(
    cluster, library, archive, undisturbed
):
    [victim, _] = cluster.add_workers(2)
    library.build(
        archive, scheduler=cluster.address, progress=lambda now: now.seconds_done and victim.kill()
    )
    assert victim.wait(10) == -9
    assert everything(library) == undisturbed


def test_a_file_that_kills_workers_is_marked_failed_and_the_run_goes_on(
    cluster, library, archive, tmp_path
):
    (tmp_path / "deadly.py").write_text(DEADLY)
    cluster.add_workers(
        2, nanny=True, DASK_DISTRIBUTED__WORKER__PRELOAD=json.dumps([str(tmp_path / "deadly.py")])
    )
    report = library.build(archive, exclude="empty.mp4", scheduler=cluster.address)
    assert (report.indexed, [problem.reason for problem in report.failed]) == (
        2,
        ["every worker that read it died"],
    )


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_lost_scheduler_is_named_and_the_next_build_resumes(
    cluster, library, archive, undisturbed, monkeypatch, fate
):
    monkeypatch.setattr("vindex.indexer.embed.cluster._SILENCE_SECONDS", 5)
    cluster.add_workers(1)
    with pytest.raises(vindex.VindexError, match="Lost the scheduler"):
        library.build(
            archive,
            scheduler=cluster.address,
            progress=lambda now: now.seconds_done and cluster.scheduler.send_signal(fate),
        )
    assert library.build(archive).seconds < 484
    assert everything(library) == undisturbed


def test_a_worker_without_the_footage_is_named_and_no_file_fails(cluster, library, root):
    in_own_mounts("true")
    hiding = [
        program("unshare"),
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        f'mount -t tmpfs none {root} && exec "$@"',
        "sh",
    ]
    cluster.add_workers(1, under=hiding)
    with pytest.raises(vindex.VindexError, match=r"worker at tcp://127\.0\.0\.1.* cannot read"):
        library.build(root, scheduler=cluster.address)
    assert library.assets() == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("import vindex\nvindex.__version__ = '9.9'", r"has vindex 9\.9"),
        (OTHER_WEIGHTS, "other weights"),
    ],
    ids=["version", "model"],
)
def test_a_worker_that_differs_is_named_and_no_file_fails(
    cluster, library, root, tmp_path, change, cause
):
    (tmp_path / "different.py").write_text(change)
    cluster.add_workers(
        1, DASK_DISTRIBUTED__WORKER__PRELOAD=json.dumps([str(tmp_path / "different.py")])
    )
    with pytest.raises(vindex.VindexError, match=f"worker at tcp.*{cause}"):
        library.build(root, scheduler=cluster.address)
    assert library.assets() == []
