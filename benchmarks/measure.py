"""Timing, and where the benchmarks keep their files."""

import contextlib
import json
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

VINDEX = [sys.executable, "-m", "vindex"]


@dataclass(frozen=True)
class Bench:
    kit: Path  # holds data/ and tools/
    work: Path  # Inputs that are slow to make stay here between runs.
    rounds: int
    against: Path | None  # a checkout of another commit

    def tool(self, name):
        return [sys.executable, self.kit / "tools" / f"{name}.py"]

    def fresh(self, name):
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def made(self, name, make):
        """A folder that `make` fills, once."""
        if not (self.work / name).exists():
            draft = self.fresh(f"{name}.draft")
            draft.mkdir(parents=True)
            make(draft)
            draft.rename(self.work / name)
        return self.work / name

    def lines(self, name):
        return [json.loads(line) for line in (self.kit / "data" / name).read_text().splitlines()]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak, over the process and all of its children, sharing counted once


def run(*command, memory_every=None):
    began, peak = time.perf_counter(), 0
    with psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while memory_every and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(
                    peak,
                    sum(
                        member.memory_full_info().pss
                        for member in (process, *process.children(recursive=True))
                    ),
                )
                process.wait(memory_every)
        if process.wait():
            raise RuntimeError(f"{command} ended with status {process.returncode}")
    return Cost(time.perf_counter() - began, peak / 1e6)


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def alternating(contenders, inputs):
    """The median seconds of each function, taking turns on each input."""
    times = {name: [] for name in contenders}
    for given in inputs:
        for name, function in contenders.items():
            began = time.perf_counter()
            function(given)
            times[name].append(time.perf_counter() - began)
    return {name: statistics.median(values) for name, values in times.items()}


def overlap(hit, start, end):
    shared = max(0, min(hit.end, end) - max(hit.start, start))
    return shared / (max(hit.end, end) - min(hit.start, start))


def show(label, text):
    print(f"{label:46} {text}", flush=True)


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)
