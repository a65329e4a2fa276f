"""Turns overlapping candidates into separate hits, each as long as the thing lasts."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from vindex.models.grounder import MOST_OVERLAP
from vindex.models.grounder.runtime import Grounder
from vindex.models.vectors import Vectors
from vindex.query.grounding import Candidate
from vindex.store import Snapshot, contents, events, packing
from vindex.store.events import Events

# A scene is sustained where its events stay within _MARGIN of a hit's for _SUSTAINED frames. A dip
# ends it once it has cost _WORST_DIP. Both are in deviations of evidence; a dip's, times seconds.
_SUSTAINED, _MARGIN, _WORST_DIP = 45, 0.8, 10.0
_WORST_BRIEF_DIP = 4.0  # In a shorter stretch, less of a break makes two moments.
# In logits. Whatever is nearly as good as such a hit shows the thing too, however brief.
_CERTAIN = 4.0
_FIRST_REACH = 96
# An adjoining span within this distance is more of the same, unless the decoder is sure of it.
_SAME_SHOT, _SURE = 0.25, 0.4
_SAME_PICTURE = 0.05
_BESIDE = 3  # frames; the nearest may show something half in the picture


@dataclass(frozen=True)
class Hit:
    content: int
    first: int
    stop: int
    start: float
    end: float
    seed: Candidate


class Ranking:
    def __init__(self, snapshot: Snapshot, grounder: Grounder, event_probe: Vectors) -> None:
        self._snapshot, self._grounder, self._probe = snapshot, grounder, event_probe
        self._scenes: dict[Candidate, tuple[int, int]] = {}

    def hits(
        self,
        candidates: list[Candidate],
        frames: dict[int, int],
        wanted: Callable[[int, int, int], bool],
    ) -> Iterator[Hit]:
        taken: dict[int, list[tuple[int, int, Vectors]]] = defaultdict(list)
        for seed in candidates:
            claims = taken[seed.content]
            if any(_clashes(seed, first, stop) for first, stop, _ in claims):
                continue
            if any(self._continues(seed, *claim) for claim in claims):
                claims.append((seed.first, seed.stop, seed.look))
                continue
            if seed not in self._scenes:
                self._scenes[seed] = self._scene(seed, frames[seed.content])
            # Neither a scene nor a sliver of overlap may reach into a better hit.
            first, stop = self._scenes[seed]
            first = max([first, *(end for start, end, _ in claims if start <= seed.first)])
            stop = min([stop, *(start for start, _, _ in claims if start > seed.first)])
            if stop <= first:
                continue
            claims.append((first, stop, seed.look))
            if wanted(seed.content, first, stop):
                edge = functools.partial(contents.read_edge, self._snapshot, seed.content)
                start = seed.start if first == seed.first else edge(first)
                end = seed.end if stop == seed.stop else edge(stop)
                yield Hit(seed.content, first, stop, start, end, seed)

    def _continues(self, seed: Candidate, first: int, stop: int, look: Vectors) -> bool:
        adjoins = seed.first <= stop and first <= seed.stop and seed.belief < _SURE
        return adjoins and bool(1 - seed.look @ look < _SAME_SHOT * self._grounder.reference.spread)

    def _scene(self, seed: Candidate, length: int) -> tuple[int, int]:
        """The decoder sees one window. Stored events say how far the same evidence goes on."""
        reach, may_be_brief = _FIRST_REACH, seed.logit >= _CERTAIN or seed.continues
        while length >= _SUSTAINED or may_be_brief:
            around = seed.first - reach, seed.stop + reach
            stored = events.read_around(self._snapshot, seed.content, *around, len(self._probe))
            firsts, stops = events.frames_of(stored.ids)
            evidence = packing.products(stored.vectors, self._probe) / self._grounder.gain
            evidence = np.repeat(evidence, stops - firsts)
            first, stop = seed.first - int(firsts[0]), seed.stop - int(firsts[0])
            surplus = evidence - evidence[first:stop].mean() + _MARGIN
            sides = surplus[:first][::-1], surplus[stop:]
            (back, open_back), (on, open_on) = (_run(side, _WORST_DIP) for side in sides)
            goes_on = (open_back and firsts[0] > 0) or (open_on and stops[-1] < length)
            is_brief = not goes_on and back + stop - first + on < _SUSTAINED
            if (is_brief and not may_be_brief) or self._came_and_went(seed, stored):
                break
            if goes_on:
                reach *= 8
                continue
            if is_brief:
                (back, _), (on, _) = (_run(side, _WORST_BRIEF_DIP) for side in sides)
            return seed.first - back, seed.stop + on
        return seed.first, seed.stop

    def _came_and_went(self, seed: Candidate, stored: Events) -> bool:
        """The decoder is sure of it, and it is no shot between others: its setting goes on.

        That setting may fit the sentence nearly as well as what happened in it.
        """
        if seed.continues or seed.belief < _SURE:
            return False
        reference, (firsts, stops) = self._grounder.reference, events.frames_of(stored.ids)
        before, after = (
            self._grounder.event_looks(packing.unpack(stored.vectors[near]))
            for near in (
                (firsts < seed.first) & (stops > seed.first - _BESIDE),
                (stops > seed.stop) & (firsts < seed.stop + _BESIDE),
            )
        )
        own = np.vecdot(np.concatenate([before, after]), seed.look)
        across = np.vecdot(before[:, None], after)
        return bool(
            (1 - own < _SAME_SHOT * reference.spread).any()
            or (1 - across < _SAME_PICTURE * reference.spread).any()
        )


def _clashes(seed: Candidate, first: int, stop: int) -> bool:
    return min(seed.stop, stop) - max(seed.first, first) > MOST_OVERLAP * min(
        seed.stop - seed.first, stop - first
    )


def _run(surplus: Vectors, worst_dip: float) -> tuple[int, bool]:
    """How many frames are worth taking on, and whether more might be if there were more."""
    gained = np.concatenate([[0], np.cumsum(surplus, dtype=np.float64)])
    broken = np.flatnonzero(np.maximum.accumulate(gained) - gained > worst_dip)
    return int(gained[: broken[0] if len(broken) else None].argmax()), not len(broken)
