"""`vindex train`: one loop for the paper's model, the default grounder and fine-tuning."""

import contextlib
import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import threadpoolctl
import torch

from vindex.eatr.cues import CONTENT_DIMENSION
from vindex.eatr.fit import Examples, fit
from vindex.eatr.model import EaTR
from vindex.errors import VindexError
from vindex.models.backbone import devices
from vindex.models.backbone.runtime import Backbone
from vindex.models.grounder import weights
from vindex.models.grounder.files import WEIGHTS_FILE, reference_file
from vindex.models.reference import Reference
from vindex.system.cores import usable_cores
from vindex.training import annotations
from vindex.training.annotations import Annotation
from vindex.training.benchmark import Benchmark
from vindex.training.clips import SimulatedWindows, prepare_all
from vindex.training.fine_tuning import LabelledMoments
from vindex.training.indexed import IndexReader
from vindex.training.recipe import Recipe

_CHECKPOINT = "checkpoint.pt"


def training_device(name: str | None) -> torch.device:
    return torch.device(next(iter(devices.resolve(name)), "cpu"))


def train(
    recipe: Recipe, output: Path, device_name: str | None, say: Callable[[str], None]
) -> None:
    device, data = training_device(device_name), recipe.data
    if not recipe.labels.is_file():
        setting = "clips" if recipe.kind == "default" else "annotations"
        raise VindexError(f"There is no file {recipe.labels}. Give --set data.{setting}=PATH.")
    references: list[tuple[Backbone, Reference]] = []  # The first is the one that it is for.
    torch.manual_seed(recipe.schedule.seed)
    examples: Examples
    if recipe.kind == "paper":
        rows = annotations.read(data.annotations, Annotation)
        for row in rows:
            row.require_windows()
        model, examples = EaTR(recipe.model), Benchmark(rows, data, recipe.model)
    elif recipe.kind == "fine-tune":
        with IndexReader.open(data.index, say) as index:
            examples = LabelledMoments(annotations.read(data.annotations, Annotation), index)
            model, _ = weights.load(index.weights)
            references = [(index.space.backbone, index.space.reference)]
    else:
        model = EaTR(replace(weights.with_cues(recipe.model), content_dimension=CONTENT_DIMENSION))
        _claim(output, recipe)
        prepared = prepare_all(data, output, device_name, recipe.schedule.seed, say)
        examples = SimulatedWindows([clips.simulator for clips in prepared], data.windows)
        references = [(clips.backbone, clips.reference) for clips in prepared]

    checkpoint = _claim(output, recipe)
    size = sum(parameter.numel() for parameter in model.parameters())
    say(
        f"{'Resuming' if checkpoint.exists() else 'Training'} {size:,} parameters on "
        f"{len(examples):,} examples, on {device}."
    )
    # A GPU takes batches faster than one core can simulate them.
    workers = usable_cores() - 1 if device.type == "cuda" and recipe.kind == "default" else 0
    epochs = fit(model, examples, recipe.schedule, recipe.loss, checkpoint, device, workers)
    with threadpoolctl.threadpool_limits(1, "blas"):  # NumPy's threads would only get in the way.
        for epoch, losses in epochs:
            terms = ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
            total = sum(losses.values())
            say(f"Epoch {epoch} of {recipe.schedule.epochs}: loss {total:.3f} ({terms})")
    # Only `predict` needs the recipe. A grounder goes into indexes, where its paths do not belong.
    notes: dict[str, Any] = {"recipe": recipe.model_dump()}
    for backbone, reference in reversed(references):
        reference_file(output, backbone.manifest.digest).write_bytes(reference.to_bytes())
        notes = {"backbone": backbone.name, "backbone_digest": backbone.manifest.digest}
    weights.save(model, output / WEIGHTS_FILE, **notes)
    say(f"Wrote {output / WEIGHTS_FILE}.")


def _claim(output: Path, recipe: Recipe) -> Path:
    """The checkpoint's path. A folder that holds another run is never written over, or resumed."""
    settings, labels = output / "recipe.json", output / "labels.sha256"
    digest = hashlib.sha256(recipe.labels.read_bytes()).hexdigest()
    if _noted(settings) != recipe if settings.exists() else (output / WEIGHTS_FILE).exists():
        raise VindexError(
            f"{output} holds a run with other settings. Give another -o, or delete it."
        )
    if labels.exists() and labels.read_text() != digest and (output / _CHECKPOINT).exists():
        raise VindexError(
            f"{recipe.labels} has changed since the run in {output}. Give another -o, or delete it."
        )
    try:
        output.mkdir(parents=True, exist_ok=True)
        settings.write_text(recipe.model_dump_json(indent=2), encoding="utf-8")
        labels.write_text(digest)
    except OSError as error:
        raise VindexError(f"Cannot write to {output}: {error.strerror}.") from None
    return output / _CHECKPOINT


def _noted(settings: Path) -> Recipe | None:
    with contextlib.suppress(ValueError):
        return Recipe.model_validate_json(settings.read_bytes())
    return None
