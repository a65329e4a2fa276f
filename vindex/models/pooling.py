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

_BATCH_FRAMES = 128
_BIAS_STEP, _PLACES = 0.1, 7  # Each bias is stored in steps of this evidence, over so many bytes.
_RANGE_DEVIATIONS = 14  # what a byte spans, since backbones have a few dimensions that vary widely


@dataclass(frozen=True)
class Parameters:
    """Distances are between embeddings, where 1 lies between unrelated frames."""

    # One frame's embedding is noisy, so this share of an event's look comes from the frames around
    # it that resemble it. Their weight falls by a factor of e in so many frames.
    context_share: float = 0.5
    context_frames: int = 8
    # A neighbour resembles an event up to this many times its own distance from the frames around
    # it. So static footage lends its look to nothing unlike it, and cannot drown a brief sight.
    likeness_ratio: float = 3
    likeness_range: tuple[float, float] = (0.02, 0.33)
    # A match for a single word is less often a fluke if it lasts. It loses this much evidence for
    # each factor of e by which it is briefer than so many frames. A sentence may name a brief
    # action, and loses nothing.
    brevity_penalty: float = 0.35
    lasting_frames: int = 12
    # The least change evidence at which a required change is seen, and the most that counts.
    change_range: tuple[float, float] = (1.3, 3.0)
    # Frames from before and after a change dilute its look, so its cut-off is this much lower.
    change_relief: float = 0.3


PARAMETERS = Parameters()


def pool(
    features: Packed, bounds: NDArray[np.int64], reference: Reference
) -> tuple[Vectors, Vectors]:
    """Each event's centred look, and its biases: for a word, and for a sentence."""
    looks, biases = [], []
    share, reach = PARAMETERS.context_share, 3 * PARAMETERS.context_frames
    lasting = min(PARAMETERS.lasting_frames, len(features))  # Nothing outlasts a brief clip.
    for batch in _batches(bounds):
        first = max(0, batch[0] - reach)
        frames = unit(packing.unpack(features[first : batch[-1] + reach]))
        edges, numbers = batch - first, np.arange(len(frames))
        own = unit(np.add.reduceat(frames[: edges[-1]], edges[:-1]))
        gaps = np.maximum(edges[:-1, None] - numbers, numbers - edges[1:, None] + 1).clip(0)
        near = np.exp(-gaps / PARAMETERS.context_frames, dtype=np.float32) * (gaps <= reach)
        variety = _variety(frames, reference)
        likeness = (PARAMETERS.likeness_ratio * variety).clip(*PARAMETERS.likeness_range)
        weights = near * np.exp((own @ frames.T - 1) / reference.spread / likeness)
        context = unit(weights @ frames + 1e-6 * own)
        looks.append(reference.standardised((1 - share) * own + share * context) - reference.centre)

        support = weights.sum(axis=1)
        brevity = PARAMETERS.brevity_penalty * np.log(lasting / support.clip(1, lasting))
        blankness = reference.blank_penalty * reference.are_blank(own)
        biases.append(-np.stack([blankness + brevity, blankness], axis=1))
    return np.concatenate(looks), np.concatenate(biases, dtype=np.float32)


def _variety(frames: Vectors, reference: Reference) -> Vectors:
    """For each frame, the distance within which two thirds of the frames around it lie."""
    reach = PARAMETERS.context_frames
    near = np.arange(len(frames))[:, None] + np.arange(-reach, reach + 1)
    mirrored = np.abs(near - 2 * (near - len(frames) + 1).clip(0)).clip(max=len(frames) - 1)
    distances = np.take_along_axis(reference.distances(frames), mirrored, axis=1)
    return np.sort(distances, axis=1)[:, 2 * near.shape[1] // 3]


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
        cut_off = query.cut_off - PARAMETERS.change_relief * bool(required)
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
        least, most = (CHANGE_WEIGHT * evidence for evidence in PARAMETERS.change_range)
        ceiling = np.minimum(self.gain * (change - least), bounds - self.gain * (change - most))
        # A guess that looks the part scores 0.38 to 0.44, in the order of its bound. Were it put
        # lower, a search would have to read all the events in between before it could give it.
        as_guess = -(1 + 1 / (1 + bounds.clip(0))) / 4
        return np.asarray(np.minimum(bounds, np.maximum(ceiling, as_guess)), np.float32)


def _look_step(reference: Reference) -> float:
    return float(_RANGE_DEVIATIONS * (reference.spread / len(reference.centre)) ** 0.5 / 127)
