"""Gives decoded frames their right times where a file's time stamps are in decoding order.

With B-frames, packets are stored in another order than they are shown in. Some files number them
as they are stored (H.264 in AVI or MXF, and anything copied from those), raw streams have no time
stamps at all, and `Clock` times ASF and some program streams in that order. The decoder still
returns frames in display order, so each frame takes the earliest time stamp that is still unused.
"""

import heapq
from collections import deque
from collections.abc import Iterable, Sequence

import av
import numpy as np
from numpy.typing import NDArray

from vindex.media.types import REORDERED_FRAMES


class DisplayOrder:
    """A frame's `pts` is an index into `times`, both as it goes in and as it comes out."""

    def __init__(self, times: Sequence[float] | NDArray[np.float64]) -> None:
        self._times = times
        self._frames = deque[av.VideoFrame]()
        self._unused: list[tuple[float, int]] = []

    def restamp(self, frames: Iterable[av.VideoFrame], holds_back: bool) -> list[av.VideoFrame]:
        """With `holds_back`, the last few frames wait, since an earlier time may yet arrive."""
        for frame in frames:
            self._frames.append(frame)
            heapq.heappush(self._unused, (self._times[frame.pts or 0], frame.pts or 0))
        ready = []
        while len(self._frames) > (REORDERED_FRAMES if holds_back else 0):
            ready.append(self._frames.popleft())
            _, ready[-1].pts = heapq.heappop(self._unused)
        return ready
