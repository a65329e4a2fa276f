"""`vindex eval`."""

from pathlib import Path

import numpy as np

from vindex.eatr import metrics
from vindex.errors import VindexError
from vindex.training import annotations
from vindex.training.annotations import Annotation, Prediction

_CLIP_SECONDS = 2


def evaluate_files(predictions: Path, truth: Path) -> dict[str, float]:
    """Highlight figures are given when both files have saliency scores."""
    answers = {str(row.qid): row for row in annotations.read(predictions, Prediction)}
    pairs = []
    for row in annotations.read(truth, Annotation):
        row.require_windows()
        if str(row.qid) not in answers:
            raise VindexError(f"{row.place}: qid {row.qid} has no prediction in {predictions}.")
        pairs.append((answers.pop(str(row.qid)), row))
    for extra in answers.values():
        raise VindexError(f"{extra.place}: qid {extra.qid} is not in {truth}.")
    figures = metrics.moment_metrics(
        [np.array(answer.pred_relevant_windows).reshape(-1, 3) for answer, _ in pairs],
        [np.array(row.windows) for _, row in pairs],
    )
    if all(answer.pred_saliency_scores and row.saliency_scores for answer, row in pairs):
        scores = [np.array(answer.pred_saliency_scores) for answer, _ in pairs]
        figures |= metrics.highlight_metrics(scores, [_grades(row) for _, row in pairs])
    return figures


def _grades(row: Annotation) -> metrics.Array:
    grades = np.zeros((int((row.duration or 0) / _CLIP_SECONDS), len(row.saliency_scores[0])))
    if max(row.relevant_clip_ids) >= len(grades):
        raise VindexError(
            f"{row.place}: relevant_clip_ids reach past the duration, at {_CLIP_SECONDS} s a clip."
        )
    grades[row.relevant_clip_ids] = row.saliency_scores
    return grades
