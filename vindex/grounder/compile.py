"""Exports a grounder's weights, read from standard input, to ONNX. Runs in a child process."""

import json
import sys
from pathlib import Path

import torch

from vindex import compiled
from vindex.errors import VindexError
from vindex.grounder import weights
from vindex.grounder.network import EventGraph, MomentGraph
from vindex.video import WINDOW


@torch.no_grad()
def compile_into(_: str, folder: Path) -> None:
    model, notes = weights.load(sys.stdin.buffer.read())
    if not model.config.aligned:
        raise VindexError(
            "These weights are EaTR as published, which reads a benchmark's features: use them "
            "with "
            "`vindex predict`. An index needs the default grounder or a fine-tuned copy of it."
        )
    inputs = {
        "distances": torch.rand(2, WINDOW, WINDOW),
        "mask": torch.ones(2, WINDOW, dtype=torch.bool),
        "slots": torch.rand(2, model.config.slots, model.config.width),
        "evidence": torch.rand(2, WINDOW),
    }
    for name, graph, count in (
        ("events", EventGraph(model), 2),
        ("moments", MomentGraph(model), 4),
    ):
        names = list(inputs)[:count]
        compiled.export(
            graph.eval(), {n: inputs[n] for n in names}, {0: "window"}, folder / f"{name}.onnx"
        )
    shape = [model.config.slots, model.config.width]
    (folder / "notes.json").write_text(json.dumps({"ranker": notes["ranker"], "slots": shape}))


if __name__ == "__main__":
    compiled.run_compiler(compile_into)
