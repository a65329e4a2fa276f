"""Reads and decodes the packets of a video file, from its start or from a landmark.

Every read of a video's bytes starts in `system.disk.open_bytes` or `opening.open_container`.
"""

from __future__ import annotations

import bisect
import contextlib
import functools
import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
import av.format
import av.stream

from vindex.errors import UnreadableError
from vindex.media.audio import p2
from vindex.media.container import boxes
from vindex.media.container.fields import Fields
from vindex.media.container.frame_rate import usual_rate
from vindex.media.container.opening import Reader, open_container
from vindex.media.container.streams import codec_tag, decoder_for, main_stream
from vindex.media.decode import dolby_vision
from vindex.media.types import Landmarks
from vindex.storage import urls
from vindex.system.disk import open_bytes

_TS_DISCONT: Any = av.format.Flags.ts_discont.value
_RUN_UP_BYTES = 1 << 16  # A parser that starts in mid-stream needs these to synchronise.
_FASTEST_RATE = 960
_PACKETS_TO_MEASURE_RATE = 120
_DOLBY_VISION_TAGS = ("dvh1", "dvhe", "dva1", "dvav", "dav1")
_UNSPECIFIED_MATRIX = 2
_ERRORS_IN_A_ROW = 200


class Source:
    """The main video stream of a file.

    `path` must be absolute, because FFmpeg reads a name such as `take:2.mp4` as a protocol.
    """

    def __init__(self, path: str, gpu: int | None = None) -> None:
        self.path, self._gpu = path, gpu
        self._files = contextlib.ExitStack()
        try:
            self._open()
        except BaseException:
            self._files.close()
            raise
        self.tick = float(self.stream.time_base or 0)  # seconds in one unit of its time stamps
        self._fields = Fields(self.stream)
        self.clock_may_restart = bool(self.container.format.flags & _TS_DISCONT)
        self.is_avi = self.container.format.name == "avi"
        # A program stream stamps only some frames, and FFmpeg cannot fill in those of these codecs.
        self.has_sparse_stamps = self.container.format.name == "mpeg" and (
            self.decoder.codec.canonical_name in ("h264", "hevc")
        )
        self.read_errors = 0
        self.disk_error: OSError | None = None  # Some formats report damage in this way too.
        self._is_ipt: bool | None = None

    def _open(self) -> None:
        enter = self._files.enter_context
        self.container, tag = self._container(self.path, self._gpu), None
        streams = self.container.streams.video
        if "mov" in self.container.format.name and not all(s.codec_context for s in streams):
            # FFmpeg does not know Dolby Vision's tag for AV1, so it is shown the ordinary one.
            file = enter(open_bytes(self.path))
            if offset := boxes.codec_tag_offset(file, b"dav1"):
                retagged, tag = Reader(self.path, file, offset, b"av01"), "dav1"
                self.container = enter(open_container(self.path, self._gpu, retagged))
        self.stream = main_stream(self.container)
        self.decoder = decoder_for(self.stream)
        self._codec_tag = tag or codec_tag(self.stream)

    def _container(self, path: str, gpu: int | None = None) -> av.container.InputContainer:
        """FFmpeg opens a file on a disk by itself, which is faster, but is never given a URL."""
        enter = self._files.enter_context
        file = Reader(path, enter(open_bytes(path))) if urls.is_url(path) else None
        return enter(open_container(path, gpu, file))

    def __enter__(self) -> Source:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    @functools.cached_property
    def frame_rate(self) -> Fraction:
        stream = self.stream
        # With a variable rate, FFmpeg's guess may be the clock's resolution. Where only some
        # frames are stamped, it may be the rate of the stamps.
        rates = (None if self.has_sparse_stamps else stream.guessed_rate, stream.average_rate, 25)
        guessed = next(Fraction(rate) for rate in rates if rate and rate <= _FASTEST_RATE)
        coded_rate = stream.codec_context.framerate
        if self._fields.are_possible and coded_rate and round(guessed / coded_rate) == 2:
            return Fraction(coded_rate)  # The container counts fields.
        if stream.average_rate and guessed < 1.25 * stream.average_rate:
            return guessed
        return usual_rate(guessed, [stamp * self.tick for stamp in self._time_stamps()])

    def _time_stamps(self) -> list[int]:
        """Of all frames if the file's index lists them, and otherwise of the first few."""
        entries: Any = self.stream.index_entries
        if len(entries) == self.stream.frames > 0:
            return [entry.timestamp for entry in entries]
        with Source(self.path) as fresh:
            packets = itertools.islice(fresh.demux(fresh.stream), _PACKETS_TO_MEASURE_RATE)
            return [packet.pts for packet in packets if packet.pts is not None]

    def decode(self, packet: av.Packet[Any] | None) -> list[av.VideoFrame]:
        """The frames that the decoder has ready after this packet. None drains it."""
        frames = self.decoder.decode(packet)
        for frame in frames:
            if self._is_ipt is None:  # Dolby Vision that is not YUV names no colour matrix.
                self._is_ipt = frame.colorspace == _UNSPECIFIED_MATRIX and (
                    self._codec_tag in _DOLBY_VISION_TAGS
                    or (
                        self.decoder.codec.canonical_name in ("hevc", "av1")
                        and "DOVI_METADATA" in frame.side_data
                    )
                )
            if self._is_ipt:
                frame.colorspace = dolby_vision.IPT
        return frames

    @functools.cached_property
    def sound(self) -> tuple[av.AudioStream, ...]:
        """The streams that can be decoded: the file's own or, on a P2 card, those beside it."""
        streams = list(self.container.streams.audio)
        if not streams and self.container.format.name == "mxf":
            for path in p2.files_of(self.path):
                with contextlib.suppress(UnreadableError, OSError):
                    streams += self._container(path).streams.audio
        return tuple(stream for stream in streams if stream.codec_context)

    def tags(self, *names: str) -> Iterator[str]:
        """The values of these tags, by name. The video stream's come before the file's."""
        owners: list[Any] = [self.stream, self.container, *self.container.streams]
        for name, owner in itertools.product(names, owners):
            yield from (text for key, text in owner.metadata.items() if key.lower() == name)

    def demux(self, *streams: av.stream.Stream) -> Iterator[av.Packet[Any]]:
        """Non-empty packets, skipping over damage. Each video packet holds a whole picture."""
        packets = self._packets(streams)
        if self.has_sparse_stamps:
            packets = _without_borrowed_stamps(packets, self.stream)
        return self._fields.joined(packets, self.stream) if self._fields.are_possible else packets

    def position(self, packet: av.Packet[Any]) -> int | None:
        """Where the packet that was just read begins in the file."""
        is_joined = packet.pos is None and packet.stream is self.stream
        return self._fields.position if is_joined else packet.pos

    def _packets(self, streams: tuple[av.stream.Stream, ...]) -> Iterator[av.Packet[Any]]:
        errors = position = 0
        while errors < _ERRORS_IN_A_ROW:
            try:
                for packet in self.container.demux(*streams):
                    errors = 0
                    if self.clock_may_restart and packet.pos and packet.stream is self.stream:
                        if packet.pos < position:  # left over from before its packet id changed
                            continue
                        position = packet.pos
                    if packet.size:
                        if self.is_avi and packet.stream is self.stream:
                            self._follow_index(packet)
                        yield packet
                return
            except IndexError:  # PyAV, at the end of a file in which a new stream has appeared
                return
            except av.FFmpegError as error:
                if isinstance(error, OSError):
                    self.disk_error = error
                errors += 1
                self.read_errors += 1

    def _follow_index(self, packet: av.Packet[Any]) -> None:
        """AVI has no time stamps. FFmpeg counts packets, so after a hole it runs early."""
        entries: Any = self.stream.index_entries
        after = bisect.bisect(entries, packet.pos or 0, key=lambda entry: entry.pos)
        if after and packet.dts is not None:
            lost = entries[after - 1].timestamp - packet.dts
            if lost > 0:
                packet.dts += lost
                packet.pts = None if packet.pts is None else packet.pts + lost
                self.read_errors += 1

    def packets_from(
        self, landmark: Landmarks, *others: av.stream.Stream
    ) -> Iterator[av.Packet[Any]]:
        """The video's packets from a landmark on, with those of other streams among them."""
        own = tuple(stream for stream in others if stream.container.name == self.path)
        packets = self._packets_from(landmark, own)
        apart = [stream for stream in others if stream not in own]
        return p2.interleaved(packets, apart) if apart else packets

    def _packets_from(
        self, landmark: Landmarks, others: tuple[av.stream.Stream, ...]
    ) -> Iterator[av.Packet[Any]]:
        [(ordinal, pts, position)] = landmark[["ordinal", "pts", "position"]].tolist()
        if ordinal:
            with contextlib.suppress(av.FFmpegError):
                if packets := self._seek(pts, position, others):
                    return packets
            # Some files have no usable index. Counting from the start always works.
            indexes = [stream.index for stream in others]
            self._open()
            others = tuple(self.container.streams[index] for index in indexes)
        packets = self.demux(self.stream, *others)
        for _ in itertools.islice((p for p in packets if p.stream is self.stream), ordinal):
            pass
        return packets

    def _seek(
        self, pts: int, position: int, others: tuple[av.stream.Stream, ...]
    ) -> Iterator[av.Packet[Any]] | None:
        if self.clock_may_restart:
            # Times may repeat in these files, and seeking by time lands late.
            self.container.seek(max(0, position - _RUN_UP_BYTES), unsupported_byte_offset=True)
        else:
            self.container.seek(pts, stream=self.stream)
        packets = self.demux(self.stream, *others)
        for packet in packets:
            if packet.stream is not self.stream:
                continue
            if packet.pts == pts and packet.is_keyframe:
                return itertools.chain([packet], packets)
            if (self.position(packet) or 0) > position:
                break
        return None


def _without_borrowed_stamps(
    packets: Iterator[av.Packet[Any]], video: av.VideoStream
) -> Iterator[av.Packet[Any]]:
    """FFmpeg sometimes gives a frame's stamps to the unstamped frame before it too."""
    held = None
    for packet in packets:
        if packet.stream is not video:
            yield packet
            continue
        if held is not None:
            if held.dts == packet.dts:
                held.dts = held.pts = None
            yield held
        held = packet
    if held is not None:
        yield held
