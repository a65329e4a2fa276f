"""`build` against the baseline when both have the GPU. Then the CUDA tests."""

import json
import statistics
import subprocess
import sys

import open_clip
import safetensors.torch
import torch

import vindex
from benchmarks.indexing import speed_library
from benchmarks.measure import VINDEX, ffmpeg, run, show
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL

# The baseline, unchanged but for where its model comes from and where it runs.
PLAIN = """
import runpy, sys, open_clip
script, name = sys.argv.pop(1), sys.argv.pop(1)
model = open_clip.create_model(name, device="cuda").eval()
on_gpu = model.encode_image
model.encode_image = lambda pixels, **options: on_gpu(pixels.cuda(), **options).cpu()
open_clip.create_model = lambda *_, **__: model
runpy.run_path(script, run_name="__main__")
"""


def main(bench):
    if not torch.cuda.is_available():
        show("skipped", "there is no CUDA device")
        return
    # Speed does not depend on the weights, and with random ones nothing needs downloading.
    clip, name = (_with_random_weights(bench, model) for model in (CLIP_MODEL, DEFAULT_MODEL))
    ratios = []
    with vindex.Library(bench.fresh("index")) as library:
        library.fetch(name)

    def build(folder):
        options = ["--model", name, "--device", "cuda", "--index", bench.fresh("index")]
        return [*VINDEX, "build", folder, *options]

    baseline = [sys.executable, "-c", PLAIN, bench.tool("plain_pipeline")[-1], clip]
    for kind in sorted(speed_library(bench).iterdir()):
        plain = run(*baseline, "build", kind, "--index", bench.fresh("index"))
        ours = run(*build(kind))
        ratios.append(plain.seconds / ours.seconds)
        show(kind.name, f"{ratios[-1]:.1f}x ({plain.seconds:.0f} s, {ours.seconds:.1f} s)")
    hours = bench.made("two-hours", lambda folder: _loop(speed_library(bench), folder))
    seconds = run(*build(hours)).seconds
    show("two hours of web_h264", f"{seconds:.0f} s, {7200 / seconds:.0f}x real time")
    show(
        f"geometric mean, on {torch.cuda.get_device_name()}",
        f"{statistics.geometric_mean(ratios):.1f}x",
    )
    subprocess.run([sys.executable, "-m", "pytest", "-m", "cuda", "-n", "4"], check=True)


def _loop(library, folder):
    ffmpeg("-stream_loop", 17, "-i", library / "web_h264/film.mp4", "-c", "copy", folder / "a.mp4")


def _with_random_weights(bench, model):
    """With CLIP's text tower, whose tokenizer comes with open_clip. A build does not use it."""
    config = open_clip.get_model_config(model)
    config["text_cfg"] = open_clip.get_model_config(CLIP_MODEL)["text_cfg"]

    def make(folder):
        (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
        weights = open_clip.create_model(f"local-dir:{folder}", load_weights=False).state_dict()
        safetensors.torch.save_file(weights, folder / "open_clip_model.safetensors")

    return f"local-dir:{bench.made(f'random-{model}', make)}"
