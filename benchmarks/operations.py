"""Looking after an index, by every way in, at a usual size and at ten times that."""

import shutil
import time

import numpy as np

import vindex
from benchmarks import large
from benchmarks.measure import VINDEX, alternating, ffmpeg, run, show, timed
from benchmarks.serving import serving
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL


def main(bench):
    _first_run(bench)
    _upgrade(bench)
    _backup(bench)
    _shots(bench)
    _bulk_adding(bench)


def _first_run(bench):
    """The download is no part of it."""
    fetch = ["env", f"VINDEX_MODELS={bench.fresh('models')}", *VINDEX, "fetch"]
    cost = run(*fetch, "--index", bench.fresh("index"), memory_every=0.2)
    show("preparing the models", f"{cost.seconds:.0f} s, {cost.megabytes:.0f} MB")
    bench.fresh("models")


def _upgrade(bench):
    videos = sorted((bench.kit / "data/real/videos").iterdir())
    for some in (videos[::10], videos):
        build = [*VINDEX, "build", *some, "--index"]
        new = run(*build, bench.fresh("index")).seconds
        run(*build, index := bench.fresh("index"), "--model", CLIP_MODEL)
        moved = run(*VINDEX, "upgrade", "--index", index).seconds
        show(f"upgrade, {len(some)} videos", f"{moved / new:.2f}x a new build ({moved:.1f} s)")


def _backup(bench):
    for hours in (100, 1000):
        large.into_page_cache(index := large.index(bench, hours))
        copy = run("cp", "-r", index, bench.fresh("backup")).seconds
        copy += run("sync", *(bench.work / "backup").iterdir()).seconds
        command = run(*VINDEX, "backup", bench.fresh("backup"), "--index", index).seconds
        with vindex.Library(index) as library:
            bench.fresh("backup")
            python = timed(lambda: library.backup(bench.work / "backup"))
        show(
            f"backup, {hours:,} h",
            f"{command / copy:.1f}x cp and sync ({command:.1f} s; {python:.1f} s in Python)",
        )
    bench.fresh("backup")


def _shots(bench):
    source, index = bench.fresh("long-features"), bench.fresh("index")
    source.mkdir()
    parts = [np.load(path) for path in sorted(large.features(bench, 10).iterdir())]
    for hours in (1, 10):
        np.save(source / f"{hours}h.npy", np.concatenate(parts[: hours * large.VIDEOS_PER_HOUR]))
    with vindex.Library(index) as library:
        library.import_features(source, fps=1, model=DEFAULT_MODEL)
        with serving(index, source) as client:
            client.get("/api/ready")
            for way, ask in {
                "Python": library.shots,
                "HTTP": lambda video: client.get(f"/api/shots/{video}").raise_for_status(),
                "command line": lambda video: run(*VINDEX, "shots", video, "--index", index),
            }.items():
                each = {
                    asset: lambda _, asset=asset, ask=ask: ask(asset) for asset in ("1h", "10h")
                }
                _show_pair(
                    f"shots of 10 h against 1 h, {way}", *alternating(each, range(5)).values()
                )


def _bulk_adding(bench):
    """Copies of one tiny video, so that all of the time is in the adding."""

    def make(folder):
        ffmpeg("-f", "lavfi", "-i", "testsrc=d=1:s=64x36", folder / "0.mp4")
        for number in range(1, 10_000):
            shutil.copy(folder / "0.mp4", folder / f"{number}.mp4")

    def in_python(items):
        with vindex.Library(bench.fresh("index")) as library:
            return timed(lambda: library.add_many(items))

    def over_http(items):
        with serving(bench.fresh("index"), root) as client:

            def add():
                job = client.post("/api/jobs", json={"items": items}).raise_for_status().json()
                while job["state"] in ("queued", "running"):
                    time.sleep(0.25)
                    job = client.get(f"/api/jobs/{job['id']}").json()

            return timed(add)

    root = bench.made("copies", make)
    items = [
        {"path": str(path), "asset_id": f"MAM-{number}", "metadata": {"project": number % 100}}
        for number, path in enumerate(sorted(root.iterdir()))
    ]
    for way, add in {"Python": in_python, "HTTP": over_http}.items():
        _show_pair(f"adding 10,000 against 1,000, {way}", add(items[:1000]), add(items))


def _show_pair(label, usual, tenfold):
    show(
        label, f"{tenfold / usual:.1f}x the time ({1000 * usual:,.0f} ms, {1000 * tenfold:,.0f} ms)"
    )
