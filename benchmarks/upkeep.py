"""Builds that should be cheap: nothing changed, nothing moving, and a very long video."""

import os
import shutil

import vindex
from benchmarks.measure import VINDEX, alternating, ffmpeg, run, show
from vindex.indexer.reconcile.apply import AssetRecorder
from vindex.indexer.scan.walk import Scanner
from vindex.store.db.database import Database

FEED = (
    "-an -t 60 -vf scale=1280:720,fps=15,noise=alls=6:allf=t "
    "-c:v libx264 -preset veryfast -g 30 -b:v 2M"
).split()


def main(bench):
    _unchanged(bench)
    film = bench.kit / "data/footage/tears_of_steel_battle.webm"

    def feeds(folder):
        ffmpeg("-stream_loop", 2, "-i", film, *FEED, folder / "moving.mp4")
        ffmpeg(
            "-loop",
            1,
            "-i",
            bench.kit / "data/stills/coffee.jpg",
            *FEED,
            "-pix_fmt",
            "yuv420p",
            folder / "still.mp4",
        )
        ffmpeg(
            "-i",
            film,
            "-an",
            "-vf",
            "fps=1/7,setpts=N*60/TB,scale=160:90,fps=10",
            "-t",
            600,
            "-g",
            20,
            folder / "slides.mp4",
        )
        for hours in (1, 10):
            ffmpeg(
                "-stream_loop",
                6 * hours - 1,
                "-i",
                folder / "slides.mp4",
                "-c",
                "copy",
                folder / f"{hours}h.mp4",
            )

    folder = bench.made("feeds", feeds)
    cost = {
        name: run(
            *VINDEX,
            "build",
            folder / f"{name}.mp4",
            "--index",
            bench.fresh("index"),
            memory_every=0.05,
        )
        for name in ("moving", "still", "1h", "10h")
    }
    show(
        "a still feed against moving footage",
        f"{cost['still'].seconds / cost['moving'].seconds:.2f}x the time",
    )
    show(
        "peak memory, 10 h against 1 h",
        f"{cost['10h'].megabytes / cost['1h'].megabytes:.2f}x ({cost['1h'].megabytes:.0f} MB "
        "for 1 h)",
    )


def _unchanged(bench):
    def make(folder):
        for number in range(100_000):
            (folder / f"{number // 100:04}").mkdir(exist_ok=True)
            (folder / f"{number // 100:04}/clip {number}.mp4").touch()
        shutil.copy(bench.kit / "data/footage/big_buck_bunny.mp4", folder)

    # Nothing reads an unchanged file, so empty ones are recorded as copies of one real video.
    root, index = bench.made("many-files", make), bench.fresh("index")
    with vindex.Library(index) as library:
        library.add(root / "big_buck_bunny.mp4")
    files = list(Scanner(exclude=["big_*"]).walk(str(root)))
    with Database(index, wait=0).writer() as access:
        recorder = AssetRecorder(access, vindex.Report(), files, last_edit=0)
        access.each(files, lambda transaction, file: recorder.attach(transaction, file, 1))

    def walk(folder):
        for entry in os.scandir(folder):
            walk(entry.path) if entry.is_dir() else entry.stat()

    seconds = alternating(
        {
            "walk": lambda _: walk(root),
            "start": lambda _: run(*VINDEX, "build", root / "big_buck_bunny.mp4", "--index", index),
            "build": lambda _: run(*VINDEX, "build", root, "--index", index),
        },
        range(5),
    )
    ratio = (seconds["build"] - seconds["start"]) / seconds["walk"]
    show(
        "nothing changed, 100,000 files",
        f"{ratio:.1f}x a bare walk ({seconds['walk']:.2f} s), plus {seconds['start']:.2f} s to "
        "start",
    )
