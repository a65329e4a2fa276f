"""Chooses which frames of a shot are embedded. Each chosen frame stands for a run of neighbours.

The image tower is the dearest step of a build, so pictures are spent where the video changes, and
near both ends of a shot, whose difference says what happened in it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.records import Detail

Views = NDArray[np.uint8]  # (view, height, width, rgb)
Floats = NDArray[np.float32]

MOST = 32  # frames that are weighed together


@dataclass(frozen=True)
class Parameters:
    """A distance is the difference between two frames' colours, over their contrast."""

    grid: int = 28  # Frames are compared as so many blocks each way, in which noise averages out.
    longest_run: int = 4  # frames, so that an action's times are good to a second or two
    # One more picture is embedded if it shortens the frames' distances to their pictures by more
    # than the usual step from frame to frame, kept within this range. So a passer-by earns one in
    # a still scene, and a handheld camera does not get one for every shake.
    price_range: tuple[float, float] = (0.2, 1.4)
    end_weight: float = 3  # A shot's first and last frames count this many times over.
    least_contrast: float = 8  # levels of 255, added so that noise in a flat picture is no change
    # A picture reuses the last one's vector unless more than so many blocks differ by more than so
    # many levels. That passes over sensor noise, and a security camera's clock.
    noisy_blocks: int = 3
    noise_levels: float = 7


PARAMETERS = Parameters()


class Chooser:
    """Is given a segment's frames in order, a shot or a part of one at a time."""

    def __init__(self, detail: Detail) -> None:
        self._detail = detail
        self._embedded: Floats | None = None  # the grid of the last picture that was embedded
        self._begins_shot = True

    def choose(
        self, frames: Sequence[Views], ends_shot: bool = False
    ) -> Iterator[tuple[slice, int, bool]]:
        """Runs, each with its most typical frame, and whether that looks unlike the last one."""
        grids = np.stack([_grid(views) for views in frames])
        weights = np.ones(len(frames), np.float32)
        weights[[0] * self._begins_shot + [-1] * ends_shot] = PARAMETERS.end_weight
        self._begins_shot = ends_shot
        runs = (
            [(slice(at, at + 1), at) for at in range(len(frames))]
            if self._detail == "full"
            else best_runs(_distances(grids), weights)
        )
        for run, chosen in runs:
            is_same = self._embedded is not None and _look_alike(grids[chosen], self._embedded)
            self._embedded = self._embedded if is_same else grids[chosen]
            yield run, chosen, not is_same


def best_runs(distances: Floats, weights: Floats) -> list[tuple[slice, int]]:
    """The cheapest division into runs, and the frame that stands for each.

    A run costs the price of a picture, plus each frame's weighted distance to the chosen one.
    """
    count = len(distances)
    usual_step = np.median(np.diagonal(distances, 1)) if count > 1 else 0
    price = np.clip(usual_step, *PARAMETERS.price_range)
    # For each frame as the chosen one: its distances to all frames before some point, summed.
    sums = np.pad((distances * weights).cumsum(axis=1), ((0, 0), (1, 0)))
    costs, choices = np.zeros(count + 1), [(0, 0)]
    for stop in range(1, count + 1):
        near = slice(max(0, stop - PARAMETERS.longest_run), stop)
        totals = costs[near] + price + sums[near, stop, None] - sums[near, near]  # (chosen, first)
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


def _grid(views: Views) -> Floats:
    """(block, rgb): the mean colour of each block."""
    picture, blocks = np.concatenate(views), PARAMETERS.grid  # one view above another
    rows, columns = (max(1, side // blocks) for side in picture.shape[:2])
    strips = picture[: rows * blocks, : columns * blocks].reshape(blocks, rows, -1)
    sums = strips.sum(axis=1, dtype=np.int32).reshape(blocks * blocks, columns, 3).sum(axis=1)
    return np.asarray(sums / (rows * columns), np.float32)


def _distances(grids: Floats) -> Floats:
    # The fourth power lets a small subject, such as a distant car, outweigh faint changes all over.
    flat = grids.reshape(len(grids), -1)
    powers = np.stack([np.square(np.square(flat - grid)).mean(axis=1) for grid in flat])
    contrast = np.abs(grids - grids.mean(axis=1, keepdims=True)).mean()
    return np.asarray(powers**0.25 / (contrast + PARAMETERS.least_contrast), np.float32)


def _look_alike(grid: Floats, other: Floats) -> bool:
    differing = np.abs(grid - other).max(axis=-1) > PARAMETERS.noise_levels
    return bool(differing.sum() <= PARAMETERS.noisy_blocks)
