"""Places a cut on its frame, once the decoded frames on each side have shown that there is one.

The packets between those two frames often say where it is. If not, some of them are decoded.
"""

import itertools

import numpy as np

from vindex.media.container.packets import CUT_COST, KEYFRAME_COST
from vindex.media.container.source import Source
from vindex.media.decode.samples import configure_decoder
from vindex.media.decode.seek import frames_from
from vindex.media.shots.signature import SignatureMaker
from vindex.media.types import SAME_SECONDS, Landmarks, Segment

_MOST_PACKETS_TO_DECODE = 128  # counted from the keyframe


def cut_time(path: str, segment: Segment, before: float, after: float) -> float:
    """The time of the cut between the frames at `before` and `after`.

    If their keyframe is too far back, or the change is gradual, the time is a guess.
    """
    times, costs, groups = segment.packet_times, segment.packet_costs, segment.packet_groups
    between = np.flatnonzero((before < times) & (times <= after))
    if len(between) < 2:
        return after
    costliest = between[costs[between].argmax()]
    marked = between[segment.after_short_group[between]]
    suspects = between  # the packets that may be the first of the new shot
    if costs[costliest] > CUT_COST and not segment.in_decoding_order:
        suspects = between[groups[between] == groups[costliest]]
    if len(suspects) > 1 and len(marked) == 1:
        suspects = marked
    if len(suspects) == 1:
        return float(times[suspects[0]])

    keyframe = segment.keyframes[segment.keyframes <= between[0]].max(initial=0)
    if suspects[-1] - keyframe <= _MOST_PACKETS_TO_DECODE:
        start = times[times < times[suspects].min()].max(initial=before)
        if found := _sharpest_change(path, segment.landmark, start, times[suspects].max()):
            return found
    if costs[costliest] >= KEYFRAME_COST:
        return float(times[costliest])
    return float(np.sort(times[between])[len(between) // 2])


def _sharpest_change(path: str, landmarks: Landmarks, start: float, end: float) -> float | None:
    """When the picture changes between two frames, or None if it does so gradually."""
    frames, maker = [], SignatureMaker()
    with Source(path) as source:
        configure_decoder(source)
        for time, frame in frames_from(source, landmarks, start):
            frames.append(maker.of(time, frame))
            if time >= end - SAME_SECONDS:
                break
    steps = [(a.change(b), b.time) for a, b in itertools.pairwise(frames)]
    change, time = max((step for step in steps if step[1] <= end + SAME_SECONDS), default=(0, 0))
    return float(min(time, end)) if change and change > frames[0].change(frames[-1]) / 2 else None
