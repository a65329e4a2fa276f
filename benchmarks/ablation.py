"""The paper's component ablation and the fine-tuned default, on Charades split by video."""

import json
import shutil
import zlib
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import vindex
from benchmarks.measure import overlap, show
from benchmarks.quality import charades_index
from vindex.models.backbone import CLIP_MODEL
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder
from vindex.system.cores import usable_cores

SEEDS = (0, 1, 2)
NARROW = [
    *(
        "model.video_dimension=514",
        "model.width=64",
        "model.heads=4",
        "model.feedforward=128",
        "model.depth=2",
    ),
    *("schedule.epochs=15", "schedule.learning_rate=1e-3", "schedule.anneal=true"),
]
VARIANTS = {
    "no event reasoning, no gated fusion": [
        "model.event_reasoning=none",
        "model.fusion=none",
        "loss.event=0",
    ],
    "+ event reasoning": ["model.fusion=none", "loss.event=0"],
    "+ event loss": ["model.fusion=none"],
    "+ gated fusion (EaTR)": [],
    "the default grounder, fine-tuned": None,
}


def main(bench):
    data = bench.made("charades-layout", lambda folder: _lay_out(bench, folder))
    index = charades_index(bench)
    show(
        "the default grounder, as shipped",
        "R1@0.5 {:.1f}, R1@0.7 {:.1f}".format(*_search(index, data)),
    )
    with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as pool:
        runs = {
            name: [
                pool.submit(
                    _trial, data, index, bench.fresh(f"run-{number}-{seed}"), settings, seed
                )
                for seed in SEEDS
            ]
            for number, (name, settings) in enumerate(VARIANTS.items())
        }
        for name, futures in runs.items():
            figures = np.array([future.result() for future in futures]).T
            show(
                name,
                ", ".join(
                    f"R1@{iou} {row.mean():.1f} +- {row.std(ddof=1):.1f}"
                    for iou, row in zip((0.5, 0.7), figures, strict=True)
                ),
            )


def _lay_out(bench, folder):
    backbone = Backbone(CLIP_MODEL, ModelFolder.default())
    for qid, row in enumerate(bench.lines("charades/queries.jsonl")):
        frames = np.load(bench.kit / "data/charades/features" / f"{row['video']}.npy")
        if row["spans"][0][0] >= min(len(frames), row["spans"][0][1]):
            continue  # A few published spans lie outside their video.
        np.savez(folder / f"{row['video']}.npz", features=frames)
        np.savez(folder / f"qid{qid}.npz", last_hidden_state=backbone.embed_words(row["query"]))
        with (
            folder / ("train.jsonl" if zlib.crc32(row["video"].encode()) % 3 else "test.jsonl")
        ).open("a") as file:
            print(json.dumps(row | {"qid": qid, "duration": len(frames)}), file=file)


def _trial(data, index, output, settings, seed):
    import torch

    from vindex.training import evaluation, predict, recipe, run

    torch.set_num_threads(1)
    common = [f"data.annotations={data / 'train.jsonl'}", f"schedule.seed={seed}"]
    if settings is None:
        run.train(recipe.read("fine-tune", [*common, f"data.index={index}"]), output, "cpu", len)
        with vindex.Library(shutil.copytree(index, output / "index")) as library:
            library.build(output / "recipe.json", grounder=output)
        return _search(output / "index", data)
    run.train(
        recipe.read(
            "charades-sta", [*common, f"data.video={data}", f"data.text={data}", *NARROW, *settings]
        ),
        output,
        "cpu",
        len,
    )
    predict.write_predictions(output, data / "test.jsonl", output / "answers.jsonl", [])
    figures = evaluation.evaluate_files(output / "answers.jsonl", data / "test.jsonl")
    return figures["MR-full-R1@0.5"], figures["MR-full-R1@0.7"]


def _search(index, data):
    overlaps = []
    with vindex.Library(index) as library:
        for row in map(json.loads, (data / "test.jsonl").read_text().splitlines()):
            [hit] = library.search(row["query"], k=1, min_score=0, within=[row["video"]])
            overlaps.append(max(overlap(hit, *span) for span in row["spans"]))
    return [100 * np.mean(np.array(overlaps) >= iou) for iou in (0.5, 0.7)]
