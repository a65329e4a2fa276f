"""Divides a video into events, so that every second is in one and a brief sight is not diluted."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.media.video import STRIDE, WINDOW, window_count
from vindex.models.grounder.runtime import Grounder
from vindex.models.vectors import Vectors, unit

_BATCH_WINDOWS = 32
# Distances, where 1 lies between unrelated frames.
_SAME, _ALIKE, _CUT = 0.03, 0.25, 0.45
_SUDDEN, _SUDDEN_RATIO = 0.08, 4  # In quiet footage, a small step is a boundary too.
_LONGEST_ALIKE, _LONGEST = 12, 600  # frames


@dataclass(frozen=True)
class Batch:
    """What the next few windows add."""

    slots: Vectors
    stops: list[int]  # the frame after each event that ended in them
    vectors: Vectors


def segment(
    read: Callable[[int, int], Vectors], length: int, grounder: Grounder
) -> Iterator[Batch]:
    """`read(first, stop)` gives frames. Memory does not depend on the video's length."""
    windows = window_count(length)
    joiner = _Joiner(float(grounder.reference.spread))
    for first_window in range(0, windows, _BATCH_WINDOWS):
        count = min(_BATCH_WINDOWS, windows - first_window)
        first = first_window * STRIDE
        frames = read(first, first + (count + 1) * STRIDE)
        index = np.arange(count)[:, None] * STRIDE + np.arange(WINDOW)
        mask = index < len(frames)
        distances = grounder.reference.distances(frames[index.clip(max=len(frames) - 1)])
        slots, spans = grounder.find_slots(distances, mask)

        # Each window speaks for its middle half, where it sees both sides.
        is_last = first_window + count == windows
        own = slice(
            STRIDE // 2 if first_window else 0,
            len(frames) if is_last else count * STRIDE + STRIDE // 2,
        )
        frame = np.arange(own.start, own.stop)
        window = ((frame - STRIDE // 2) // STRIDE).clip(0, count - 1)
        proposed, sudden = (
            marks[window, frame - window * STRIDE] for marks in _boundaries(distances, mask, spans)
        )
        starts = np.union1d([0], np.flatnonzero(proposed | sudden))
        sums = np.add.reduceat(frames[own], starts)
        for total, (start, stop) in zip(
            sums, itertools.pairwise([*starts.tolist(), len(frame)]), strict=True
        ):
            joiner.add(total, stop - start, sudden[start])
        stops, totals = joiner.take(everything=is_last)
        yield Batch(
            slots,
            stops,
            grounder.event_vectors(unit(np.array(totals).reshape(-1, frames.shape[1]))),
        )


def _boundaries(
    distances: Vectors, mask: NDArray[np.bool_], spans: Vectors
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """(window, frame): where the slots put a boundary, and where the picture jumps."""
    steps = np.pad(np.diagonal(distances, 1, 1, 2), ((0, 0), (1, 0))) * mask
    rows = np.arange(len(steps))[:, None]
    middles = mask.sum(axis=1, keepdims=True) // 2
    usual = np.sort(np.where(mask, steps, np.inf), axis=1)[rows, middles]
    sudden = steps > np.clip(_SUDDEN_RATIO * usual, _SUDDEN, _CUT)
    # A slot's edge moves to the largest step beside it.
    edges = np.rint(spans).astype(int).reshape(len(steps), -1, 1)
    near = (edges + np.array([0, -1, 1])).clip(0, WINDOW - 1)
    best = steps[rows[..., None], near].argmax(axis=-1)
    proposed = np.zeros_like(mask)
    proposed[rows, np.take_along_axis(near, best[..., None], axis=-1)[..., 0]] = True
    return proposed, sudden


class _Joiner:
    """Joins consecutive pieces that show the same thing. A still hour becomes a few events."""

    def __init__(self, spread: float) -> None:
        self._spread = spread
        self._totals: list[Vectors] = []
        self._stops: list[int] = []
        self._length = 0  # of the last event, which is still open

    def add(self, total: Vectors, length: int, is_sudden: bool) -> None:
        stop = (self._stops[-1] if self._stops else 0) + length
        if self._totals and self._length + length <= _LONGEST:
            last = self._totals[-1]
            cosine = float(last @ total) / float(last @ last * (total @ total)) ** 0.5
            most = _SAME if is_sudden or self._length + length > _LONGEST_ALIKE else _ALIKE
            if (1 - cosine) / self._spread < most:
                self._totals[-1], self._stops[-1] = last + total, stop
                self._length += length
                return
        self._totals.append(total)
        self._stops.append(stop)
        self._length = length

    def take(self, everything: bool) -> tuple[list[int], list[Vectors]]:
        closed = len(self._stops) - (not everything)
        taken = self._stops[:closed], self._totals[:closed]
        del self._stops[:closed], self._totals[:closed]
        return taken
