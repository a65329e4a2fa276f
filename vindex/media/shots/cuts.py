"""Finds hard cuts among whichever frames were decoded, be they all of them or one a second."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

SIGNATURE_SIZE = 64, 36
SHORTEST_SHOT_SECONDS = 0.25  # Anything briefer is a flash.
_BLOCK = 4
_LEAST_LAG_SECONDS = 0.12  # spans the repeated frames of animation and of converted footage
_FLAT_CONTRAST = 12.0  # levels; it keeps noise in a blank picture from counting as change
# A cut changes the picture by this much more than the motion on either side of it does.
_RATIO, _LEAST_MOTION = 2.0, 0.05
_SMOOTH_RATIO = 3.0  # across a long gap whose packets show no cut, as in a quick pan
_UNRELATED = 0.62  # Across any other, pictures this different are two shots whatever the motion.
_LONG_GAP_SECONDS = 0.3
_HELD_SECONDS = 2.0  # No samples are further apart, so the picture stood still, as a screen's does.
# What each level of Y, U and V adds to a pixel's bin. Nearly all chroma lies close to grey.
_CHROMA_BINS = (np.arange(256).clip(100, 155) - 100) >> 3
_BIN_PARTS = (np.arange(256) >> 5) * 49, _CHROMA_BINS * 7, _CHROMA_BINS

Item = TypeVar("Item")


@dataclass(frozen=True)
class FrameSignature:
    """Just enough of a frame to tell whether the picture has changed."""

    time: float
    layout: NDArray[np.float32]  # the mean colours of a coarse grid
    contrast: float
    colours: NDArray[np.float32]  # the roots of a histogram's shares
    is_smooth: bool  # No packet since the last glimpse looks like a cut.

    @classmethod
    def of(
        cls, time: float, pixels: NDArray[np.uint8], is_smooth: bool = False
    ) -> "FrameSignature":
        """`pixels` is (YUV, height, width), of SIGNATURE_SIZE."""
        _, height, width = pixels.shape
        strips = pixels.reshape(3, -1, _BLOCK, width).sum(axis=2, dtype=np.float32)
        layout = strips.reshape(-1, _BLOCK) @ np.full(_BLOCK, _BLOCK**-2, np.float32)
        planes = layout.reshape(3, -1)
        blocks = planes.shape[1]
        contrast = np.abs(planes - planes.sum(axis=1, keepdims=True) / blocks).sum() / blocks
        luma, blue, red = map(np.take, _BIN_PARTS, pixels)
        bins = luma + blue + red
        shares = np.bincount(bins.ravel(), minlength=8 * 49) / (height * width)
        return cls(time, layout, float(contrast), np.sqrt(shares, dtype=np.float32), is_smooth)

    def change(self, other: "FrameSignature") -> float:
        """0 for the same picture, and about 1 for an unrelated one.

        Motion moves the layout and a change of light moves the colours. A cut moves both.
        """
        moved = 3 * float(np.abs(self.layout - other.layout).sum()) / self.layout.size
        moved /= (self.contrast + other.contrast) / 2 + _FLAT_CONTRAST
        recoloured = max(0.0, 1 - float(self.colours @ other.colours)) ** 0.5
        return float((min(moved, 2) * 1.4 * recoloured) ** 0.5)


def mark_cuts(frames: Iterable[tuple[FrameSignature, Item]]) -> Iterator[tuple[Item, bool]]:
    """Each frame, and whether a cut lies between it and the one before. It reads a little ahead."""
    past, ahead, source = (
        deque[FrameSignature](maxlen=256),
        deque[tuple[FrameSignature, Item]](),
        iter(frames),
    )
    last_cut = -np.inf

    def look_ahead(until: float) -> None:
        while (not ahead or ahead[-1][0].time < until) and (frame := next(source, None)):
            ahead.append(frame)

    look_ahead(-np.inf)
    while ahead:
        now, item = ahead.popleft()
        lag = max(_LEAST_LAG_SECONDS, 0.7 * (now.time - past[-1].time) if past else 0)
        look_ahead(now.time + min(lag, 1))
        is_cut = (
            bool(past)
            and now.time - last_cut >= SHORTEST_SHOT_SECONDS
            and _is_cut(past, now, [glimpse for glimpse, _ in ahead], lag)
        )
        last_cut = now.time if is_cut else last_cut
        past.append(now)
        yield item, is_cut


def _is_cut(
    past: deque[FrameSignature], now: FrameSignature, ahead: list[FrameSignature], lag: float
) -> bool:
    last = past[-1]
    if (change := last.change(now)) < _RATIO * _LEAST_MOTION:
        return False
    earlier = next((one for one in reversed(past) if one.time <= last.time - lag), past[0])
    later = next((one for one in ahead if one.time >= now.time + lag), ahead[-1] if ahead else now)
    later = now if later.time - now.time > _HELD_SECONDS else later
    ratio = _RATIO
    if now.time - last.time < _LONG_GAP_SECONDS:  # After a flash, the same picture comes back.
        change = min(change, last.change(later), earlier.change(now), earlier.change(later))
    elif now.is_smooth:
        ratio = _SMOOTH_RATIO
    elif change > _UNRELATED:
        return True
    sides = [a.change(b) for a, b in ((earlier, last), (now, later)) if a is not b]
    if not sides:
        return change > _UNRELATED
    # The calmer side counts more, since the other may hold another cut.
    return change > ratio * ((2 * min(sides) + max(sides)) / 3 + _LEAST_MOTION)
