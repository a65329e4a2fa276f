"""Finds dissolves and fades, and ends shots at them.

In the middle of a dissolve, a frame is a mix of two unrelated pictures. In the middle of a pan, it
is a third picture. A fade is a dissolve to or from a blank picture.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vindex.media.shots.signature import FrameSignature
from vindex.media.shots.spans import Span
from vindex.media.shots.tuning import TUNING

_STEP_SECONDS = 0.07  # Frames closer together than this add work and tell nothing more.
_UNMIXED = 0.15  # A frame with less than this share of the other picture belongs to its shot.
_FADED = 0.03  # A frame with less than this share of its picture has faded out.
_SPANS_HELD = 7  # Spans wait until any dissolve around them has been seen to its end.


@dataclass(frozen=True)
class Dissolve:
    time: float  # where one shot gives way to the next
    start: float  # the last frame that is unmixed before it
    end: float  # and the first one after it
    error: float


class DissolveFinder:
    def __init__(self) -> None:
        self.found: list[Dissolve] = []
        self._recent: list[FrameSignature] = []

    def add(self, frame: FrameSignature, follows_cut: bool) -> None:
        """Frames must come in display order."""
        recent = self._recent
        if follows_cut:
            recent.clear()
        elif recent and frame.time < recent[-1].time + _STEP_SECONDS:
            return
        recent.append(frame)
        firsts = {
            bisect_left(recent, frame.time - seconds, key=lambda earlier: earlier.time)
            for seconds in TUNING.dissolve_seconds
        }
        for first in sorted(firsts):
            if dissolve := _as_dissolve(recent[first:]):
                self._keep(dissolve)
        del recent[: min(firsts)]

    def _keep(self, new: Dissolve) -> None:
        """One transition is found many times over, and the best fit places it."""
        if self.found and new.time - self.found[-1].time < TUNING.settling_seconds:
            old = self.found.pop()
            best = new if new.error < old.error else old
            new = replace(best, start=min(old.start, new.start), end=max(old.end, new.end))
        self.found.append(new)


def _as_dissolve(frames: Sequence[FrameSignature]) -> Dissolve | None:
    """The dissolve that leads from the first of these frames to the last, if one does."""
    first, last = frames[0], frames[-1]
    if len(frames) < 3 or first.change(last) < TUNING.unrelated:
        return None
    if first.correlation(last) > TUNING.other_scene:
        return None
    offsets = np.stack([(frame.layout - first.layout).ravel() for frame in frames])
    whole_way = offsets[-1]
    shares = offsets @ whole_way / (whole_way @ whole_way)  # of the last picture, in each frame
    middle = int(np.abs(shares - 0.5).argmin())
    misfit = offsets[middle] - shares[middle] * whole_way
    error = float(np.linalg.norm(misfit) / np.linalg.norm(whole_way))
    if error > TUNING.dissolve_error or not _UNMIXED < shares[middle] < 1 - _UNMIXED:
        return None
    start = frames[np.flatnonzero(shares[:middle] <= _UNMIXED)[-1]].time
    end = frames[middle + np.flatnonzero(shares[middle:] >= 1 - _UNMIXED)[0]].time
    # A shot that fades keeps all of its fade, so a dip to black is one boundary and not two.
    if last.is_blank:
        middle = np.flatnonzero(shares >= 1 - _FADED)[0]
    elif first.is_blank:
        middle = np.flatnonzero(shares <= _FADED)[-1]
    time = frames[middle].time
    return Dissolve(time, start, end, error)


def split_at_dissolves(
    spans: Iterable[Span | None], finder: DissolveFinder
) -> Iterator[Span | None]:
    """`finder` must be given each frame by the time that its span arrives. None is passed on."""
    held = deque[Span]()
    for span in spans:
        if span:
            held.append(span)
        yield _release(held, finder.found) if len(held) > _SPANS_HELD else None
    while held:
        yield _release(held, finder.found)


def _release(held: deque[Span], dissolves: Sequence[Dissolve]) -> Span:
    """Takes the first span off, after ending shots at the dissolves in the next few."""
    for index in range(min(2, len(held) - 1)):
        for dissolve in dissolves[-_SPANS_HELD:]:
            if held[index].picture.time < dissolve.time <= held[index + 1].picture.time:
                _end_shot(held, index, dissolve)
    return held.popleft()


def _end_shot(held: deque[Span], index: int, dissolve: Dissolve) -> None:
    """Moves the edge after `held[index]` onto the dissolve, unless a cut is already there."""
    before, after, margin = held[index], held[index + 1], TUNING.settling_seconds / 2
    earliest = before.start + margin * before.begins_shot
    latest = after.end - margin * after.ends_shot
    if before.ends_at_cut or not earliest < dissolve.time < latest:
        return
    # A mixed picture shows neither shot, so its span borrows the picture of its neighbour.
    if before.picture.time > dissolve.start and index and not before.begins_shot:
        before = replace(before, picture=held[index - 1].picture)
    if after.picture.time < dissolve.end and index + 2 < len(held) and not after.ends_shot:
        after = replace(after, picture=held[index + 2].picture)
    held[index] = replace(before, end=dissolve.time, ends_at_cut=True, ends_shot=True)
    held[index + 1] = replace(after, start=dissolve.time, begins_shot=True)
