"""Decodes the samples of one segment, and of the other frames only what comes cheaply."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import av
import numpy as np

from vindex.errors import UnreachableError
from vindex.media.container.source import Source
from vindex.media.decode.display_order import DisplayOrder
from vindex.media.types import Segment

# Deblocking is invisible once a picture of this height is scaled down.
_UNFILTERED_FROM_HEIGHT = 720
_NEAR_SECONDS = 0.5  # A sample with no decoded frame this near is damaged.


@dataclass(frozen=True)
class Decoded:
    time: float
    frame: av.VideoFrame | None  # None if nothing has decoded yet
    sample: int | None = None  # which of the segment's samples it is, if any
    damaged: bool = False
    is_stand_in: bool = False  # The frame is an earlier one.


def decoded(
    source: Source, segment: Segment, is_calm: Callable[[], bool] = lambda: False
) -> Iterator[Decoded]:
    """Frames in display order. One comes for each second of work, even if it is a repeat.

    While `is_calm`, every other sample is left undecoded if it is dispensable.
    """
    configure_decoder(source)
    packets, latest = source.packets_from(segment.landmark), -np.inf
    for picture in _Decoder(source, segment).frames(packets, is_calm):
        check_disk(source, segment)
        latest = max(latest, picture.time)  # A damaged file may give frames out of order.
        yield replace(picture, time=latest)


def configure_decoder(source: Source) -> None:
    source.decoder.thread_count = 1  # Segments are decoded in parallel instead.
    if source.stream.height >= _UNFILTERED_FROM_HEIGHT:
        source.decoder.options = {"skip_loop_filter": "all"}


def check_disk(source: Source, segment: Segment) -> None:
    """The survey read this file without an error, so an error now is the disk's."""
    if source.disk_error and not segment.had_errors:
        raise UnreachableError(str(source.disk_error.strerror).lower())


class _Decoder:
    def __init__(self, source: Source, segment: Segment) -> None:
        self._segment = segment
        self._source, self._codec = source, source.decoder
        self._order = DisplayOrder(segment.packet_times)
        self._next = 0  # the first sample that has no picture yet
        self._previous: av.VideoFrame | None = None
        self._failed = False
        self._skipped = -1  # the last sample that was skipped

    def frames(
        self, packets: Iterator[av.Packet[Any]], is_calm: Callable[[], bool]
    ) -> Iterator[Decoded]:
        segment, reported = self._segment, time.monotonic()
        needed = segment.needed.copy()
        for ordinal, packet in enumerate(itertools.islice(packets, len(needed))):
            if needed[ordinal]:
                packet.pts = ordinal  # It comes back on the frame, which names the frame's packet.
                self._codec.skip_frame = "DEFAULT" if segment.inspected[ordinal] else "NONREF"
                yield from self._feed(packet)
                if ordinal + 1 == len(needed) or not needed[ordinal + 1]:
                    yield from self._drain(ordinal)
                if self._may_skip(ordinal) and is_calm():
                    sample = self._next
                    needed[ordinal + 1 : segment.wanted[sample] + 1] = False
                    yield from self._drain(ordinal)
                    yield from self._stand_in(sample)
            if time.monotonic() > reported + 1:
                reported = time.monotonic()
                yield Decoded(self._time(self._previous), self._previous)
        yield from self._settle(np.inf, None)

    def _may_skip(self, ordinal: int) -> bool:
        """Whether the next sample may be skipped. Never two in a row, so that anything that is on
        screen for two seconds is seen.
        """
        segment, sample = self._segment, self._next
        is_between = self._skipped + 1 < sample < len(segment.wanted) - 1
        return is_between and segment.dispensable[sample] and segment.wanted[sample] > ordinal

    def _stand_in(self, sample: int) -> Iterator[Decoded]:
        if self._next == sample and not self._failed:
            self._next, self._skipped = sample + 1, sample
            due = self._segment.packet_times[self._segment.wanted[sample]]
            yield Decoded(float(due), self._previous, sample, is_stand_in=True)

    def _drain(self, ordinal: int) -> Iterator[Decoded]:
        yield from self._feed(None)
        self._codec.flush_buffers()
        yield from self._settle(self._segment.packet_times[: ordinal + 1].max(), None)

    def _feed(self, packet: av.Packet[Any] | None) -> Iterator[Decoded]:
        try:
            frames = self._source.decode(packet)
        except av.FFmpegError:
            frames, self._failed = [], True
        if self._segment.in_decoding_order:
            frames = self._order.restamp(frames, holds_back=packet is not None)
        for frame in frames:
            samples = list(self._settle(self._time(frame), frame))
            yield from samples
            if not samples or samples[-1].frame is not frame:
                yield Decoded(self._time(frame), frame)
            self._previous = frame

    def _settle(self, until: float, frame: av.VideoFrame | None) -> Iterator[Decoded]:
        """Give each sample due by then its frame or, if that never came, the nearest one."""
        segment = self._segment
        while self._next < len(segment.wanted):
            due = segment.packet_times[segment.wanted[self._next]]
            if due > until:
                return
            nearest = min(frame, self._previous, key=lambda f: abs(self._time(f) - due))
            is_far = abs(self._time(nearest) - due) > _NEAR_SECONDS
            damaged = self._failed or is_far or bool(nearest and nearest.is_corrupt)
            self._next, self._failed = self._next + 1, False
            yield Decoded(self._time(nearest), nearest, self._next - 1, damaged)

    def _time(self, frame: av.VideoFrame | None) -> float:
        if frame is None or frame.pts is None:
            return -np.inf
        return float(self._segment.packet_times[frame.pts])
