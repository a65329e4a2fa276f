"""Chooses one frame a second from a list of packets, so that as few as possible are decoded."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.media.container.packets import CUT_COST, KEYFRAME_COST, Packets
from vindex.media.types import LANDMARK, REORDERED_FRAMES, Landmarks, Segment, second_count

# A short video has shorter segments, so that it too can be spread over many cores.
_SEGMENT_SAMPLES, _LEAST_SEGMENT_SAMPLES, _SEGMENTS = 96, 32, 24
_LANDMARK_SECONDS = 2.0
_REFRESH_KEYFRAMES = 2  # A refresh may end a few frames after the next has begun.
_EPSILON = 1e-3  # Matroska rounds times to milliseconds.
_WORST_EDGE_ERROR = 0.95  # seconds
# Pixels a second. Up to standard definition, decoding every frame costs little beside embedding.
_CHEAP_PIXEL_RATE = 12_000_000


@dataclass(frozen=True)
class Plan:
    segments: tuple[Segment, ...]
    landmarks: Landmarks


def plan(packets: Packets, pixels: int, gradual: bool = False) -> Plan:
    """`pixels` is the size of a frame. `gradual` means intra refresh, in which a keyframe only
    begins to renew the picture, so that decoding must start earlier.
    """
    lag = _REFRESH_KEYFRAMES * gradual
    shown = np.flatnonzero(packets.shown)
    shown = shown[np.argsort(packets.times[shown], kind="stable")]
    keys = np.union1d([0], np.flatnonzero(packets.keyframe))
    key_times = np.maximum.accumulate(packets.times[keys])

    targets = _targets(key_times, packets.duration)
    ranks = np.searchsorted(packets.times[shown], targets + _EPSILON, side="right").clip(1) - 1
    wanted = shown[ranks]
    # In an open group of pictures, a frame that follows its keyframe in the file but is shown
    # before it depends on the group before.
    by_time = np.searchsorted(key_times, packets.times + _EPSILON, side="right")
    by_order = np.searchsorted(keys, np.arange(len(packets.times)), side="right")
    starts = keys[(np.minimum(by_time, by_order) - 1 - lag).clip(0)]  # for decoding each packet
    keyframes = starts[wanted]

    whole = np.append(key_times, [np.inf] * lag)[lag:]
    if packets.in_decoding_order:  # A keyframe may be shown several frames after its time stamp.
        whole = np.maximum(whole, packets.times.take(keys + REORDERED_FRAMES, mode="clip"))
    landmarks = _landmarks(packets, keys, np.maximum.accumulate(whole))
    costs = packets.costs()
    edges = _edges(packets.times[shown], costs[shown], ranks, targets, packets.duration)
    is_cheap = pixels * len(shown) <= _CHEAP_PIXEL_RATE * packets.duration
    decodes_all = is_cheap and not packets.is_all_intra
    groups, after_short_groups = packets.groups(), packets.after_short_groups()
    inspected = _in_costly_groups(groups, costs)
    if not decodes_all:  # If the encoder marked one cut between two samples, it needs no decoding.
        next_sample = np.searchsorted(packets.times[wanted], packets.times)
        inspected &= np.bincount(next_sample, weights=after_short_groups)[next_sample] != 1
    inspected |= packets.before_late_keyframes()
    inspected[wanted] = True
    dispensable = packets.dispensable(wanted, keyframes) & (not decodes_all)

    segments = []
    for number, (first, stop) in enumerate(itertools.pairwise(_segment_bounds(keyframes))):
        own = slice(first, stop + 1)
        at = np.searchsorted(landmarks["ordinal"], keyframes[own].min(), side="right") - 1
        base = landmarks["ordinal"][at]
        read = slice(base, len(starts) if stop == len(wanted) else wanted[own].max() + 1)
        needed = np.zeros(read.stop - base, bool)
        first_needed = keyframes[own].min()
        needed[first_needed - base :] = decodes_all
        is_own = packets.times[read] >= packets.times[wanted[first]]
        for packet in base + np.flatnonzero(inspected[read] & is_own & ~needed):
            needed[max(starts[packet], first_needed) - base : packet + 1 - base] = True
        segments.append(
            Segment(
                number=number,
                edges=edges[own],
                landmark=landmarks[at : at + 1],
                packet_times=packets.times[read],
                packet_costs=costs[read],
                packet_groups=groups[read],
                after_short_group=after_short_groups[read],
                needed=needed,
                inspected=inspected[read] | packets.in_decoding_order,
                wanted=wanted[own] - base,
                keyframes=keyframes[own] - base,
                dispensable=dispensable[own],
                decodes_all=decodes_all,
                is_all_intra=packets.is_all_intra,
                in_decoding_order=packets.in_decoding_order,
            )
        )
    return Plan(tuple(segments), landmarks)


def _in_costly_groups(groups: NDArray[np.int64], costs: NDArray[np.float32]) -> NDArray[np.bool_]:
    """The packets to decode so that cuts are found to the frame.

    The first packet of a group is costly if a cut lies anywhere among its B-frames, and only
    decoding them tells where. Without B-frames, the costly packet itself is the cut.
    """
    is_costly = np.bincount(groups, weights=costs >= CUT_COST) > 0
    return np.asarray((is_costly & (np.bincount(groups) > 1))[groups])


def _targets(key_times: NDArray[np.float64], duration: float) -> NDArray[np.float64]:
    """The time to sample in each second: its first keyframe, which is cheapest to decode, or else
    a whole number of seconds after the last keyframe.
    """
    seconds = np.arange(second_count(duration), dtype=np.float64)
    following = np.searchsorted(key_times, seconds - _EPSILON)
    next_key = np.append(key_times, np.inf)[following]
    last_key = key_times[following.clip(1) - 1]
    in_step = np.maximum(seconds, last_key + np.ceil(seconds - last_key - _EPSILON))
    targets = np.where(next_key < seconds + 1 - _EPSILON, next_key, in_step)
    return np.minimum(targets, duration)


def _edges(
    times: NDArray[np.float64],
    costs: NDArray[np.float32],
    ranks: NDArray[np.int64],
    targets: NDArray[np.float64],
    duration: float,
) -> NDArray[np.float64]:
    """Between each two samples, the time at which the picture most likely changes."""
    first_possible = np.maximum(targets[:-1], times[(ranks[:-1] + 1).clip(max=len(times) - 1)])
    middle = (np.minimum(first_possible, targets[1:]) + targets[1:]) / 2
    edges = middle.copy()
    for index, (before, after) in enumerate(itertools.pairwise((ranks + 1).tolist())):
        if after - before == 1 or costs[before:after].max(initial=0) >= KEYFRAME_COST:
            edges[index] = times[before + costs[before:after].argmax()]
    # A wrong guess must not put a boundary a second or more from where the change may really be.
    slack = np.maximum(0, _WORST_EDGE_ERROR - np.diff(targets) / 2)
    return np.concatenate([[0.0], edges.clip(middle - slack, middle + slack), [duration]])


def _landmarks(packets: Packets, keys: NDArray[np.int64], whole: NDArray[np.float64]) -> Landmarks:
    kept = np.flatnonzero((packets.positions[keys] >= 0) | (keys == 0))
    steps = np.maximum.accumulate(packets.times[keys[kept]]) // _LANDMARK_SECONDS
    kept = kept[np.unique(steps, return_index=True)[1]]
    landmarks, keys = np.empty(len(kept), LANDMARK), keys[kept]
    landmarks["whole"] = whole[kept]
    landmarks["ordinal"], landmarks["time"] = keys, packets.times[keys]
    landmarks["pts"] = packets.pts[keys]
    landmarks["position"] = packets.positions[keys]
    return landmarks


def _segment_bounds(keyframes: NDArray[np.int64]) -> list[int]:
    """Split only where a new keyframe begins, so that little is decoded twice."""
    firsts, count = [0], len(keyframes)
    size = min(_SEGMENT_SAMPLES, max(_LEAST_SEGMENT_SAMPLES, count // _SEGMENTS))
    for index in (np.flatnonzero(np.diff(keyframes)) + 1).tolist():
        if index - firsts[-1] >= size and count - index >= size // 4:
            firsts.append(index)
    return [*firsts, count]
