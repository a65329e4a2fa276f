"""Simulates changes of state, such as sitting down, for the decoder to learn their spans from.

The training clips have no labelled changes. So a change is added to their frames: a move along the
query's direction, and a larger one along an unrelated direction, since a real change alters much
that the query does not name. The opposite change often follows, and is no answer.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vindex.models.reference import ChangeQuery
from vindex.training.timelines import Timeline
from vindex.training.windows import Span
from vindex.vectors.floats import Vectors, unit


def timed_tightly(
    timeline: Timeline, host: Span, change: ChangeQuery, other: Vectors, random: np.random.Generator
) -> tuple[Timeline, list[Span]]:
    """Changes to and fro within `host`, a part of one shot. A moment is a change's own frames."""
    first, stop = host
    count = min(int(random.choice([1, 1, 1, 2, 2, 3, 4])), max(1, (stop - first) // 5))
    sign = 1 if random.random() < (0.85 if count == 1 else 0.5) else -1
    state, moments = np.zeros(len(timeline.cuts), np.float32), []
    bounds = np.linspace(first, stop, count + 1).astype(int)
    for earliest, latest in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        length = min(latest - earliest, int(random.lognormal(np.log(3), 0.4) + 1.5))
        start = int(random.integers(earliest, latest - length + 1))
        is_abrupt = random.random() < 0.3  # The indexer kept only a picture before, and one after.
        state += sign * _ramp(len(state), start + length / 2, 0.1 if is_abrupt else length - 1)
        moments += [(start, start + length)] * (sign > 0 and length > 1)
        sign = -sign
    shot_stop = next(end for _, end in timeline.shots() if end >= stop)
    state[shot_stop:] = 0
    strength = random.lognormal(np.log(2.6 if change.is_required else 1.6), 0.45)
    return _shifted(timeline, state, strength, change, other, random), moments


def timed_loosely(
    timeline: Timeline,
    moments: Sequence[Span],
    change: ChangeQuery,
    other: Vectors,
    random: np.random.Generator,
) -> Timeline:
    """A faint change somewhere in each moment, as people label actions in a home video."""
    state = np.zeros(len(timeline.cuts), np.float32)
    for first, stop in moments:
        middle = random.normal((first + stop) / 2, 0.22 * (stop - first))
        state += _ramp(len(state), middle, random.uniform(1, 5))
        if random.random() < 0.5:
            undone = middle + random.choice([-1, 1, 1]) * random.uniform(3, 14)
            state -= _ramp(len(state), undone, random.uniform(1, 5))
    strength = random.lognormal(np.log(0.45 if change.is_required else 0.3), 0.9)
    return _shifted(timeline, state, strength, change, other, random)


def comings_or_goings(moments: Sequence[Span], length: int, are_comings: bool) -> list[Span]:
    """Where the subject of each moment comes into the picture, or leaves it."""
    spans = [
        (first - 1, first + 2) if are_comings else (stop - 2, stop + 1) for first, stop in moments
    ]
    return [(first, stop) for first, stop in spans if first >= 0 and stop <= length]


def _ramp(length: int, middle: float, frames: float) -> Vectors:
    """Rises from 0 to 1 over so many frames."""
    return np.asarray(((np.arange(length) + 0.5 - middle) / max(frames, 0.1) + 0.5).clip(0, 1))


def _shifted(
    timeline: Timeline,
    state: Vectors,
    strength: float,
    change: ChangeQuery,
    other: Vectors,
    random: np.random.Generator,
) -> Timeline:
    """`strength` is about the change evidence that results, in footage that moves as usual."""
    along = 0.6 * strength * change.direction / (change.direction @ change.direction)
    shift = along + random.uniform(0.05, 0.45) * other
    return replace(timeline, frames=unit(timeline.frames + state[:, None] * shift))
