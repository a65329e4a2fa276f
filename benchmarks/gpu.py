"""`build` against the baseline when both have the GPU."""

import json
import statistics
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
    with vindex.Library(bench.fresh("index")) as library:
        library.fetch(name)
    baseline = [sys.executable, "-c", PLAIN, bench.tool("plain_pipeline")[-1], clip]

    def compare(folder):
        options = ["build", folder, "--index"]
        plain = run(*baseline, *options, bench.fresh("index")).seconds
        ours = run(*VINDEX, *options, bench.fresh("index"), "--model", name, "--device", "cuda")
        show(folder.name, f"{plain / ours.seconds:.1f}x ({plain:.1f} s, {ours.seconds:.1f} s)")
        return plain / ours.seconds

    library = speed_library(bench)
    mean = statistics.geometric_mean(map(compare, sorted(library.iterdir())))
    show(f"geometric mean, on {torch.cuda.get_device_name()}", f"{mean:.1f}x")
    compare(bench.made("an-hour", lambda folder: _an_hour(library, folder)))


def _an_hour(library, folder):
    """About 20 minutes each of the three kinds that are not all-intra."""
    for kind, times in {"phone_h264": 2, "phone_hevc": 3, "web_h264": 3}.items():
        [film] = (library / kind).iterdir()
        ffmpeg("-stream_loop", times - 1, "-i", film, "-c", "copy", folder / f"{kind}{film.suffix}")


def _with_random_weights(bench, model):
    """With CLIP's text tower, whose tokenizer comes with open_clip. A build does not use it."""
    config = open_clip.get_model_config(model)
    config["text_cfg"] = open_clip.get_model_config(CLIP_MODEL)["text_cfg"]

    def make(folder):
        (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
        weights = open_clip.create_model(f"local-dir:{folder}", load_weights=False).state_dict()
        safetensors.torch.save_file(weights, folder / "open_clip_model.safetensors")

    return f"local-dir:{bench.made(f'random-{model}', make)}"
