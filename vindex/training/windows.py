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
from vindex.media.video import WINDOW
from vindex.models.grounder.reference import Reference
from vindex.models.vectors import Vectors


@dataclass(frozen=True)
class LabelledWindow:
    frames: Vectors  # at most WINDOW
    probe: Vectors
    moments: list[tuple[int, int]]  # first frame and stop; none if the sentence is absent
    reference: Reference


def padded(windows: Sequence[LabelledWindow]) -> tuple[Vectors, Vectors, NDArray[np.bool_]]:
    """Distances, evidence and mask."""
    distances = np.zeros((len(windows), WINDOW, WINDOW), np.float32)
    evidence = np.zeros((len(windows), WINDOW), np.float32)
    for row, window in enumerate(windows):
        length = len(window.frames)
        distances[row, :length, :length] = window.reference.distances(window.frames)
        evidence[row, :length] = (window.frames - window.reference.mean) @ window.probe
    return distances, evidence, np.arange(WINDOW) < np.array([[len(w.frames)] for w in windows])


def to_batch(windows: Sequence[LabelledWindow]) -> Batch:
    distances, evidence, mask = map(torch.from_numpy, padded(windows))
    inside, moments, events = np.zeros(mask.shape, bool), [], []
    for row, window in enumerate(windows):
        length = len(window.frames)
        for first, stop in window.moments:
            inside[row, first:stop] = True
        moments.append(from_edges(torch.tensor(window.moments).reshape(-1, 2) / WINDOW))
        events.append(pseudo_events(-distances[row, :length, :length]) * (length / WINDOW))
    within = torch.from_numpy(inside)
    targets = Targets(stacked(moments), stacked(events), within, mask & ~within)
    return cues.video_cues(distances, mask), cues.sentence_cues(distances, evidence, mask), targets
