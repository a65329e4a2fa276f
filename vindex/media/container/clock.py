"""Gives each packet the time at which a player shows it, whatever the file's own clock does."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import av
import numpy as np

from vindex.media.container.source import Source
from vindex.media.types import Landmarks

_JUMP_SECONDS = 10.0  # In a broadcast stream, a longer gap is a new clock rather than a pause.


class Clock:
    """Turns the time stamps of packets, seen in file order, into one unbroken time line."""

    def __init__(self, source: Source, first_time: float = 0.0) -> None:
        self._tick, self._may_restart = source.tick, source.clock_may_restart
        self._source = source
        self._delay = _decoding_delay(source)
        self._last_dts: int | None = None
        self._offset: float | None = None
        self.end = first_time  # when the latest picture so far leaves the screen

    def follow(self, packets: Iterator[av.Packet[Any]]) -> Iterator[tuple[av.Packet[Any], float]]:
        """Video packets with their times, and others with the offset from stamp to time."""
        others = []
        for packet in packets:
            if packet.stream is self._source.stream:
                yield packet, self._time(packet)
            else:
                others.append(packet)
            if self._offset is not None:
                yield from ((other, self._offset) for other in others)
                others.clear()

    def _time(self, packet: av.Packet[Any]) -> float:
        dts = packet.dts
        if self._delay is None:
            pts = dts if packet.pts is None else packet.pts
        else:
            pts = None if dts is None else dts + self._delay
        if pts is None:
            time = self.end
        else:
            if dts is not None and self._last_dts is not None:
                step = (dts - self._last_dts) * self._tick
                if self._may_restart and not -0.1 < step < _JUMP_SECONDS:
                    self._offset = None
            if self._offset is None:
                self._offset = self.end - pts * self._tick
            time = pts * self._tick + self._offset
        self._last_dts = dts
        if not packet.is_discard:
            seconds = (packet.duration or 0) * self._tick or float(1 / self._source.frame_rate)
            self.end = max(self.end, time + seconds)
        return time


def _decoding_delay(source: Source) -> int | None:
    """If a file's display stamps cannot be trusted, how long after its decoding stamps they are.

    Its packets are then timed in decoding order, and `DisplayOrder` gives each frame its time.
    """
    if source.container.format.name == "asf":  # It has one stamp, and FFmpeg guesses the other.
        return 0
    if source.has_sparse_stamps:
        return round(source.decoder.reorder_depth / source.frame_rate / source.tick)
    return None


def landmark_before(landmarks: Landmarks, time: float) -> Landmarks:
    index = max(0, int(np.searchsorted(landmarks["whole"], time, side="right")) - 1)
    return landmarks[index : index + 1]
