"""A Dask cluster on these cores against a local build, and how much one writer can take."""

import contextlib
import json
import subprocess
import sys
import time

import vindex
from benchmarks import large
from benchmarks.measure import VINDEX, run, show, timed
from vindex.models.backbone import CLIP_MODEL
from vindex.system.cores import usable_cores

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def main(bench):
    footage, file = bench.kit / "data/reels/videos", bench.work / "scheduler.json"
    file.unlink(missing_ok=True)
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            command = [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                *LOOPBACK,
                "--scheduler-file",
                file,
            ]
            stack.callback(
                stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)).terminate
            )

        local = run(*VINDEX, "build", footage, "--index", bench.fresh("index")).seconds
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", str(max(1, usable_cores() // 2)))
        time.sleep(8)
        remote = run(
            *VINDEX,
            "build",
            footage,
            "--index",
            bench.fresh("index"),
            "--scheduler",
            json.loads(file.read_text())["address"],
        ).seconds
    show(
        "two workers against a local build",
        f"{remote / local - 1:+.0%} ({local:.0f} s, {remote:.0f} s)",
    )
    with vindex.Library(bench.fresh("index")) as library:
        source = large.features(bench, 100, CLIP_MODEL)
        show(
            "the writer alone",
            f"{100 / timed(lambda: library.import_features(source, fps=1)):.1f} h of footage a "
            "second",
        )
