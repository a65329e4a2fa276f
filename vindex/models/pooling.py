"""An event's vector, whose product with a query's is the event's evidence.

Both are whole numbers, so a product is exact, and the same from FAISS as from SQLite.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.models.reference import Query, Reference
from vindex.models.vectors import Vectors, unit
from vindex.store import packing
from vindex.store.packing import Packed

# An event is seen together with the frames around it that resemble it, since one frame's vector is
# noisy and a real scene is seen in several.
_CONTEXT_SHARE, _CONTEXT_FRAMES, _REACH_FRAMES = 0.8, 8, 24
# A frame lends its look as far as it varies itself, so calm footage does not swamp a brief sight.
_LIKENESS_PER_VARIETY, _LEAST_LIKENESS, _MOST_LIKENESS = 3, 0.02, 0.33
_VARIETY_FRAMES = 8
_PER_LOG_SUPPORT, _FULL_SUPPORT = 0.22, 12  # A look that lasts is less often a fluke.
_BATCH_FRAMES = 128
_BIAS_STEP = 0.125  # of evidence
_RANGE_DEVIATIONS = 14  # of an average dimension; backbones have a few that vary far more


def pool(
    features: Packed, bounds: NDArray[np.int64], reference: Reference
) -> tuple[Vectors, Vectors]:
    """Each event's centred look, and the evidence that it has or lacks for any query."""
    looks, biases = [], []
    _, batches = np.unique(bounds[:-1] // _BATCH_FRAMES, return_index=True)
    for at, until in zip(batches, [*batches[1:], len(bounds) - 1], strict=True):
        first = max(0, bounds[at] - _REACH_FRAMES)
        frames = unit(packing.unpack(features[first : bounds[until] + _REACH_FRAMES]))
        edges = bounds[at : until + 1] - first
        own = unit(np.add.reduceat(frames[: edges[-1]], edges[:-1]))
        numbers = np.arange(len(frames))
        gaps = np.maximum(edges[:-1, None] - numbers, numbers - edges[1:, None] + 1).clip(0)
        likeness = (_LIKENESS_PER_VARIETY * _variety(frames, reference)).clip(
            _LEAST_LIKENESS, _MOST_LIKENESS
        )
        apart = (1 - own @ frames.T) / reference.spread / likeness + gaps / _CONTEXT_FRAMES
        weights = np.exp(-apart, dtype=np.float32) * (gaps <= _REACH_FRAMES)
        context = unit(weights @ frames + 1e-6 * own)
        look = reference.standardised((1 - _CONTEXT_SHARE) * own + _CONTEXT_SHARE * context)
        support = weights.sum(axis=1).clip(1, _FULL_SUPPORT) / _FULL_SUPPORT
        looks.append(look - reference.centre)
        biases.append(
            _PER_LOG_SUPPORT * np.log(support) - reference.blank_penalty * reference.are_blank(own)
        )
    return np.concatenate(looks), np.concatenate(biases, dtype=np.float32)


def _variety(frames: Vectors, reference: Reference) -> Vectors:
    """How far each frame is from most of those around it."""
    near = np.arange(len(frames))[:, None] + np.arange(-_VARIETY_FRAMES, _VARIETY_FRAMES + 1)
    near = np.abs(near - 2 * (near - len(frames) + 1).clip(0)).clip(max=len(frames) - 1)
    distances = np.take_along_axis(reference.distances(frames), near, axis=1)
    return np.sort(distances, axis=1)[:, round(1.4 * _VARIETY_FRAMES)]


def event_vectors(
    looks: Vectors, biases: Vectors, reference: Reference, dimension: int
) -> NDArray[np.int8]:
    """The places after the look share the bias, which gives it finer steps than one byte has."""
    places = dimension - looks.shape[1]
    shares = np.floor(biases[:, None] / _BIAS_STEP + (np.arange(places) + 0.5) / places)
    whole = np.concatenate([np.rint(looks / _look_step(reference)), shares], axis=1)
    return np.asarray(whole.clip(-127, 127), np.int8)


@dataclass(frozen=True)
class EventQuery:
    vector: Vectors
    step: float  # the evidence in each unit of a product

    @classmethod
    def of(cls, query: Query, reference: Reference, dimension: int) -> "EventQuery":
        places = dimension - len(query.direction)
        for_looks = query.direction * _look_step(reference)
        per_place = max(1, int(127 * _BIAS_STEP / places / np.abs(for_looks).max()))
        step = _BIAS_STEP / places / min(127, per_place)
        vector = np.append(for_looks, np.full(places, _BIAS_STEP / places))
        return cls(np.rint(vector / step).astype(np.float32), step)


def _look_step(reference: Reference) -> float:
    return float(_RANGE_DEVIATIONS * (reference.spread / len(reference.centre)) ** 0.5 / 127)
