"""`build` against the baseline, whole process, and against the least that the work can cost."""

import statistics
import subprocess
import time

import numpy as np

from benchmarks.measure import VINDEX, run, show
from vindex.media.decode import samples
from vindex.media.survey import survey
from vindex.models.backbone import DEFAULT_MODEL
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder
from vindex.system.cores import usable_cores


def speed_library(bench):
    return bench.made(
        "speed-library",
        lambda folder: subprocess.run([*bench.tool("make_speed_library"), folder], check=True),
    )


def main(bench):
    ratios = []
    for kind in sorted(speed_library(bench).iterdir()):
        limit = _limit(kind)  # It also brings the files into the cache, for both alike.
        costs = [
            run(*command, "build", kind, "--index", bench.fresh("index"), memory_every=0.5)
            for _ in range(bench.rounds)
            for command in (bench.tool("plain_pipeline"), VINDEX)
        ]
        plain, ours = (min(costs[side::2], key=lambda cost: cost.seconds) for side in (0, 1))
        ratios.append(plain.seconds / ours.seconds)
        speed = (
            f"{ratios[-1]:.1f}x ({plain.seconds:.0f} s, {ours.seconds:.1f} s; limit {limit:.1f} s)"
        )
        show(
            kind.name,
            f"{speed}  memory {ours.megabytes / plain.megabytes:.2f}x ({plain.megabytes:.0f} "
            f"MB, {ours.megabytes:.0f} MB)",
        )
    show("geometric mean", f"{statistics.geometric_mean(ratios):.1f}x")


def _limit(kind):
    """Decoding alone plus the image tower alone, from a sample, spread perfectly over the cores."""
    backbone = Backbone(DEFAULT_MODEL, ModelFolder.default())
    plans = [
        (str(path), segment)
        for path in sorted(kind.iterdir())
        for segment in next(filter(None, survey(str(path)))).segments
    ]
    began = time.process_time()
    decoded = [
        sample
        for path, segment in plans[::4]
        for sample in samples(path, segment, backbone.size)
        if sample
    ]
    decoding = time.process_time() - began
    views = np.concatenate([sample.views for sample in decoded if sample.views is not None])
    backbone.embed_views(views[:4])
    began = time.process_time()
    for at in range(0, 32, 4):
        backbone.embed_views(views[at : at + 4])
    embedding = (time.process_time() - began) * len(views) / 32
    return (
        (decoding + embedding)
        / len(decoded)
        * sum(len(segment.wanted) for _, segment in plans)
        / usable_cores()
    )
