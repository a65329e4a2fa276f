"""Labelled windows, the examples that the default grounder and its fine-tuned copies learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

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
    cues: Vectors  # `frame_cues`
    query: Query
    moments: list[Span]  # none if the query is absent

    @property
    def evidence(self) -> Vectors:
        return self.cues[:, 0]


def to_batch(windows: Sequence[LabelledWindow]) -> Batch:
    def batched(parts: Iterable[NDArray[Any]], axes: int = 1) -> torch.Tensor:
        return torch.from_numpy(np.stack([padded(part, WINDOW_FRAMES, axes) for part in parts]))

    distances = batched((window.distances for window in windows), axes=2)
    cuts = batched(window.cuts for window in windows)
    mask = batched(np.ones_like(window.cuts) for window in windows)
    fits = batched(window.cues for window in windows)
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
        cues.sentence_cues(distances, cuts, mask, fits, queries),
        Targets(stacked(moments), stacked(events), within, mask & ~within),
    )
