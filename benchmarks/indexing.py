"""`build` against the baseline, whole process, and against the least that the work can cost."""

import functools
import statistics
import subprocess
import time

import numpy as np

import vindex
from benchmarks.measure import VINDEX, ffmpeg, run, show
from vindex.media.container.survey import survey
from vindex.media.shots.split import runs
from vindex.media.types import Run
from vindex.models.backbone import DEFAULT_MODEL
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder
from vindex.system.cores import usable_cores

CALM = {
    "calm": "-c:v libx264 -preset veryfast -g 30 -bf 1 -b:v 12M",  # as the speed library's phone
    "calm-camera": "-c:v libx264 -preset veryfast -g 60 -sc_threshold 0 -bf 0 -b:v 4M",
}


def speed_library(bench):
    return bench.made(
        "speed-library",
        lambda folder: subprocess.run([*bench.tool("make_speed_library"), folder], check=True),
    )


def main(bench):
    sides = {"the baseline": bench.tool("plain_pipeline"), "vindex": VINDEX}
    if bench.against:
        sides["the other checkout"] = ["env", "-C", bench.against, *VINDEX]
        run(*sides["the other checkout"], "fetch")
    # Four kinds of the speed library loop one excerpt. vindex remembers only its last picture.
    ratios = [_compare(bench, sides, kind) for kind in sorted(speed_library(bench).iterdir())]
    for name in ratios[0]:
        mean = statistics.geometric_mean(ratio[name] for ratio in ratios)
        show("geometric mean", f"{mean:.2f}x as fast as {name}")
    for name, encoder in CALM.items():
        _compare(bench, sides, bench.made(name, functools.partial(_make_calm, bench, encoder)))
    _compare(bench, sides, real := bench.kit / "data/real/videos")
    for folder in (real, speed_library(bench)):
        run(*VINDEX, "build", folder, "--index", bench.fresh("index"))
        show(f"the index of {folder.name}", f"{_bytes_an_hour(bench) / 1e6:.1f} MB an hour")


def _make_calm(bench, encoder, folder):
    """Each still-camera scene once, at 1080p."""
    picture = "fps=30,scale=1920:1080,noise=alls=4:allf=t"
    for scene in sorted((bench.kit / "data/footage").glob("*.mp4")):
        if scene.stem != "big_buck_bunny":
            ffmpeg("-i", scene, "-an", "-vf", picture, *encoder.split(), folder / scene.name)


def _bytes_an_hour(bench):
    """Without the models that every index holds."""
    with (
        vindex.Library(bench.work / "index") as library,
        vindex.Library(bench.fresh("empty")) as empty,
    ):
        empty.build(bench.made("nothing", lambda _: None))
        status = library.status()
        return (status.disk_bytes - empty.status().disk_bytes) / status.seconds * 3600


def _compare(bench, sides, folder):
    decoding, embedding = _limit(folder)  # It also brings the files into the cache, for all alike.
    show(folder.name, f"limit: {decoding:.1f} s to decode, {embedding:.1f} s to embed")
    costs = {name: [] for name in sides}
    for _ in range(bench.rounds):
        for name, command in sides.items():
            index = bench.fresh("index")
            costs[name].append(run(*command, "build", folder, "--index", index, memory_every=0.5))
    best = {name: min(some, key=lambda cost: cost.seconds) for name, some in costs.items()}
    ratios = {name: cost.seconds / best["vindex"].seconds for name, cost in best.items()}
    for name, cost in best.items():
        show(f"  {name}", f"{cost.seconds:.1f} s ({ratios[name]:.2f}x), {cost.megabytes:.0f} MB")
    del ratios["vindex"]
    return ratios


def _limit(folder):
    """Decoding alone and the image tower alone, from a sample, spread perfectly over the cores."""
    backbone = Backbone(DEFAULT_MODEL, ModelFolder.default())
    plans = [
        (str(path), segment)
        for path in sorted(folder.iterdir())
        for segment in next(filter(None, survey(str(path)))).segments
    ]
    began = time.process_time()
    decoded = [part for plan in plans[::4] for part in runs(*plan, backbone.size, "adaptive")]
    decoding = time.process_time() - began
    chosen = (part.views for part in decoded if isinstance(part, Run))
    views = np.concatenate([views for views in chosen if views is not None])
    backbone.embed_views(views[:2])
    began = time.process_time()
    backbone.embed_views(views[:8])
    embedding = (time.process_time() - began) * len(views) / len(views[:8])
    whole, sampled = (
        sum(len(segment.wanted) for _, segment in some) for some in (plans, plans[::4])
    )
    return (seconds * whole / sampled / usable_cores() for seconds in (decoding, embedding))
