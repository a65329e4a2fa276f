"""Chooses one frame a second from a list of packets, so that as few as possible are decoded."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.media.records import Segment
from vindex.media.video import LANDMARK, Landmarks, frame_count

# A short video has shorter segments, so that it too can be spread over many cores.
_SEGMENT_FRAMES, _LEAST_SEGMENT_FRAMES, _SEGMENTS = 96, 20, 24
_LANDMARK_SECONDS = 2.0
_REFRESH_KEYFRAMES = 2  # A refresh may end a few frames after the next has begun.
_EPSILON = 1e-3  # Matroska rounds times to milliseconds.
_WORST_EDGE_ERROR = 0.95
_CUT_COST = 2.5  # times the largest packet of an ordinary second


@dataclass(frozen=True)
class Packets:
    """A video's packets in file order. Time 0 is the first frame that a player shows."""

    times: NDArray[np.float64]
    sizes: NDArray[np.int64]
    pts: NDArray[np.int64]
    positions: NDArray[np.int64]  # -1 where the container does not say
    keyframe: NDArray[np.bool_]
    shown: NDArray[np.bool_]
    duration: float


@dataclass(frozen=True)
class Plan:
    edges: NDArray[np.float64]
    segments: tuple[Segment, ...]
    landmarks: Landmarks


def plan(packets: Packets, gradual: bool = False) -> Plan:
    """`gradual`: a keyframe only begins to renew the picture, so decoding must start earlier."""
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
    by_time = np.searchsorted(key_times, packets.times[wanted] + _EPSILON, side="right")
    by_order = np.searchsorted(keys, wanted, side="right")
    keyframes = keys[(np.minimum(by_time, by_order) - 1 - lag).clip(0)]

    landmarks = _landmarks(packets, keys, np.append(key_times, [np.inf] * lag)[lag:])
    edges = _edges(packets, shown, ranks, targets)
    return Plan(edges, _segments(packets, landmarks, wanted, keyframes), landmarks)


def _targets(key_times: NDArray[np.float64], duration: float) -> NDArray[np.float64]:
    """For each second: its first keyframe, else a whole number of seconds after the last one."""
    seconds = np.arange(frame_count(duration), dtype=np.float64)
    following = np.searchsorted(key_times, seconds - _EPSILON)
    next_key = np.append(key_times, np.inf)[following]
    last_key = key_times[following.clip(1) - 1]
    in_step = np.maximum(seconds, last_key + np.ceil(seconds - last_key - _EPSILON))
    targets = np.where(next_key < seconds + 1 - _EPSILON, next_key, in_step)
    return np.minimum(targets, duration)


def _edges(
    packets: Packets,
    shown: NDArray[np.int64],
    ranks: NDArray[np.int64],
    targets: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Between each two samples, the time at which a cut is most likely, if there is one.

    A cut is expensive to encode, so it shows in the packet sizes without any decoding.
    """
    times = packets.times[shown]
    sizes = packets.sizes[shown]
    keyframe = packets.keyframe[shown]
    all_keyframes = bool(keyframe.all())
    cost = (
        np.abs(np.diff(sizes, prepend=sizes[0])) if all_keyframes else np.where(keyframe, 0, sizes)
    )
    first_possible = np.maximum(targets[:-1], times[(ranks[:-1] + 1).clip(max=len(times) - 1)])
    middle = (np.minimum(first_possible, targets[1:]) + targets[1:]) / 2
    edges = middle.copy()
    gaps = [
        (index, before, after, before + int(cost[before:after].argmax()))
        for index, (before, after) in enumerate(itertools.pairwise((ranks + 1).tolist()))
        if after > before
    ]
    usual = np.median([cost[dearest] for *_, dearest in gaps] or 0)
    for index, before, after, dearest in gaps:
        if cost[dearest] > _CUT_COST * usual or after - before == 1:
            edges[index] = times[dearest]
        elif not all_keyframes and keyframe[before:after].any():
            edges[index] = times[before + keyframe[before:after].argmax()]
    # A wrong guess must not put a boundary a second or more from where the cut may really be.
    slack = np.maximum(0, _WORST_EDGE_ERROR - np.diff(targets) / 2)
    edges = edges.clip(middle - slack, middle + slack)
    return np.concatenate([[0.0], edges, [packets.duration]])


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


def _segments(
    packets: Packets, landmarks: Landmarks, wanted: NDArray[np.int64], keyframes: NDArray[np.int64]
) -> tuple[Segment, ...]:
    """Split only where a new keyframe begins, so that no packet is decoded twice."""
    firsts = [0]
    size = min(_SEGMENT_FRAMES, max(_LEAST_SEGMENT_FRAMES, len(wanted) // _SEGMENTS))
    for index in (np.flatnonzero(np.diff(keyframes)) + 1).tolist():
        if index - firsts[-1] >= size and len(wanted) - index >= size // 4:
            firsts.append(index)
    segments = []
    for first, stop in itertools.pairwise([*firsts, len(wanted)]):
        at = np.searchsorted(landmarks["ordinal"], keyframes[first:stop].min(), side="right") - 1
        base = landmarks["ordinal"][at]
        segments.append(
            Segment(
                first=first,
                landmark=landmarks[at : at + 1],
                packet_times=packets.times[base : wanted[first:stop].max() + 1],
                wanted=wanted[first:stop] - base,
                keyframes=keyframes[first:stop] - base,
            )
        )
    return tuple(segments)
