"""Divides a video into events, so that every frame is in one and a brief sight is not diluted."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.media.types import window_count
from vindex.models.change import REACH_FRAMES
from vindex.models.grounder import WINDOW_FRAMES
from vindex.models.grounder.runtime import Flags, Grounder
from vindex.models.reference import Reference
from vindex.vectors import packing
from vindex.vectors.floats import Vectors, unit
from vindex.vectors.frames import Frames
from vindex.vectors.packing import Packed

_BATCH_WINDOWS = 32
_STRIDE = WINDOW_FRAMES // 2


@dataclass(frozen=True)
class Parameters:
    """Distances are between embeddings, where 1 lies between unrelated frames."""

    # Neighbouring pieces are one event if they are this alike, up to so many frames. In a
    # longer event, a change would be averaged away.
    alike: float = 0.1
    longest_alike: int = 4
    # If they are the same picture they are one event for longer, even across a cut or a jump.
    same: float = 0.03
    longest: int = 600
    # A step from one frame to the next is a jump if it is so many times the window's mean step.
    jump_ratio: float = 4
    jump_range: tuple[float, float] = (0.04, 0.45)
    # Imported features come with no cuts. A step is taken for one if it is so many times those
    # beside it.
    cut_ratio: float = 3
    cut_range: tuple[float, float] = (0.25, 0.7)


PARAMETERS = Parameters()


@dataclass(frozen=True)
class Segmentation:
    slots: NDArray[np.float16]  # (window, slot, width)
    bounds: NDArray[np.int64]  # Event i runs from frame bounds[i] to bounds[i + 1].


def likely_cuts(steps: Vectors) -> Flags:
    """Whether each frame ends at a cut, by the distance to the next: for bare features."""
    around = np.pad(steps, 1)
    calmer = np.minimum(around[:-2], around[2:])
    is_cut = steps > np.clip(
        PARAMETERS.cut_ratio * (calmer + around[:-2] + around[2:]) / 3, *PARAMETERS.cut_range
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
    bounds = _with_ends_apart(np.array(joiner.bounds), frames, reference.spread)
    return Segmentation(np.concatenate(slots), bounds)


def _with_ends_apart(bounds: NDArray[np.int64], frames: Frames, spread: float) -> NDArray[np.int64]:
    """Where a take jumps from one long event to another, their ends become events of their own.

    If a cat comes into an empty room and stays, its arrival is at the start of a long event, whose
    mean change is nil. The first two frames of that event hold both the cat and the change.
    """
    inner, lengths = bounds[1:-1], np.diff(bounds)
    steps = steps_between(frames.features, spread)
    is_jump = ~frames.cuts[inner - 1] & (steps[inner - 1] > PARAMETERS.jump_range[0])
    is_long, end = lengths > 2 * REACH_FRAMES, REACH_FRAMES // 2
    ends = inner[is_jump & is_long[:-1]] - end, inner[is_jump & is_long[1:]] + end
    return np.union1d(bounds, np.concatenate(ends))


def _boundaries(distances: Vectors, mask: Flags, spans: Vectors) -> tuple[Flags, Flags]:
    """(window, frame): where the slots put a boundary, and where the picture jumps."""
    steps = np.pad(np.diagonal(distances, 1, 1, 2), ((0, 0), (1, 0))) * mask
    rows = np.arange(len(steps))[:, None]
    usual = steps.sum(axis=1, keepdims=True) / mask.sum(axis=1, keepdims=True)
    sudden = steps > np.clip(PARAMETERS.jump_ratio * usual, *PARAMETERS.jump_range)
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
        if last is not None and (joined := stop - self.bounds[-2]) <= PARAMETERS.longest:
            cosine = float(last @ total) / float(last @ last * (total @ total)) ** 0.5
            may_differ = not is_sudden and joined <= PARAMETERS.longest_alike
            most = PARAMETERS.alike if may_differ else PARAMETERS.same
            if (1 - cosine) / self._spread < most:
                self._total, self.bounds[-1] = last + total, stop
                return
        self._total = total
        self.bounds.append(stop)
