"""`vindex predict`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from vindex.eatr.fit import on_device
from vindex.eatr.model import EaTR
from vindex.eatr.spans import to_edges
from vindex.errors import VindexError
from vindex.models.grounder import weights
from vindex.models.grounder.files import read_weights
from vindex.training import annotations, recipe
from vindex.training.annotations import Annotation, Prediction
from vindex.training.benchmark import Benchmark
from vindex.training.run import training_device

_BATCH = 64


def write_predictions(folder: Path, truth: Path, output: Path, overrides: Sequence[str]) -> int:
    model, notes = weights.load(read_weights(folder))
    if model.config.aligned:
        raise VindexError(
            f"{folder} holds a grounder for an index. Use it with `vindex build --grounder "
            f"{folder}`."
        )
    if output.exists() and output.samefile(truth):
        raise VindexError(f"{output} is the annotation file. Give another -o.")
    data = recipe.checked(str(folder), notes["recipe"], overrides).data
    benchmark = Benchmark(annotations.read(truth, Annotation), data, model.config)
    lines = [row.model_dump_json() + "\n" for row in predictions(model, benchmark, data.round_to)]
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text("".join(lines), encoding="utf-8")
    return len(lines)


@torch.no_grad()
def predictions(model: EaTR, benchmark: Benchmark, round_to: float) -> Iterator[Prediction]:
    device = training_device(None)
    model.to(device).eval()
    for first in range(0, len(benchmark), _BATCH):
        indexes = range(first, min(first + _BATCH, len(benchmark)))
        result = model(*on_device(*benchmark.inputs(indexes), device))
        columns = (
            to_edges(result.spans[-1]).clamp(0, 1),
            result.confidence[-1].sigmoid(),
            result.saliency,
        )
        for index, edges, scores, saliency in zip(
            indexes, *(column.cpu() for column in columns), strict=True
        ):
            row, video = benchmark.rows[index], benchmark.videos[index]
            times = edges * row.duration
            if round_to:
                times = ((times / round_to).round() * round_to).clamp(max=row.duration)
            ranked = torch.cat([times, scores[:, None]], dim=1)[scores.argsort(descending=True)]
            sampled = ((torch.arange(video.rows) + 0.5) * len(video.features) / video.rows).long()
            yield Prediction(
                qid=row.qid,
                query=row.query,
                vid=row.vid,
                pred_relevant_windows=ranked.double().round(decimals=4).tolist(),
                pred_saliency_scores=saliency[sampled].double().round(decimals=4).tolist(),
            )
