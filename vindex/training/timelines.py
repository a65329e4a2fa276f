"""Captioned clips, and the stretches of video that are simulated from them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vindex.training.windows import Span
from vindex.vectors.floats import Vectors


@dataclass(frozen=True)
class Timeline:
    frames: Vectors
    cuts: NDArray[np.bool_]  # whether each frame ends at a cut
    appearances: list[tuple[int, int, int]]  # clip, first frame, stop

    def shots(self) -> list[Span]:
        inner = np.flatnonzero(self.cuts[:-1]) + 1
        return list(itertools.pairwise([0, *inner.tolist(), len(self.cuts)]))

    def between(self, first: int, stop: int) -> "Timeline":
        kept = [
            (clip, max(a, first) - first, min(b, stop) - first)
            for clip, a, b in self.appearances
            if a < stop and b > first
        ]
        return Timeline(self.frames[first:stop], self.cuts[first:stop], kept)

    def held(self, length: int) -> "Timeline":
        """Its first frame, as a still."""
        [(clip, _, _)] = self.appearances
        frames = np.repeat(self.frames[:1], length, axis=0)
        return Timeline(frames, np.zeros(length, bool), [(clip, 0, length)])

    def borrowing(self, random: np.random.Generator) -> "Timeline":
        """As if the indexer had embedded only where the picture changed."""
        steps = (np.diff(self.frames, axis=0, prepend=self.frames[:1]) ** 2).sum(axis=1) + 1e-6
        changed = (steps * random.lognormal(0, 0.4, len(steps))).cumsum()
        runs = changed // (np.median(steps) * random.uniform(1, 4))
        first, stop = (np.searchsorted(runs, runs, side) for side in ("left", "right"))
        return replace(self, frames=self.frames[(first + stop) // 2])

    @classmethod
    def joined(cls, parts: Sequence["Timeline"]) -> "Timeline":
        """At cuts."""
        starts = np.cumsum([0, *(len(part.cuts) for part in parts)]).tolist()
        cuts = np.concatenate([part.cuts for part in parts])
        cuts[np.array(starts[1:]) - 1] = True
        shown = [
            (clip, at + first, at + stop)
            for at, part in zip(starts, parts, strict=False)
            for clip, first, stop in part.appearances
        ]
        return cls(np.concatenate([part.frames for part in parts]), cuts, shown)


@dataclass(frozen=True)
class Clip:
    number: int
    frames: Vectors  # of unit length
    cuts: NDArray[np.bool_]

    def played(self, length: int, random: np.random.Generator) -> Timeline:
        """`length` frames from a random start, played to and fro if the clip is shorter."""
        start = random.integers(max(1, len(self.frames) - length + 1))
        turn = max(1, 2 * len(self.frames) - 2)
        phase = (start + np.arange(length + 1)) % turn
        order = np.minimum(phase, turn - phase)
        cuts = self.cuts[np.minimum(order[:-1], order[1:])]
        return Timeline(self.frames[order[:-1]], cuts, [(self.number, 0, length)])

    def shot(self, length: int, random: np.random.Generator) -> Timeline:
        """Up to `length` frames of one of its shots. A longer shot is the likelier."""
        whole, at = self.played(len(self.frames), random), random.integers(len(self.frames))
        first, stop = next(shot for shot in whole.shots() if at < shot[1])
        first += int(random.integers(max(1, stop - first - length + 1)))
        return whole.between(first, min(stop, first + length))
