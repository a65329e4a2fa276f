"""Fetches an open_clip model and writes the files that `Backbone` runs. Runs in a child process."""

import dataclasses
import hashlib
import importlib.util
import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import open_clip
import torch
from tokenizers import Tokenizer

from vindex.errors import VindexError
from vindex.models import compiled, hub
from vindex.models.backbone import stills
from vindex.models.backbone.quantize import quantize
from vindex.models.backbone.runtime import Manifest
from vindex.models.backbone.tokenizer import portable_tokenizer
from vindex.models.backbone.towers import ImageTower, TextTower

_LEAST_COSINE = 0.985  # Below it, 8-bit arithmetic is not worth its speed.
_PROTOBUF_BYTES = 1_800_000_000


@torch.no_grad()
def compile_into(name: str, folder: Path) -> None:
    logging.disable(logging.CRITICAL)
    model, tokenizer, padding, context = _load(name)
    tokenizer.save(str(folder / "tokenizer.json"))

    digest = hashlib.sha256()
    for _, value in sorted(model.visual.state_dict().items()):
        digest.update(value.half().flatten().numpy())

    text = TextTower(model).eval()
    ids = tokenizer.encode("a photograph of a cat").ids
    tokens = torch.tensor([ids + [padding] * (context - len(ids)) * text.needs_padding])
    dimension = text(tokens)[0].shape[-1]
    axes = {0: "batch"} if text.needs_padding else {0: "batch", 1: "token"}
    compiled.export(
        text, {"tokens": tokens}, {"tokens": axes}, folder / "text.onnx", ["sentence", "words"]
    )

    preprocess = model.visual.preprocess_cfg
    height, width = np.broadcast_to(preprocess["size"], 2).tolist()
    image = ImageTower(model.visual, preprocess["mean"], preprocess["std"]).eval()
    del model, text
    manifest = Manifest(
        digest=digest.hexdigest(),
        dimension=dimension,
        width=width,
        height=height,
        mean=preprocess["mean"],
        std=preprocess["std"],
        context=context,
        padding=padding,
        needs_padding=len(axes) == 1,
    )
    examples = stills.views(width, height, crops=2)
    expected = image(torch.from_numpy(examples[1::2])).numpy()
    compiled.export(
        image,
        {"pixels": torch.from_numpy(examples[:2])},
        {"pixels": {0: "batch"}},
        folder / "image.onnx",
    )
    # For a GPU. It loads without open_clip, whose import takes longer than most builds there.
    traced = torch.jit.trace(image.half(), torch.from_numpy(examples[:1]), check_trace=False)
    with (folder / "image.torchscript").open("wb") as file:  # On Windows torch needs ASCII paths.
        torch.jit.save(traced, file)
    del image, traced
    _quantize_if_faithful(folder / "image.onnx", examples[::2], examples[1::2], expected)
    (folder / "manifest.json").write_text(json.dumps(dataclasses.asdict(manifest)))


def _load(name: str) -> tuple[Any, Tokenizer, int, int]:
    """The model, its tokenizer, its padding id and its context length."""
    architecture, weights = _resolve(name)
    is_local = architecture.startswith("local-dir:") or Path(weights or "").is_file()
    if not is_local:
        hub.stay_offline_if_unreachable()
    try:
        config = open_clip.get_model_config(architecture)
        text_config = config.get("text_cfg") or config.get("multimodal_cfg", {})
        if "audio_cfg" in config:
            raise VindexError(f"{name} is a model of sound. Choose one of pictures.")
        if text_config.get("hf_model_name") and not importlib.util.find_spec("transformers"):
            raise VindexError(f"The text tower of {name} needs: pip install transformers")
        tokenizer, padding = portable_tokenizer(architecture, text_config)
        model = open_clip.create_model(architecture, weights, require_pretrained=True).eval()
    except (OSError, RuntimeError) as error:
        if is_local:
            raise VindexError(f"Cannot load the model {name}: {error}") from None
        raise VindexError(
            f"Could not download the model {name} from huggingface.co. Check its name, the "
            "connection and the space on the disk, or run `vindex fetch` elsewhere and point "
            "VINDEX_MODELS at a copy."
        ) from None
    return model, tokenizer, padding, text_config.get("context_length", 77)


def _resolve(name: str) -> tuple[str, str | None]:
    if name.startswith(("hf-hub:", "local-dir:")):
        return name, None
    architecture, _, weights = name.partition("/")
    tags = open_clip.list_pretrained_tags_by_model(architecture)
    if architecture not in open_clip.list_models() or not (tags or weights):
        raise VindexError(
            f"open_clip has no trained model called {architecture}. Give a name from "
            "open_clip.list_pretrained() as NAME or NAME/WEIGHTS, or hf-hub:REPO, or "
            "local-dir:FOLDER."
        )
    if weights and weights not in tags and not Path(weights).is_file():
        raise VindexError(
            f"{architecture} has no weights called {weights}. It has: {', '.join(tags)}."
        )
    # Weights trained with QuickGELU load under the plain name too, and give worse vectors there.
    if open_clip.get_pretrained_cfg(architecture, weights or tags[0]).get("quick_gelu"):
        architecture = architecture.removesuffix("-quickgelu") + "-quickgelu"
    return architecture, weights or tags[0]


def _quantize_if_faithful(path: Path, examples: Any, held_out: Any, expected: Any) -> None:
    weights = path.with_suffix(".weights")
    if weights.stat().st_size > _PROTOBUF_BYTES:
        return
    model = onnx.load(path)
    quantize(model, examples)
    [vectors] = compiled.session(model.SerializeToString(), threads=1).run(
        None, {"pixels": held_out}
    )
    if (vectors * expected).sum(axis=1).mean() >= _LEAST_COSINE:
        weights.unlink()
        onnx.save(model, path, save_as_external_data=True, location=weights.name)


if __name__ == "__main__":
    compiled.run_compiler(compile_into)
