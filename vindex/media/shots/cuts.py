"""Finds hard cuts among whichever frames were decoded, be they all of them or one a second.

A cut changes the picture far more than the motion on either side of it does.
"""

import enum
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from vindex.media.shots.signature import FrameSignature
from vindex.media.shots.tuning import TUNING

SHORTEST_SHOT_SECONDS = TUNING.shortest_shot_seconds

Item = TypeVar("Item")


class Gap(enum.Enum):
    """What is known of the frames that were not decoded, between a frame and the one before."""

    UNKNOWN = enum.auto()
    NO_COSTLY_PACKET = enum.auto()  # so a change is more likely a quick pan than a cut
    NO_CUT = enum.auto()  # They were searched by bisection.


def mark_cuts(frames: Iterable[tuple[FrameSignature, Gap, Item]]) -> Iterator[tuple[Item, bool]]:
    """Each item, and whether a cut lies between its frame and the one before.

    It reads a little ahead of what it has yielded.
    """
    source = iter(frames)
    past = deque[FrameSignature](maxlen=256)
    ahead = deque[tuple[FrameSignature, Gap, Item]]()
    last_cut = last_jump = -math.inf

    def read_until(time: float) -> None:
        while (not ahead or ahead[-1][0].time < time) and (frame := next(source, None)):
            ahead.append(frame)

    read_until(-math.inf)
    while ahead:
        now, gap, item = ahead.popleft()
        # Motion is measured over about as long as the step that it is compared with.
        lag = max(TUNING.motion_seconds, 0.7 * (now.time - past[-1].time) if past else 0)
        read_until(now.time + min(lag, 1))
        is_cut = False
        if past and _is_jump(past, now, [signature for signature, _, _ in ahead], gap, lag):
            is_faint = past[-1].change(now) < TUNING.unrelated
            is_animation = is_faint and now.time - last_jump < TUNING.settling_seconds
            is_cut = not is_animation and now.time - last_cut >= TUNING.shortest_shot_seconds
            last_jump = now.time
        last_cut = now.time if is_cut else last_cut
        past.append(now)
        yield item, is_cut


def stands_out(change: float, motion: float) -> bool:
    return change > TUNING.ratio * (motion + TUNING.noise)


def _is_jump(
    past: Sequence[FrameSignature],
    now: FrameSignature,
    ahead: Sequence[FrameSignature],
    gap: Gap,
    lag: float,
) -> bool:
    """Whether the picture changes abruptly between the last of `past` and `now`."""
    last = past[-1]
    if gap is Gap.NO_CUT or not stands_out(change := last.change(now), 0) or _is_relit(last, now):
        return False
    earlier = next((frame for frame in reversed(past) if frame.time <= last.time - lag), past[0])
    later = next((f for f in ahead if f.time >= now.time + lag), ahead[-1] if ahead else now)
    is_long_gap = now.time - last.time >= TUNING.long_gap_seconds
    if not is_long_gap:
        after = later if later.time - now.time <= 3 * lag else now
        across = min(last.change(after), earlier.change(now), earlier.change(after))
        if across < TUNING.lasting_share * change:  # After a flash, the picture comes back.
            return False
    elif gap is Gap.UNKNOWN and change > TUNING.unrelated:
        return True
    sides = [(a, b) for a, b in ((earlier, last), (now, later)) if a is not b]
    if not is_long_gap:  # At an end of the video, a short side may hold only a repeated frame.
        sides = [(a, b) for a, b in sides if b.time - a.time >= lag / 2] or sides
    if not sides:
        return change > TUNING.unrelated
    # A whole fade may lie between frames that are far apart, and its ends are not motion.
    motions = [0 if is_long_gap and _is_relit(a, b) else a.change(b) for a, b in sides]
    # Motion over a much longer time is too high a bar. And one side may hold another cut.
    is_far = max(b.time - a.time for a, b in sides) > 3 * lag
    motion = min(motions) if is_far else (2 * min(motions) + max(motions)) / 3
    return stands_out(change, motion)


def _is_relit(before: FrameSignature, after: FrameSignature) -> bool:
    """The same scene, brighter or darker all over: a lamp was switched on, say."""
    lighter = after.layout[0] - before.layout[0]
    is_one_way = abs(np.median(lighter)) > np.abs(lighter).mean() / 2
    return bool(is_one_way) and before.correlation(after) > TUNING.same_scene
