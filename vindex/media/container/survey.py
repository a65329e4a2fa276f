"""One pass over a file: its hash, properties and text tracks, and the plan for sampling it."""

from __future__ import annotations

import contextlib
import time
from array import array
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO, Literal

import av
import numpy as np
import xxhash
from av.video.frame import PictureType

from vindex.errors import UnreadableError
from vindex.media.container import formats
from vindex.media.container.clock import Clock
from vindex.media.container.damage import Losses
from vindex.media.container.opening import NotVideoError
from vindex.media.container.packets import Packets
from vindex.media.container.source import Source
from vindex.media.metadata import probe
from vindex.media.shots import sampling
from vindex.media.text.embedded import TextTracks
from vindex.media.types import Survey
from vindex.system import limits
from vindex.system.disk import open_bytes

_BLOCK_BYTES = 1 << 20


def survey(path: str) -> Iterator[Survey | Literal[False] | None]:
    """Worker task. Yields None as a sign of life, then the survey, or False if it is no video."""
    try:
        with Source(path) as source, open_bytes(path) as file:
            yield from _Pass(source, file).run()
    except NotVideoError:
        yield False


class _Pass:
    def __init__(self, source: Source, file: BinaryIO) -> None:
        self._source, self._file = source, file
        self._hash = xxhash.xxh3_128()
        self._clock = Clock(source)
        self._times = array("d")
        self._columns = array("q")  # size, pts, position, keyframe, discard: five for each packet
        self._first_frame: av.VideoFrame | None = None
        self._first_keyframe = b""
        self._origin = 0.0
        self._smallest_keyframe: av.Packet[Any] | None = None
        self._text = TextTracks(source.container)
        self._losses = Losses(source)

    def run(self) -> Iterator[Survey | None]:
        source, reported, played = self._source, time.monotonic(), 0.0
        source.decoder.thread_count = 1
        streams = [] if self._losses.needs_all else [source.stream, *self._text.streams]
        for packet, shown in self._clock.follow(source.demux(*streams)):
            self._losses.add(packet, played)
            if packet.stream is source.stream:
                self._add(packet, shown)
                self._text.add_picture(packet, shown)
                played = shown - self._origin
            else:
                self._text.add(packet, offset=shown)
            # Hashing follows the demuxer closely, so that the disk or network is read once.
            if (source.position(packet) or 0) > self._file.tell():
                self._hash.update(self._file.read(_BLOCK_BYTES * (1 + packet.size // _BLOCK_BYTES)))
            if time.monotonic() > reported + 1:
                reported = time.monotonic()
                yield None
        while block := self._file.read(8 * _BLOCK_BYTES):
            self._hash.update(block)
            yield None
        self._look_for_first_frame(None)
        yield self._result()

    def _add(self, packet: av.Packet[Any], shown: float) -> None:
        self._times.append(shown)
        position = self._source.position(packet)
        if position is None or packet.pts is None:
            position = -1
        self._columns.extend(
            (packet.size, packet.pts or 0, position, packet.is_keyframe, packet.is_discard)
        )
        if packet.is_keyframe and not self._first_keyframe:
            self._first_keyframe = bytes(packet)
        smallest = self._smallest_keyframe
        if (
            packet.is_keyframe
            and len(self._times) > 1
            and (not smallest or packet.size < smallest.size)
        ):
            self._smallest_keyframe = packet
        if self._first_frame is None and len(self._times) <= probe.PACKETS_TO_FIRST_FRAME:
            packet.pts = len(self._times) - 1
            self._look_for_first_frame(packet)

    def _look_for_first_frame(self, packet: av.Packet[Any] | None) -> None:
        """Only the decoder knows which of the opening packets a player shows first."""
        if self._first_frame is None:
            with contextlib.suppress(av.FFmpegError):
                for frame in self._source.decode(packet)[:1]:
                    self._first_frame, self._origin = frame, self._times[frame.pts or 0]

    def _refreshes_gradually(self) -> bool:
        """Whether the video uses intra refresh, whose starts H.264 also marks as keyframes.

        They are smaller than true keyframes, so the smallest keyframe is decoded to find out.
        """
        codec = self._source.decoder
        if codec.name != "h264" or self._smallest_keyframe is None:
            return False
        codec.flush_buffers()
        with contextlib.suppress(av.FFmpegError):
            frames = codec.decode(self._smallest_keyframe) + codec.decode(None)
            return not any(frame.pict_type == PictureType.I for frame in frames)
        return True

    def _result(self) -> Survey:
        source, frame = self._source, self._first_frame
        is_named_video = formats.kind_of(formats.extension(source.path)) is formats.Kind.VIDEO
        if len(self._times) <= 1 and (not is_named_video or source.container.format.name == "gif"):
            raise NotVideoError("it is a still picture")
        if frame is None:
            raise UnreadableError(f"none of its {source.stream.codec_context.name} video decodes")
        duration = self._clock.end - self._origin
        if duration > limits.DURATION_SECONDS:
            raise UnreadableError(
                f"its clock runs for {duration / 3600:,.0f} hours; "
                f"the limit is {limits.DURATION_SECONDS // 3600}"
            )
        times = np.frombuffer(self._times) - self._origin
        sizes, pts, positions, keyframe, discard = (
            np.frombuffer(self._columns, np.int64).reshape(-1, 5).T
        )
        shown = (discard == 0) & (times >= 0)
        coding = source.decoder.has_b_frames, source.decoder.codec.canonical_name
        packets = Packets(times, sizes, pts, positions, keyframe > 0, shown, duration, *coding)
        plan = sampling.plan(packets, frame.width * frame.height, self._refreshes_gradually())
        damage = self._losses.describe(duration, self._file.tell())
        footage = probe.describe(source, frame, self._first_keyframe, duration, damage)
        cues = self._text.tracks(self._origin, self._clock.end)
        had_errors = bool(source.read_errors)
        segments = tuple(replace(segment, had_errors=had_errors) for segment in plan.segments)
        return Survey(self._hash.hexdigest(), footage, plan.landmarks, segments, cues)
