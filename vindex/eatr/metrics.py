"""The QVHighlights metrics (Lei et al., NeurIPS 2021), in percent, under their official names."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_THRESHOLDS = np.linspace(0.5, 0.95, 10).round(2)
_MOST_WINDOWS = 10
_LENGTHS = {"long": (30, 150), "middle": (10, 30), "short": (0, 10)}
_GRADES = {"Fair": 2, "Good": 3, "VeryGood": 4}


def moment_metrics(predicted: Sequence[Array], true: Sequence[Array]) -> dict[str, float]:
    """For each query: (start, end, score) rows as submitted, and (start, end) rows."""
    best = np.array([_iou(p[:1], t).max(initial=0) for p, t in zip(predicted, true, strict=True)])
    precision = np.mean(
        [_average_precision(p, t) for p, t in zip(predicted, true, strict=True)], axis=0
    )
    figures = {
        "MR-full-R1@0.5": (best >= 0.5).mean(),
        "MR-full-R1@0.7": (best >= 0.7).mean(),
        "MR-full-mAP": precision.mean(),
        "MR-full-mAP@0.5": precision[0],
        "MR-full-mAP@0.75": precision[5],
    }
    for name, (shortest, longest) in _LENGTHS.items():
        kept = [t[(shortest < t[:, 1] - t[:, 0]) & (t[:, 1] - t[:, 0] <= longest)] for t in true]
        if found := [
            _average_precision(p, t) for p, t in zip(predicted, kept, strict=True) if len(t)
        ]:
            figures[f"MR-{name}-mAP"] = np.mean(found)
    return {name: round(100 * float(value), 2) for name, value in figures.items()}


def highlight_metrics(predicted: Sequence[Array], grades: Sequence[Array]) -> dict[str, float]:
    """For each query: a score for each clip, and (clip, annotator) grades from 0 to 4."""
    figures = {}
    for name, least in _GRADES.items():
        hits, precisions = [], []
        for scores, graded in zip(predicted, grades, strict=True):
            good, top = graded >= least, int(scores.argmax())
            hits.append(top < len(good) and good[top].any())
            fitted = np.pad(scores[: len(good)], (0, max(0, len(good) - len(scores))))
            precisions += [_clip_precision(fitted, column) for column in good.T]
        figures[f"HL-min-{name}-mAP"] = round(100 * float(np.mean(precisions)), 2)
        figures[f"HL-min-{name}-Hit1"] = round(100 * float(np.mean(hits)), 2)
    return figures


def _iou(spans: Array, other: Array) -> Array:
    shared = (
        np.minimum.outer(spans[:, 1], other[:, 1]) - np.maximum.outer(spans[:, 0], other[:, 0])
    ).clip(0)
    union = np.add.outer(spans[:, 1] - spans[:, 0], other[:, 1] - other[:, 0]) - shared
    return np.asarray(shared / union.clip(1e-12))


def _average_precision(predicted: Array, true: Array) -> Array:
    """At each IoU threshold. A true span can be claimed once, by the most confident prediction."""
    predicted = predicted[:_MOST_WINDOWS]
    overlaps = _iou(predicted[np.argsort(-predicted[:, 2], kind="stable")], true)
    result = np.zeros(len(_THRESHOLDS))
    for index, threshold in enumerate(_THRESHOLDS):
        free, right = np.ones(len(true), bool), np.zeros(len(predicted))
        for rank, row in enumerate(overlaps):
            if (row * free).max() >= threshold:
                free[(row * free).argmax()], right[rank] = False, 1
        precision = right.cumsum() / np.arange(1, len(right) + 1)
        result[index] = np.maximum.accumulate(precision[::-1])[::-1] @ right / len(true)
    return result


def _clip_precision(scores: Array, good: NDArray[np.bool_]) -> float:
    """Interpolated precision, averaged over the distinct levels of recall."""
    if good.all() or not good.any():
        return float(good.all())
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # Tied clips count together.
    found = good[order].cumsum()[ends]
    precision = np.maximum.accumulate((found / (ends + 1))[::-1])[::-1]
    return float(precision[np.diff(found, prepend=0) > 0].mean())
