"""Chooses the few frames of a shot that are embedded. Each stands for a run of its neighbours."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from vindex.records import Detail

Views = NDArray[np.uint8]  # (view, height, width, rgb)

MOST = 32  # frames that are weighed together
_LONGEST_RUN = 8
# What one more picture must save in squared distances: this many times that of the usual step, so
# that a brief sight in calm footage is embedded, but within bounds.
_STEPS_WORTH_A_PICTURE, _LEAST_WORTH, _MOST_WORTH = 3.0, 0.025, 0.3
_GRID = 28
_FLAT_CONTRAST = 8.0  # levels
_NOISE_LEVELS = 7
_NOISY_BLOCKS = 3  # enough for a security camera's clock


class Chooser:
    def __init__(self, detail: Detail) -> None:
        self._detail = detail
        self._embedded: NDArray[np.float32] | None = None

    def choose(
        self, frames: Sequence[Views], ends_shot: bool = False
    ) -> Iterator[tuple[slice, int, bool]]:
        """Runs, each with its most typical frame, and whether that looks unlike the last one."""
        grids = np.stack([_grid(views) for views in frames])
        runs = (
            [(slice(at, at + 1), at) for at in range(len(frames))]
            if self._detail == "full"
            else best_runs(_distances(grids))
        )
        for run, chosen in runs:
            is_same = self._embedded is not None and _look_alike(grids[chosen], self._embedded)
            self._embedded = self._embedded if is_same else grids[chosen]
            yield run, chosen, not is_same


def best_runs(squares: NDArray[np.float32]) -> list[tuple[slice, int]]:
    """The cheapest division into runs, and each one's most typical frame, by squared distances."""
    count = len(squares)
    usual = np.median(np.diagonal(squares, 1)) if count > 1 else 0
    worth = np.clip(_STEPS_WORTH_A_PICTURE * usual, _LEAST_WORTH, _MOST_WORTH)
    # For each frame as the chosen one: its distances to all frames before some point, summed.
    sums = np.pad(squares.cumsum(axis=1), ((0, 0), (1, 0)))
    costs, choices = np.zeros(count + 1), [(0, 0)]
    for stop in range(1, count + 1):
        near = slice(max(0, stop - _LONGEST_RUN), stop)
        totals = costs[near] + worth + sums[near, stop, None] - sums[near, near]  # (chosen, first)
        totals[~np.tri(len(totals), dtype=bool)] = np.inf
        chosen, first = divmod(int(totals.argmin()), len(totals))
        costs[stop] = totals[chosen, first]
        choices.append((near.start + first, near.start + chosen))
    runs = []
    while count:
        first, chosen = choices[count]
        runs.append((slice(first, count), chosen))
        count = first
    return runs[::-1]


def _grid(views: Views) -> NDArray[np.float32]:
    """(block, rgb): mean colours, in which sensor noise averages out."""
    picture = np.concatenate(views)  # one view above another
    rows, columns = (max(1, side // _GRID) for side in picture.shape[:2])
    strips = picture[: rows * _GRID, : columns * _GRID].reshape(_GRID, rows, -1)
    sums = strips.sum(axis=1, dtype=np.int32).reshape(_GRID * _GRID, columns, 3).sum(axis=1)
    return np.asarray(sums / (rows * columns), np.float32)


def _distances(grids: NDArray[np.float32]) -> NDArray[np.float32]:
    """Squared. Layout and colours together foretell a backbone's distance better than either."""
    flat = (grids - grids.mean(axis=0)).reshape(len(grids), -1)
    products = flat @ flat.T / flat.shape[1]
    lengths = np.diagonal(products)
    moved = np.sqrt((lengths + lengths[:, None] - 2 * products).clip(0))
    contrast = np.abs(grids - grids.mean(axis=1, keepdims=True)).mean() + _FLAT_CONTRAST
    bins = (grids // 32).astype(np.intp) @ np.array([64, 8, 1])
    roots = np.sqrt([np.bincount(one, minlength=512) / len(one) for one in bins])
    return np.asarray(moved / contrast * np.sqrt((1 - roots @ roots.T).clip(0)), np.float32)


def _look_alike(one: NDArray[np.float32], other: NDArray[np.float32]) -> bool:
    return bool((np.abs(one - other).max(axis=-1) > _NOISE_LEVELS).sum() <= _NOISY_BLOCKS)
