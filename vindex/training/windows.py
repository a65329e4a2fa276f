"""Labelled windows, the examples that the default grounder and its fine-tuned copies learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from vindex.eatr import cues
from vindex.eatr.events import pseudo_events
from vindex.eatr.fit import Batch
from vindex.eatr.losses import Targets, stacked
from vindex.eatr.spans import from_edges
from vindex.models.grounder import WINDOW_FRAMES
from vindex.models.grounder.runtime import padded, query_cues
from vindex.models.reference import Query
from vindex.vectors.floats import Vectors

Span = tuple[int, int]  # a first frame, and the frame after the last


@dataclass(frozen=True)
class LabelledWindow:
    distances: Vectors  # between at most WINDOW_FRAMES frames
    cuts: NDArray[np.bool_]
    evidence: Vectors  # on the query's own scale
    query: Query
    moments: list[Span]  # none if the query is absent


def to_batch(windows: Sequence[LabelledWindow]) -> Batch:
    distances, cuts, mask, evidence = (
        torch.from_numpy(np.stack([padded(part, WINDOW_FRAMES) for part in parts]))
        for parts in zip(
            *((w.distances, w.cuts, np.ones_like(w.cuts), w.evidence) for w in windows), strict=True
        )
    )
    inside, moments, events = np.zeros(mask.shape, bool), [], []
    for row, window in enumerate(windows):
        for first, stop in window.moments:
            inside[row, first:stop] = True
        moments.append(from_edges(torch.tensor(window.moments).reshape(-1, 2) / WINDOW_FRAMES))
        share = len(window.cuts) / WINDOW_FRAMES
        events.append(pseudo_events(-torch.from_numpy(window.distances)) * share)
    within = torch.from_numpy(inside)
    queries = torch.from_numpy(np.stack([query_cues(window.query) for window in windows]))
    return (
        cues.video_cues(distances, cuts, mask),
        cues.sentence_cues(distances, cuts, mask, evidence, queries),
        Targets(stacked(moments), stacked(events), within, mask & ~within),
    )
