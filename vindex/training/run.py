"""`vindex train`: one loop for the paper's model, the default grounder and fine-tuning."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import threadpoolctl
import torch

from vindex.eatr import cues
from vindex.eatr.fit import Examples, fit
from vindex.eatr.model import EaTR
from vindex.errors import VindexError
from vindex.models.backbone import DEFAULT_MODEL, devices
from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder
from vindex.models.grounder import weights
from vindex.models.grounder.runtime import REFERENCE_FILE, WEIGHTS_FILE
from vindex.system.cores import usable_cores
from vindex.training import annotations
from vindex.training.annotations import Annotation
from vindex.training.benchmark import Benchmark
from vindex.training.calibration import fit_ranker, trust_decoder
from vindex.training.clips import SimulatedWindows
from vindex.training.fine_tuning import LabelledMoments
from vindex.training.indexed import IndexReader
from vindex.training.recipe import Recipe


def training_device(name: str | None) -> torch.device:
    return torch.device(next(iter(devices.resolve(name)), "cpu"))


def train(
    recipe: Recipe, output: Path, device_name: str | None, say: Callable[[str], None]
) -> None:
    device, data, ranker = training_device(device_name), recipe.data, list[float]()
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
            model, notes = weights.load(index.weights)
            ranker = notes["ranker"]
    else:
        dimensions = {
            "video_dimension": cues.VIDEO_DIMENSION,
            "text_dimension": cues.TEXT_DIMENSION,
        }
        model = EaTR(dataclasses.replace(recipe.model, aligned=True, **dimensions))  # type: ignore[arg-type]
        backbone = Backbone(DEFAULT_MODEL, ModelFolder.default(say))
        examples = SimulatedWindows(Path(data.clips), backbone)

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
        for epoch, loss in epochs:
            say(f"Epoch {epoch} of {recipe.schedule.epochs}: loss {loss:.3f}")
    if isinstance(examples, SimulatedWindows):
        ranker = fit_ranker(model, examples.simulators, recipe.schedule.seed)
        (output / REFERENCE_FILE).write_bytes(examples.reference.to_bytes())
    elif isinstance(examples, LabelledMoments):
        ranker = trust_decoder(model, examples, ranker)
    # Only `predict` needs the recipe. A grounder goes into indexes, where its paths do not belong.
    details = {"recipe": recipe.model_dump()} if recipe.kind == "paper" else {}
    weights.save(model, output / WEIGHTS_FILE, ranker, **details)
    say(f"Wrote {output / WEIGHTS_FILE}.")


def _claim(output: Path, recipe: Recipe) -> Path:
    """The checkpoint's path. A folder that holds another run is never written over."""
    noted, text = output / "recipe.json", recipe.model_dump_json(indent=2)
    if (
        noted.read_text(encoding="utf-8") != text
        if noted.exists()
        else (output / WEIGHTS_FILE).exists()
    ):
        raise VindexError(
            f"{output} holds a run with other settings. Give another -o, or delete it."
        )
    try:
        output.mkdir(parents=True, exist_ok=True)
        noted.write_text(text, encoding="utf-8")
    except OSError as error:
        raise VindexError(f"Cannot write to {output}: {error.strerror}.") from None
    return output / "checkpoint.pt"
