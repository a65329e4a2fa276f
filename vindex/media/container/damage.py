"""Notices footage that a file has lost. Most demuxers pass over a loss without an error."""

from __future__ import annotations

from typing import Any

import av

from vindex.media.container.source import Source
from vindex.system import limits

_SHORTFALL_SECONDS = 1.0
# An intact file may have this many unread bytes between packets, or after its last picture. A step
# is the bytes of one second, or of one picture where pictures are rarer, since broadcasts pad.
_SPARE_STEPS, _SPARE_BYTES = 2, 1 << 16


class Losses:
    """Give it the video's packets in order or, if `needs_all`, those of every stream."""

    def __init__(self, source: Source) -> None:
        self._source = source
        # These formats state the video stream's own length, so the other streams tell nothing more.
        self.needs_all = not source.container.format.name.startswith(
            ("mov", "mxf", "avi", "mpegvideo")
        )
        self._end_of_any_stream = 0.0
        self._pictures = 0
        self._last_picture = self._largest_picture = self._read_to = 0  # bytes
        self._widest_hole = 0, 0.0  # its bytes, and the time beside it

    def add(self, packet: av.Packet[Any], played: float) -> None:
        position = self._source.position(packet)
        if packet.stream is self._source.stream:
            self._pictures += 1
            self._last_picture = position or self._last_picture
            self._largest_picture = max(self._largest_picture, packet.size)
        if not self.needs_all:
            return
        if packet.pts is not None and packet.time_base:
            end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
            self._end_of_any_stream = max(self._end_of_any_stream, end)
        if position and self._last_picture:  # Cover art and fonts may come before that.
            if self._read_to:
                self._widest_hole = max(self._widest_hole, (position - self._read_to, played))
            self._read_to = max(self._read_to, position + packet.size)

    def describe(self, duration: float, size: int) -> str | None:
        source = self._source
        step = self._last_picture / min(duration, self._pictures)
        spare = self._largest_picture + max(_SPARE_BYTES, _SPARE_STEPS * step)
        if (
            source.clock_may_restart
        ):  # These formats declare no length, and may go on in another stream.
            if (rest := size - self._last_picture) > spare:
                return f"{rest / size:.0%} of it is unread: its video stops at {duration:.1f} s"
        elif (missing := self._shortfall(duration)) > _SHORTFALL_SECONDS:
            return f"cut short: it plays for {duration:.1f} s of {duration + missing:.1f} s"
        hole, time = self._widest_hole
        if hole > spare:
            return f"damaged near {time:.0f} s"
        return "damaged: some of it cannot be read" if source.read_errors else None

    def _shortfall(self, duration: float) -> float:
        source = self._source
        if self.needs_all:  # One length for all streams, and sound may outlast the picture.
            return (source.container.duration or 0) / av.time_base - self._end_of_any_stream
        ticks = source.stream.frames if source.is_avi else source.stream.duration
        declared = (ticks or 0) * source.tick
        # A recorder that cannot go back to its header leaves a huge number there.
        return declared - duration if declared < limits.DURATION_SECONDS else 0
