"""Exports a grounder's weights, read from standard input, to ONNX. Runs in a child process."""

import json
import sys
from pathlib import Path

import torch

from vindex.errors import VindexError
from vindex.media.video import WINDOW
from vindex.models import compiled
from vindex.models.grounder import weights
from vindex.models.grounder.network import EventGraph, MomentGraph, PlainnessGraph

# The backbone's dimension is free, so one compiled grounder serves them all.
_FREE_AXES = {
    "distances": {0: "window"},
    "mask": {0: "window"},
    "slots": {0: "window"},
    "stored": {0: "window", 2: "dimension"},
    "centred": {0: "event", 1: "dimension"},
    "bank": {0: "sentence", 1: "dimension"},
    "probes": {1: "dimension"},
    "mean": {0: "dimension"},
}


@torch.no_grad()
def compile_into(_: str, folder: Path) -> None:
    model, notes = weights.load(sys.stdin.buffer.read())
    if not model.config.aligned:
        raise VindexError(
            "These weights are EaTR as published, which reads a benchmark's features: use them "
            "with `vindex predict`. An index needs the default grounder or a fine-tuned copy of it."
        )
    mask = torch.ones(2, WINDOW, dtype=torch.bool)
    slots = torch.rand(2, model.config.slots, model.config.width)
    reference = {"bank": torch.rand(3, 4), "spread": torch.tensor(0.5)}
    query = {"probes": torch.rand(2, 4), "mean": torch.rand(4)}
    graphs = {
        "events": (EventGraph(model), {"distances": torch.rand(2, WINDOW, WINDOW), "mask": mask}),
        "plainness": (PlainnessGraph(), {"centred": torch.rand(2, 4), **reference}),
        "moments": (
            MomentGraph(model),
            {
                "stored": torch.ones(2, WINDOW, 4, dtype=torch.int8),
                "mask": mask,
                "slots": slots,
                **query,
                **reference,
            },
        ),
    }
    for name, (graph, inputs) in graphs.items():
        compiled.export(
            graph.eval(),
            inputs,
            {key: _FREE_AXES.get(key, {}) for key in inputs},
            folder / f"{name}.onnx",
        )
    shape = [model.config.slots, model.config.width]
    (folder / "notes.json").write_text(json.dumps({"ranker": notes["ranker"], "slots": shape}))


if __name__ == "__main__":
    compiled.run_compiler(compile_into)
