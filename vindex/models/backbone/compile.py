"""Writes the files that `Backbone` runs on a CPU. Runs in a child process."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor

from vindex.models import compiled
from vindex.models.backbone import compile_gpu, devices, large_vocabulary, pretrained, stills
from vindex.models.backbone.quantize import Inputs, quantize
from vindex.models.backbone.runtime import Manifest
from vindex.models.backbone.towers import TextTower
from vindex.vectors.floats import Vectors

# A tower stays in float32 if its 8-bit vectors have a lower mean cosine to the exact ones.
_LEAST_PICTURE_COSINE, _LEAST_TEXT_COSINE = 0.98, 0.998
_EXAMPLE_TEXTS = (
    *("a photograph of a cat", "harbour", "dog", "two people talk at a table in an old kitchen"),
    *("an aerial view of a city at night, with traffic on a bridge", "a photo of bread"),
    *("une voiture rouge", "ein Mann am Strand", "\u5c71\u306e\u4e0a\u306e\u96ea", "3 red boats"),
)
_PROTOBUF_BYTES = 1_800_000_000  # Quantizing needs the model in one message, of at most 2 GB.


@torch.no_grad()
def compile_into(name: str, folder: Path) -> None:
    loaded = pretrained.load(name)
    large_vocabulary.save(loaded.tokenizer, folder)

    text_tower = TextTower(loaded.model).eval()
    needs_padding, table = text_tower.needs_padding, text_tower.table
    np.save(folder / "tokens.npy", table.numpy())
    tokens = [_tokens(loaded, text, needs_padding) for text in _EXAMPLE_TEXTS]
    texts = [{"tokens": ids, "rows": table[ids].float()} for ids in tokens]
    text_vectors = torch.cat([text_tower(**text)[0] for text in texts[1::2]]).numpy()
    axes = dict.fromkeys(texts[0], {0: "batch"} if needs_padding else {0: "batch", 1: "token"})
    compiled.export(text_tower, texts[0], axes, folder / "text.onnx", ["sentence", "words"])

    image_tower, size = loaded.image_tower(), loaded.size
    preprocess = loaded.model.visual.preprocess_cfg
    manifest = Manifest(
        digest=loaded.digest,
        dimension=text_vectors.shape[1],
        width=size[0],
        height=size[1],
        mean=preprocess["mean"],
        std=preprocess["std"],
        context=loaded.context,
        padding=loaded.padding,
        needs_padding=needs_padding,
    )
    del loaded, text_tower, table  # Each step frees its tower, to lower the peak of memory.
    views = stills.views(*size, crops=2)
    picture_vectors = image_tower(torch.from_numpy(views[1::2])).numpy()
    example = {"pixels": torch.from_numpy(views[:2])}
    compiled.export(image_tower, example, {"pixels": {0: "batch"}}, folder / "image.onnx")
    if devices.best_guess() != "cpu":
        compile_gpu.trace(image_tower, size, folder)
    del image_tower

    pictures = [{"pixels": view[None]} for view in views]
    _quantize_if_faithful(folder / "image.onnx", pictures, picture_vectors, _LEAST_PICTURE_COSINE)
    if needs_padding:  # Without padding, a query is too few tokens to gain much.
        arrays = [{name: value.numpy() for name, value in text.items()} for text in texts]
        _quantize_if_faithful(folder / "text.onnx", arrays, text_vectors, _LEAST_TEXT_COSINE)
    (folder / "manifest.json").write_text(json.dumps(dataclasses.asdict(manifest)))


def _tokens(loaded: pretrained.Pretrained, text: str, is_padded: bool) -> Tensor:
    ids = loaded.tokenizer.encode(text).ids[: loaded.context]
    padding = [loaded.padding] * (loaded.context - len(ids)) if is_padded else []
    return torch.tensor([ids + padding])


def _quantize_if_faithful(
    path: Path, examples: list[Inputs], expected: Vectors, least_cosine: float
) -> None:
    """The even examples calibrate. The odd ones test, and `expected` has their exact vectors."""
    weights = path.with_suffix(".weights")
    if weights.stat().st_size > _PROTOBUF_BYTES:
        return
    model = onnx.load(path)
    names = [value.name for value in model.graph.input]
    used = [{name: example[name] for name in names} for example in examples]
    quantize(model, used[::2])
    session = compiled.session(model.SerializeToString(), threads=1)
    vectors = np.concatenate([session.run(None, example)[0] for example in used[1::2]])
    if np.vecdot(vectors, expected).mean() >= least_cosine:
        weights.unlink()
        onnx.save(model, path, save_as_external_data=True, location=weights.name)


if __name__ == "__main__":
    compiled.run_compiler(compile_into)
