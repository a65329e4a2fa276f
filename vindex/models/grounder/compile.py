"""Exports a grounder's weights, read from standard input, to ONNX. Runs in a child process."""

import sys
from pathlib import Path

import torch

from vindex.errors import VindexError
from vindex.models import compiled
from vindex.models.grounder import WINDOW_FRAMES, weights
from vindex.models.grounder.network import EventGraph, MomentGraph

# The backbone's dimension is free, so one compiled grounder serves them all. A search reads one
# window at a time, and a fixed size lets most of the graph's shape arithmetic be folded.
_FREE_AXES = {
    "events": {name: {0: "window"} for name in ("distances", "cuts", "mask")},
    "moments": {"stored": {2: "dimension"}},
}


@torch.no_grad()
def compile_into(name: str, folder: Path) -> None:
    model, _ = weights.load(sys.stdin.buffer.read())
    if not model.config.aligned:
        raise VindexError(
            "These weights are EaTR as published, which reads a benchmark's features: use them "
            "with `vindex predict`. An index needs the default grounder or a fine-tuned copy of it."
        )
    flags, size = torch.ones(2, 2, WINDOW_FRAMES, dtype=torch.bool), WINDOW_FRAMES
    events = {"distances": torch.rand(2, size, size), "cuts": flags[0], "mask": flags[1]}
    moments = {
        "stored": torch.ones(1, size, 4, dtype=torch.int8),
        "cuts": flags[0, :1],
        "mask": flags[1, :1],
        "slots": torch.rand(1, model.config.slots, model.config.width),
        "evidence": torch.rand(1, size, 3),
        "query": torch.rand(1, 5),
        "spread": torch.tensor(0.5),
    }
    for part, graph, inputs in (
        ("events", EventGraph(model), events),
        ("moments", MomentGraph(model), moments),
    ):
        compiled.export(graph.eval(), inputs, _FREE_AXES[part], folder / f"{part}.onnx")


if __name__ == "__main__":
    compiled.run_compiler(compile_into)
