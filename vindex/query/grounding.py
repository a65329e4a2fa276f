"""Runs the decoder on windows, from their stored slots, and keeps the spans that it proposes."""

import itertools
from collections.abc import Iterable
from concurrent.futures import Executor, Future
from dataclasses import dataclass

import numpy as np

from vindex.media.video import STRIDE, WINDOW, window_count
from vindex.models.grounder.runtime import Grounder, Proposals
from vindex.models.vectors import Vectors
from vindex.store import Snapshot, contents
from vindex.system.cores import usable_cores

Key = tuple[int, int]  # content, window
_LEAST_BATCH, _BATCH = 2, 12


@dataclass(frozen=True, eq=False)
class Candidate:
    content: int
    first: int
    stop: int
    start: float
    end: float
    logit: float
    look: Vectors
    belief: float
    continues: tuple[int, ...]  # the neighbouring windows that it runs into


class Grounding:
    """One query's candidates so far."""

    def __init__(
        self, snapshot: Snapshot, grounder: Grounder, probes: Vectors, threads: Executor
    ) -> None:
        self._threads = threads
        self._snapshot, self._grounder, self._probes = snapshot, grounder, probes
        self.frames: dict[int, int] = {}  # the length of each content that has been met
        self.grounded: set[Key] = set()
        self._candidates: list[Candidate] = []

    def windows_over(self, content: int, first: int, stop: int) -> list[Key]:
        last = min(window_count(self.frames[content]) - 1, (stop - 1) // STRIDE)
        return [(content, window) for window in range(max(0, first // STRIDE - 1), last + 1)]

    def rivals(self, seed: Candidate) -> list[Key]:
        """The windows that see all of a candidate, and those that it runs into."""
        over = self.windows_over(seed.content, seed.first, seed.stop)
        return [
            (content, window)
            for content, window in over
            if window in seed.continues
            or window * STRIDE <= seed.first < seed.stop <= window * STRIDE + WINDOW
        ]

    def window_around(self, content: int, frame: int) -> Key:
        last = window_count(self.frames[content]) - 1
        return content, min(last, max(0, (frame - STRIDE // 2) // STRIDE))

    def candidates(self) -> list[Candidate]:
        """Best first. A short span that an edge cut off yields to the window that sees more."""
        return [
            candidate
            for candidate in self._candidates
            if candidate.stop - candidate.first > STRIDE
            or not any(
                (candidate.content, window) in self.grounded for window in candidate.continues
            )
        ]

    def ground(self, keys: Iterable[Key]) -> None:
        fresh = sorted(set(keys) - self.grounded)
        size = min(_BATCH, max(_LEAST_BATCH, -(-len(fresh) // usable_cores())))
        for at in range(0, len(fresh), size * usable_cores()):  # a bounded number in memory
            share = fresh[at : at + size * usable_cores()]
            batches = [share[first : first + size] for first in range(0, len(share), size)]
            started = [self._start(batch) for batch in batches]
            for batch, (windows, future) in zip(batches, started, strict=True):
                self._keep(batch, windows, future.result())
        self.grounded.update(fresh)
        self._candidates.sort(key=lambda one: (-round(one.logit, 4), one.content, one.first))

    def _start(self, keys: list[Key]) -> tuple[contents.Windows, "Future[Proposals]"]:
        windows = contents.read_windows(self._snapshot, keys, self._probes.shape[1])
        mask = np.arange(WINDOW) < windows.lengths[:, None]
        return windows, self._threads.submit(
            self._grounder.ground, windows.features, mask, windows.slots, self._probes
        )

    def _keep(self, keys: list[Key], windows: contents.Windows, found: Proposals) -> None:
        times = (
            windows.edges[found.window, frames].tolist() for frames in (found.first, found.stop)
        )
        columns = (
            found.window.tolist(),
            found.first.tolist(),
            found.stop.tolist(),
            *times,
            found.logits.tolist(),
            found.looks,
            found.beliefs.tolist(),
        )
        for row, first, stop, start, end, logit, look, belief in zip(*columns, strict=True):
            content, window = keys[row]
            base = window * STRIDE
            runs_on = (
                first == 0 and window > 0,
                stop == WINDOW and base + stop < self.frames[content],
            )
            continues = tuple(itertools.compress((window - 1, window + 1), runs_on))
            self._candidates.append(
                Candidate(
                    content, base + first, base + stop, start, end, logit, look, belief, continues
                )
            )
