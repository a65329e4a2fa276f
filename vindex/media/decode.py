"""Decodes the sampled frames of one segment, and nothing that they do not need."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from vindex.errors import UnreachableError
from vindex.media.picture import Painter, Pixels
from vindex.media.records import Sample, Segment
from vindex.media.source import Source

# Deblocking is invisible once a picture of this height is scaled down.
_UNFILTERED_FROM_HEIGHT = 720
_BLOCK = 8
_NOISE_LEVELS = 7
_NOISY_BLOCKS = 3  # enough for a security camera's clock
_NEAR_SECONDS = 0.5


def samples(
    path: str, segment: Segment, size: tuple[int, int], gpu: int | None = None
) -> Iterator[Sample | None]:
    """Worker task. Yields one sample for each frame of the segment. `size` is width, height."""
    with Source(path, gpu) as source:
        packets = source.packets_from(segment.landmark)
        painter = Painter(source.stream.sample_aspect_ratio)
        last_frame, embedded = None, None
        for found in _Decoder(source, segment).frames(packets):
            if source.disk_error and not segment.had_errors:  # So the file is not to blame.
                raise UnreachableError(str(source.disk_error.strerror).lower())
            if found is None:
                yield None
                continue
            frame, damaged = found
            views = None
            if frame is not None and frame is not last_frame:
                last_frame, views = frame, painter.views(frame, *size)
            elif embedded is None:
                views = np.zeros((1, size[1], size[0], 3), np.uint8)
            if views is not None:
                blocks = _blocks(views)
                if embedded is not None and _look_alike(blocks, embedded):
                    views = None
                else:
                    embedded = blocks
            yield Sample(views, damaged)


def _blocks(views: Pixels) -> NDArray[np.int32]:
    """The mean colour of each block, in which sensor noise averages out."""
    count, height, width, _ = views.shape
    rows, columns = height // _BLOCK, width // _BLOCK
    strips = views[:, : rows * _BLOCK, : columns * _BLOCK].reshape(count, rows, _BLOCK, -1)
    sums = strips.sum(axis=2, dtype=np.int32).reshape(count, rows, columns, _BLOCK, 3).sum(axis=3)
    return np.asarray(sums // _BLOCK**2)


def _look_alike(one: NDArray[np.int32], other: NDArray[np.int32]) -> bool:
    if one.shape != other.shape:
        return False
    return bool((np.abs(one - other).max(axis=-1) > _NOISE_LEVELS).sum() <= _NOISY_BLOCKS)


Found = tuple[av.VideoFrame | None, bool]  # the picture for a sample, and whether it is damaged


class _Decoder:
    def __init__(self, source: Source, segment: Segment) -> None:
        self._segment = segment
        self._codec = source.stream.codec_context
        self._codec.thread_count = 1
        if self._codec.height >= _UNFILTERED_FROM_HEIGHT:
            self._codec.options = {"skip_loop_filter": "all"}
        self._next = 0  # the first sample that has no picture yet
        self._previous: av.VideoFrame | None = None
        self._failed = False

    def frames(self, packets: Iterator[av.Packet[Any]]) -> Iterator[Found | None]:
        segment, reported = self._segment, time.monotonic()
        needed = np.zeros(len(segment.packet_times), bool)
        for keyframe, packet in zip(segment.keyframes, segment.wanted, strict=True):
            needed[keyframe : packet + 1] = True
        wanted = set(segment.wanted.tolist())
        for ordinal, (is_needed, packet) in enumerate(zip(needed.tolist(), packets, strict=False)):
            if is_needed:
                packet.pts = ordinal  # It comes back on the frame, which names the frame's packet.
                self._codec.skip_frame = "DEFAULT" if ordinal in wanted else "NONREF"
                yield from self._feed(packet)
                if ordinal + 1 == len(needed) or not needed[ordinal + 1]:
                    yield from self._feed(None)
                    self._codec.flush_buffers()
                    yield from self._settle(segment.packet_times[: ordinal + 1].max(), None)
            if time.monotonic() > reported + 1:
                reported = time.monotonic()
                yield None
        yield from self._settle(np.inf, None)

    def _feed(self, packet: av.Packet[Any] | None) -> Iterator[Found]:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self._failed = True
            return
        for frame in frames:
            yield from self._settle(self._time(frame), frame)
            self._previous = frame

    def _settle(self, until: float, frame: av.VideoFrame | None) -> Iterator[Found]:
        """Give each sample due by then its frame or, if that never came, the nearest one."""
        segment = self._segment
        while self._next < len(segment.wanted):
            due = segment.packet_times[segment.wanted[self._next]]
            if due > until:
                return
            self._next += 1
            nearest = min(frame, self._previous, key=lambda f: abs(self._time(f) - due))
            is_far = abs(self._time(nearest) - due) > _NEAR_SECONDS
            yield nearest, self._failed or is_far or bool(nearest and nearest.is_corrupt)
            self._failed = False

    def _time(self, frame: av.VideoFrame | None) -> float:
        if frame is None or frame.pts is None:
            return -np.inf
        return float(self._segment.packet_times[frame.pts])
