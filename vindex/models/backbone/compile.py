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
from torch import Tensor

from vindex.errors import VindexError
from vindex.models import compiled, hub
from vindex.models.backbone import large_vocabulary, stills
from vindex.models.backbone.quantize import Inputs, quantize
from vindex.models.backbone.runtime import Manifest
from vindex.models.backbone.tokenizer import portable_tokenizer
from vindex.models.backbone.towers import ImageTower, TextTower
from vindex.vectors.floats import Vectors

# Below these, 8-bit arithmetic is not worth its speed.
_LEAST_PICTURE_COSINE, _LEAST_TEXT_COSINE = 0.98, 0.998
_TEXTS = (
    *("a photograph of a cat", "harbour", "dog", "two people talk at a table in an old kitchen"),
    *("an aerial view of a city at night, with traffic on a bridge", "a photo of bread"),
    *("une voiture rouge", "ein Mann am Strand", "\u5c71\u306e\u4e0a\u306e\u96ea", "3 red boats"),
)
_PROTOBUF_BYTES = 1_800_000_000


@torch.no_grad()
def compile_into(name: str, folder: Path) -> None:
    logging.disable(logging.CRITICAL)
    model, tokenizer, padding, context = _load(name)
    large_vocabulary.save(tokenizer, folder)

    digest = hashlib.sha256()
    for _, value in sorted(model.state_dict().items()):
        digest.update(value.half().flatten().numpy())

    def tokens_of(text: str, is_padded: bool) -> Tensor:
        ids = tokenizer.encode(text).ids[:context]
        return torch.tensor([ids + [padding] * (context - len(ids)) * is_padded])

    tower = TextTower(model).eval()
    table = tower.table
    np.save(folder / "tokens.npy", table.numpy())
    tokens = (tokens_of(text, tower.needs_padding) for text in _TEXTS)
    texts = [{"tokens": one, "rows": table[one].float()} for one in tokens]
    sentences = torch.cat([tower(**one)[0] for one in texts[1::2]]).numpy()
    needs_padding = tower.needs_padding
    axes = {0: "batch"} if needs_padding else {0: "batch", 1: "token"}
    outputs = ["sentence", "words"]
    compiled.export(tower, texts[0], dict.fromkeys(texts[0], axes), folder / "text.onnx", outputs)

    preprocess = model.visual.preprocess_cfg
    height, width = np.broadcast_to(preprocess["size"], 2).tolist()
    image = ImageTower(model.visual, preprocess["mean"], preprocess["std"]).eval()
    del model, tower, table
    manifest = Manifest(
        digest=digest.hexdigest(),
        dimension=sentences.shape[1],
        width=width,
        height=height,
        mean=preprocess["mean"],
        std=preprocess["std"],
        context=context,
        padding=padding,
        needs_padding=needs_padding,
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
    pictures = [{"pixels": example[None]} for example in examples]
    _quantize_if_faithful(folder / "image.onnx", pictures, expected, _LEAST_PICTURE_COSINE)
    if needs_padding:  # Without padding, a query is too few tokens to gain much.
        given = [{name: value.numpy() for name, value in one.items()} for one in texts]
        _quantize_if_faithful(folder / "text.onnx", given, sentences, _LEAST_TEXT_COSINE)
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


def _quantize_if_faithful(
    path: Path, examples: list[Inputs], expected: Vectors, least_cosine: float
) -> None:
    """Every other example is held out, and `expected` has the vectors of those."""
    weights = path.with_suffix(".weights")
    if weights.stat().st_size > _PROTOBUF_BYTES:
        return
    model = onnx.load(path)
    used = [{one.name: example[one.name] for one in model.graph.input} for example in examples]
    quantize(model, used[::2])
    session = compiled.session(model.SerializeToString(), threads=1)
    vectors = np.concatenate([session.run(None, example)[0] for example in used[1::2]])
    if np.vecdot(vectors, expected).mean() >= least_cosine:
        weights.unlink()
        onnx.save(model, path, save_as_external_data=True, location=weights.name)


if __name__ == "__main__":
    compiled.run_compiler(compile_into)
