"""Search quality through the command line, and what the decoder and its slots add to a rule."""

import contextlib
import importlib
import json
import statistics
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np

import vindex
from benchmarks.measure import VINDEX, ffmpeg, run, show
from benchmarks.rule import by_rule
from vindex.models.backbone.runtime import Backbone

_SEEDS = range(5)
# Only some frames of high definition are decoded, and a camera puts no keyframe on a cut.
_CAMERA = "-c:v libx264 -preset veryfast -g 30 -sc_threshold 0 -bf 0 -b:v 4M -an"
_ACTIONS = (
    ("actions", "actions/queries.jsonl", "change"),
    ("actions", "actions/queries.jsonl", "action"),
    ("real", "real/queries.jsonl", "action"),
    ("charades", "charades/changes.jsonl", "change"),
)
_RULE_SHARES = (0.3, 0.5, 0.7, 0.85)


def charades_index(bench):
    features = bench.kit / "data/charades/features"
    run(*VINDEX, "import", features, "--fps", 1, "--index", bench.fresh("charades"))
    return bench.work / "charades"


def main(bench):
    indexes = _indexes(bench)
    with _scorers(bench) as (timed, sightings):
        real = [row for row in bench.lines("real/queries.jsonl") if row["kind"] != "text"]
        show("real", sightings.score(VINDEX, str(indexes["real"]), real))
        show("real, as from a camera", sightings.score(VINDEX, str(indexes["camera"]), real))
        plain, videos = bench.tool("plain_pipeline"), bench.kit / "data/real/videos"
        run(*plain, "build", videos, "--index", (windows := bench.fresh("index")))
        show("real, the baseline", sightings.score(list(map(str, plain)), str(windows), real))
        for name, file, kind in _ACTIONS:
            rows = [row for row in bench.lines(file) if row["kind"] == kind]
            show(f"{name}, kind {kind}", sightings.score(VINDEX, str(indexes[name]), rows))
        rows = bench.lines("charades/video_queries.jsonl")
        show("charades, as video", timed.score(VINDEX, str(indexes["home videos"]), rows))
        words = bench.lines("reels/words.jsonl")
        show("reels, words", sightings.score(VINDEX, str(indexes["reels"]), words))
        for name in ("reels", "charades"):
            rows = bench.lines(f"{name}/queries.jsonl")
            show(name, timed.score(VINDEX, str(indexes[name]), rows))
    for name in ("real", "camera"):
        show(f"cuts, {name}", _cuts(bench, indexes[name]))

    # The rest differ only in how a moment is placed, and are scored in this process.
    with _scorers(bench) as scorers, _in_process(*scorers):
        show("the decoder", _placing(bench, indexes, *scorers))
        for share in _RULE_SHARES:
            with by_rule(share):
                show(f"the rule, at {share:.0%}", _placing(bench, indexes, *scorers))
        if (slotless := bench.work / "without-slots").exists():
            for index in indexes.values():
                with vindex.Library(index) as library:
                    library.upgrade(model=library.status().model, grounder=slotless)
            show("the decoder without slots", _placing(bench, indexes, *scorers))


def _indexes(bench):
    folders = {name: bench.kit / "data" / name for name in ("real", "reels", "actions")}
    folders["home videos"] = bench.kit / "data/charades"
    folders["camera"] = bench.made("camera", lambda out: _record_anew(folders["real"], out))
    for seed in _SEEDS:
        command = [*bench.tool("make_fast_cuts"), folders["real"], "--seed", seed]
        folders[seed] = bench.made(f"fast-cuts-{seed}", lambda out, c=command: run(*c, out))
    indexes = {name: bench.fresh(f"index-{name}") for name in folders}
    for name, folder in folders.items():
        run(*VINDEX, "build", folder / "videos", "--index", indexes[name])
    return indexes | {"charades": charades_index(bench)}


def _record_anew(source, folder):
    (folder / "videos").mkdir()
    size = "scale=1280:1280:force_original_aspect_ratio=decrease:force_divisible_by=2"
    for video in (source / "videos").iterdir():
        ffmpeg("-i", video, "-vf", size, *_CAMERA.split(), folder / "videos" / video.name)


@contextlib.contextmanager
def _scorers(bench):
    with mock.patch.object(sys, "path", [str(bench.kit / "tools"), *sys.path]):
        yield [importlib.import_module(name) for name in ("score", "score_sightings")]


@contextlib.contextmanager
def _in_process(*scorers):
    """Each text is embedded once."""
    embed, known = Backbone.embed_texts, {}

    def remembered(backbone, texts):
        if (key := (backbone.name, *texts)) not in known:
            known[key] = embed(backbone, texts)
        return known[key].copy()

    def listed(command):
        with vindex.Library(command[-2]) as library:
            return list(map(vars, library.assets()))

    def search(_, index, requests, k, flags=True):
        with vindex.Library(index) as library:
            options = {"k": k, "min_score": 0 if flags else 0.5}
            answers = (
                library.search(request["query"], within=request.get("within"), **options)
                for request in requests
            )
            return [list(map(vars, hits)) for hits in answers]

    with contextlib.ExitStack() as patches:
        patches.enter_context(mock.patch.object(Backbone, "embed_texts", remembered))
        for scorer in scorers:
            patches.enter_context(mock.patch.multiple(scorer, run=listed, search=search))
        yield


def _placing(bench, indexes, timed, sightings):
    def first(name, rows, within):
        """The overlap of each query's first hit with its answer."""
        listed = timed.run([indexes[name], ""])
        ids = {Path(asset["path"] or asset["asset_id"]).stem: asset["asset_id"] for asset in listed}
        truths = [row | {"asset_id": ids[row["video"]]} for row in rows if row["video"]]
        asked = [
            {"query": row["query"], "within": [row["asset_id"]] if within else None}
            for row in truths
        ]
        answers = timed.search([], indexes[name], asked, 1)
        return np.array(
            [timed.overlap(hits[0], row) for hits, row in zip(answers, truths, strict=True)]
        )

    def fast(seed):
        lines = (bench.work / f"fast-cuts-{seed}/queries.jsonl").read_text().splitlines()
        return np.mean(first(seed, map(json.loads, lines), within=True) >= 0.7)

    real = [
        row for row in bench.lines("real/queries.jsonl") if row["kind"] in ("sentence", "action")
    ]
    words = sightings.score([], indexes["reels"], bench.lines("reels/words.jsonl"))
    figures = {
        "real, tight": sightings.score([], indexes["real"], real)["first_tight"],
        "fast cuts, 0.7": 100 * statistics.mean(map(fast, _SEEDS)),
        "words, tight": words["first_tight"],
        "reels, 0.5": 100
        * np.mean(first("reels", bench.lines("reels/queries.jsonl"), False) >= 0.5),
        "charades, 0.5": 100
        * np.mean(first("charades", bench.lines("charades/queries.jsonl"), True) >= 0.5),
    }
    return {name: round(float(value), 1) for name, value in figures.items()}


def _cuts(bench, index):
    """Within 0.5 s. Recall is of the cuts that lie 1.2 s or more from any other."""
    recalled, right = [], []
    with vindex.Library(index) as library:
        ids = {Path(asset.path).stem: asset.asset_id for asset in library.assets()}
    for name, cuts in json.loads((bench.kit / "data/real/cuts.json").read_text()).items():
        command = [*VINDEX, "shots", ids[name], "--index", index]
        lines = subprocess.check_output([*command, "--json"], text=True).splitlines()
        errors = np.abs(np.subtract.outer(cuts, [json.loads(line)["start"] for line in lines[1:]]))
        gaps = np.diff(cuts, prepend=-np.inf, append=np.inf)
        recalled += list(errors.min(axis=1)[np.minimum(gaps[:-1], gaps[1:]) >= 1.2] <= 0.5)
        right += list(errors.min(axis=0) <= 0.5)
    shares = {"recall": recalled, "precision": right}
    return ", ".join(
        f"{name} {np.mean(marks):.1%} of {len(marks)}" for name, marks in shares.items()
    )
