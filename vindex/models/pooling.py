"""An event's vector, whose product with a query's is the event's evidence.

It has three parts: the event's look, its change, and two biases. Both vectors are whole numbers, so
a product is exact, and the same from FAISS as from SQLite.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.models.change import CHANGE_WEIGHT, REACH_FRAMES, frame_changes
from vindex.models.reference import Query, Reference
from vindex.vectors import packing
from vindex.vectors.floats import Vectors, unit
from vindex.vectors.frames import Frames
from vindex.vectors.packing import Packed

# An event is seen together with the frames around it that resemble it, since one frame's vector is
# noisy and a real scene is seen in several.
_CONTEXT_SHARE, _CONTEXT_FRAMES, _REACH_FRAMES = 0.5, 8, 24
# A frame lends its look as far as it varies itself, so calm footage does not swamp a brief sight.
_LIKENESS_PER_VARIETY, _LEAST_LIKENESS, _MOST_LIKENESS = 3, 0.02, 0.33
_VARIETY_FRAMES = 8
# For a word, a look is less often a fluke if it lasts, or if it breaks a calm. A sentence may well
# name a brief action.
_PER_LOG_SUPPORT, _FULL_SUPPORT, _CALM = 0.35, 12, 0.05
_CHANGE_CUT_OFF, _LEAST_CHANGE, _MOST_CHANGE, _GUESS_LOGIT = 0.0, 0.5, 1.75, 0.25
_BATCH_FRAMES = 128
_BIAS_STEP, _PLACES = 0.1, 7  # in evidence; for each of the two biases
_RANGE_DEVIATIONS = 14  # of an average dimension; backbones have a few that vary far more


def pool(
    features: Packed, bounds: NDArray[np.int64], reference: Reference
) -> tuple[Vectors, Vectors]:
    """Each event's centred look, and its biases: for a word, and for a sentence."""
    looks, biases = [], []
    full = min(_FULL_SUPPORT, len(features))  # A look that fills a brief clip has all there is.
    for batch in _batches(bounds):
        first = max(0, batch[0] - _REACH_FRAMES)
        frames = unit(packing.unpack(features[first : batch[-1] + _REACH_FRAMES]))
        edges = batch - first
        own = unit(np.add.reduceat(frames[: edges[-1]], edges[:-1]))
        numbers = np.arange(len(frames))
        gaps = np.maximum(edges[:-1, None] - numbers, numbers - edges[1:, None] + 1).clip(0)
        variety = _variety(frames, reference)
        likeness = (_LIKENESS_PER_VARIETY * variety).clip(_LEAST_LIKENESS, _MOST_LIKENESS)
        near = np.exp(-gaps / _CONTEXT_FRAMES, dtype=np.float32) * (gaps <= _REACH_FRAMES)
        weights = near * np.exp((own @ frames.T - 1) / reference.spread / likeness)
        context = unit(weights @ frames + 1e-6 * own)
        look = reference.standardised((1 - _CONTEXT_SHARE) * own + _CONTEXT_SHARE * context)
        support = np.maximum(weights, near * (variety < _CALM)).sum(axis=1).clip(1, full) / full
        looks.append(look - reference.centre)
        blank = -reference.blank_penalty * reference.are_blank(own)
        biases.append(np.stack([blank + _PER_LOG_SUPPORT * np.log(support), blank], axis=1))
    return np.concatenate(looks), np.concatenate(biases, dtype=np.float32)


def _variety(frames: Vectors, reference: Reference) -> Vectors:
    """How far each frame is from most of those around it."""
    near = np.arange(len(frames))[:, None] + np.arange(-_VARIETY_FRAMES, _VARIETY_FRAMES + 1)
    near = np.abs(near - 2 * (near - len(frames) + 1).clip(0)).clip(max=len(frames) - 1)
    distances = np.take_along_axis(reference.distances(frames), near, axis=1)
    return np.sort(distances, axis=1)[:, round(1.4 * _VARIETY_FRAMES)]


def bias_weights(query: Query) -> Vectors:
    return np.array([1 - query.fullness, query.fullness], np.float32)


def pool_changes(frames: Frames, bounds: NDArray[np.int64], reference: Reference) -> Vectors:
    """Each event's mean change, along the axes in which texts differ most.

    Those few axes rank changes as well as all dimensions do, and keep the vectors small.
    """
    axes, parts = unit(reference.text_axes), []
    for edges in _batches(bounds):
        first = max(0, edges[0] - REACH_FRAMES)
        near = frames[first : edges[-1] + REACH_FRAMES]
        changes = frame_changes(packing.unpack(near.features), near.cuts, reference)
        sums = np.add.reduceat(changes[: edges[-1] - first], edges[:-1] - first)
        parts.append(sums @ axes.T / np.diff(edges)[:, None])
    return np.concatenate(parts, dtype=np.float32)


def _batches(bounds: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    """The bounds of a few events at a time, so that a long video is never unpacked whole."""
    _, firsts = np.unique(bounds[:-1] // _BATCH_FRAMES, return_index=True)
    for first, stop in itertools.pairwise([*firsts, len(bounds) - 1]):
        yield bounds[first : stop + 1]


def event_vectors(
    looks: Vectors, changes: Vectors, biases: Vectors, reference: Reference, dimension: int
) -> NDArray[np.int8]:
    """Several places share each bias, which gives it finer steps than one byte has."""
    shares = np.floor(biases[..., None] / _BIAS_STEP + (np.arange(_PLACES) + 0.5) / _PLACES)
    rounded = np.rint(np.hstack([looks, changes]) / _look_step(reference))
    whole = np.hstack([rounded, shares.reshape(len(looks), -1)])
    return np.pad(whole.clip(-127, 127).astype(np.int8), ((0, 0), (0, dimension - whole.shape[1])))


def event_looks(vectors: NDArray[np.int8], reference: Reference) -> Vectors:
    """The looks in stored event vectors. A look times `Query.direction` is its evidence."""
    return vectors[:, : len(reference.centre)] * np.float32(_look_step(reference))


@dataclass(frozen=True)
class EventQuery:
    """A query as whole numbers, laid out as event vectors are."""

    vector: Vectors
    step: float  # the evidence in each unit of a product
    cut_off: float
    gain: float
    required: slice | None  # the places of the change, if it must be seen

    @classmethod
    def of(cls, query: Query, reference: Reference, dimension: int) -> "EventQuery":
        change, size = query.change, len(reference.centre)
        for_changes = np.zeros(len(reference.text_axes), np.float32)
        if change:
            for_changes = CHANGE_WEIGHT * np.vecdot(unit(reference.text_axes), change.direction)
        for_biases = np.repeat(bias_weights(query) * _BIAS_STEP / _PLACES, _PLACES)
        for_pictures = np.append(query.direction, for_changes) * _look_step(reference)
        vector = np.append(for_pictures, for_biases)
        step = float(np.abs(vector).max()) / 127
        whole = np.pad(np.rint(vector / step), (0, dimension - len(vector)))
        required = slice(size, len(for_pictures)) if change and change.is_required else None
        cut_off = query.cut_off + _CHANGE_CUT_OFF * bool(required)
        return cls(whole, step, cut_off, reference.calibration.gain, required)

    def bounds(self, products: Vectors) -> Vectors:
        """The logits of events, from their products. A required change can only lower them."""
        return np.asarray(self.gain * (products * self.step - self.cut_off), np.float32)

    def lowered(self, bounds: Vectors, vectors: NDArray[np.int8]) -> Vectors:
        """The logits of events, from their bounds and their own vectors.

        However well it looks the part, an event without the change is at most a guess. And only so
        much of a change counts, since some unrelated footage changes far along any direction.
        """
        if not (places := self.required):
            return bounds
        change = self.step * packing.products(vectors[:, places], self.vector[places])
        ceiling = np.minimum(
            self.gain * (change - _LEAST_CHANGE),
            bounds - self.gain * (change - _MOST_CHANGE),
        )
        # Guesses stay in the order of their bounds, so that a search need not read far past them.
        as_guess = -_GUESS_LOGIT * (1 + 1 / (1 + bounds.clip(0)))
        return np.asarray(np.minimum(bounds, np.maximum(ceiling, as_guess)), np.float32)


def _look_step(reference: Reference) -> float:
    return float(_RANGE_DEVIATIONS * (reference.spread / len(reference.centre)) ** 0.5 / 127)
