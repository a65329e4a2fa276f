"""Divides a video into events, so that every frame is in one and a brief sight is not diluted."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.media.types import window_count
from vindex.models.grounder import WINDOW_FRAMES
from vindex.models.grounder.runtime import Flags, Grounder
from vindex.models.reference import Reference
from vindex.vectors import packing
from vindex.vectors.floats import Vectors, unit
from vindex.vectors.frames import Frames
from vindex.vectors.packing import Packed

_BATCH_WINDOWS = 32
_STRIDE = WINDOW_FRAMES // 2
# Distances, where 1 lies between unrelated frames.
_SAME, _ALIKE, _CUT = 0.03, 0.2, 0.45
_SUDDEN, _SUDDEN_RATIO = 0.04, 4  # In quiet footage, a small step is a boundary too.
_LEAST_CUT, _CUT_RATIO, _SURE_CUT = 0.25, 3, 0.7
_LONGEST_ALIKE_FRAMES, _LONGEST_FRAMES = 12, 600  # A longer event is of one unchanging picture.


@dataclass(frozen=True)
class Segmentation:
    slots: NDArray[np.float16]  # (window, slot, width)
    bounds: NDArray[np.int64]  # Event i runs from frame bounds[i] to bounds[i + 1].


def likely_cuts(steps: Vectors) -> Flags:
    """Whether each frame ends at a cut, by the distance to the next: for bare features."""
    around = np.pad(steps, 1)
    calmer = np.minimum(around[:-2], around[2:])
    is_cut = steps > np.clip(
        _CUT_RATIO * (calmer + around[:-2] + around[2:]) / 3, _LEAST_CUT, _SURE_CUT
    )
    return np.append(is_cut, False)


def steps_between(features: Packed, spread: float) -> Vectors:
    """The distance from each frame to the next."""
    parts = [np.empty(0, np.float32)]
    for first in range(0, len(features) - 1, 1024):
        frames = unit(packing.unpack(features[first : first + 1025]))
        parts.append((1 - np.vecdot(frames[:-1], frames[1:])) / spread)
    return np.concatenate(parts)


def segment(
    frames: Frames, grounder: Grounder, reference: Reference, check_cancelled: Callable[[], None]
) -> Segmentation:
    """A few windows at a time, so that a long video is never unpacked whole."""
    windows = window_count(len(frames), _STRIDE)
    joiner, slots = _Joiner(reference.spread), []
    for first_window in range(0, windows, _BATCH_WINDOWS):
        check_cancelled()
        count, first = min(_BATCH_WINDOWS, windows - first_window), first_window * _STRIDE
        batch = frames[first : first + (count + 1) * _STRIDE]
        vectors = unit(packing.unpack(batch.features))
        index = np.arange(count)[:, None] * _STRIDE + np.arange(WINDOW_FRAMES)
        mask, index = index < len(batch), index.clip(max=len(batch) - 1)
        distances = reference.distances(vectors[index])
        found, spans = grounder.find_slots(distances, batch.cuts[index] & mask, mask)
        slots.append(found.astype(np.float16))

        # Each window speaks for its middle half, where it sees both sides.
        is_last = first_window + count == windows
        own = np.arange(
            _STRIDE // 2 if first_window else 0,
            len(batch) if is_last else count * _STRIDE + _STRIDE // 2,
        )
        window = ((own - _STRIDE // 2) // _STRIDE).clip(0, count - 1)
        proposed, sudden = (
            marks[window, own - window * _STRIDE] for marks in _boundaries(distances, mask, spans)
        )
        sudden |= np.append(False, batch.cuts)[own]
        starts = np.union1d([0], np.flatnonzero(proposed | sudden))
        pieces = itertools.pairwise([*starts.tolist(), len(own)])
        for total, (start, stop) in zip(np.add.reduceat(vectors[own], starts), pieces, strict=True):
            joiner.add(total, stop - start, sudden[start])
    return Segmentation(np.concatenate(slots), np.array(joiner.bounds))


def _boundaries(distances: Vectors, mask: Flags, spans: Vectors) -> tuple[Flags, Flags]:
    """(window, frame): where the slots put a boundary, and where the picture jumps."""
    steps = np.pad(np.diagonal(distances, 1, 1, 2), ((0, 0), (1, 0))) * mask
    rows = np.arange(len(steps))[:, None]
    usual = steps.sum(axis=1, keepdims=True) / mask.sum(axis=1, keepdims=True)
    sudden = steps > np.clip(_SUDDEN_RATIO * usual, _SUDDEN, _CUT)
    # A slot's edge moves to the largest step beside it.
    edges = np.rint(spans).astype(int).reshape(len(steps), -1, 1)
    near = (edges + np.array([0, -1, 1])).clip(0, WINDOW_FRAMES - 1)
    best = steps[rows[..., None], near].argmax(axis=-1)
    proposed = np.zeros_like(mask)
    proposed[rows, np.take_along_axis(near, best[..., None], axis=-1)[..., 0]] = True
    return proposed, sudden


class _Joiner:
    """Joins consecutive pieces that show the same thing. A still hour becomes a few events."""

    def __init__(self, spread: float) -> None:
        self._spread = spread
        self._total: Vectors | None = None  # of the last event's frames
        self.bounds = [0]

    def add(self, total: Vectors, length: int, is_sudden: bool) -> None:
        stop, last = self.bounds[-1] + length, self._total
        if last is not None and (joined := stop - self.bounds[-2]) <= _LONGEST_FRAMES:
            cosine = float(last @ total) / float(last @ last * (total @ total)) ** 0.5
            most = _SAME if is_sudden or joined > _LONGEST_ALIKE_FRAMES else _ALIKE
            if (1 - cosine) / self._spread < most:
                self._total, self.bounds[-1] = last + total, stop
                return
        self._total = total
        self.bounds.append(stop)
