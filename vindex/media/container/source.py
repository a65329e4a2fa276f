"""Opens a video file, and reads its packets with the times at which a player shows them.

Every read of a video's bytes starts in `system.disk.open_bytes` or `_open_container`.
"""

from __future__ import annotations

import bisect
import contextlib
import functools
import io
import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, BinaryIO, cast

import av
import av.format
import av.stream
import numpy as np
from av.codec.hwaccel import HWAccel

from vindex.errors import UnreadableError
from vindex.media.audio import p2
from vindex.media.container import boxes, formats
from vindex.media.container.fields import Fields
from vindex.media.container.frame_rate import usual_rate
from vindex.media.decode import dolby_vision
from vindex.media.types import Landmarks
from vindex.storage import urls
from vindex.system import limits
from vindex.system.disk import open_bytes

# Only containers that hold their own pictures. Playlists and reference files (hls, concat, dash,
# imf, image2) would make FFmpeg open other files or addresses.
_CONTAINERS = (
    "mov,matroska,avi,asf,flv,mpeg,mpegts,mpegvideo,mxf,gxf,lxf,dv,gif,ogg,rm,nut,ivf,wtv,h264,"
    "hevc,vvc,vc1,obu,av1,m4v,h263,mjpeg,dnxhd,dirac,yuv4mpegpipe,cine,dhav,nsv,bink,smk,flic"
)
_COVER_ART = av.stream.Disposition.attached_pic | av.stream.Disposition.timed_thumbnails
_TS_DISCONT: Any = av.format.Flags.ts_discont.value
_JUMP_SECONDS = 10.0  # In a broadcast stream, a longer gap is a new clock rather than a pause.
_RUN_UP_BYTES = 1 << 16  # A parser that starts in mid-stream needs these to synchronise.
_READ_BYTES = 1 << 16
_FASTEST_RATE = 960
_PACKETS_TO_MEASURE_RATE = 120
_MOST_STILLS, _SLOWEST_MOVING_RATE = 8, 2  # what tells a track of photographs from a video
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own ignore transparency.
_DOLBY_VISION_TAGS = ("dvh1", "dvhe", "dva1", "dvav", "dav1")
_UNSPECIFIED_MATRIX = 2
_ERRORS_IN_A_ROW = 200


class NotVideoError(UnreadableError):
    """The file is audio, a photograph or something else. That is not reported as a failure."""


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
                retagged, tag = _Stream(self.path, file, offset, b"av01"), "dav1"
                self.container = enter(_open_container(self.path, self._gpu, retagged))
        self.stream = _main_stream(self.container)
        self.decoder = _decoder(self.stream)
        self._codec_tag = tag or _codec_tag(self.stream)

    def _container(self, path: str, gpu: int | None = None) -> av.container.InputContainer:
        """FFmpeg opens a file on a disk by itself, which is faster, but is never given a URL."""
        enter = self._files.enter_context
        file = _Stream(path, enter(open_bytes(path))) if urls.is_url(path) else None
        return enter(_open_container(path, gpu, file))

    def __enter__(self) -> Source:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    @functools.cached_property
    def frame_rate(self) -> Fraction:
        stream = self.stream
        # With a variable rate, FFmpeg's guess may be the clock's resolution.
        rates = (stream.guessed_rate, stream.average_rate, 25)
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

    def moving_pictures(self) -> list[av.VideoStream]:
        return [s for s in _pictures(self.container) if s.codec_context and _moves(s)]

    def tags(self, *names: str) -> Iterator[str]:
        """The values of these tags, by name. The video stream's come before the file's."""
        owners: list[Any] = [self.stream, self.container, *self.container.streams]
        for name, owner in itertools.product(names, owners):
            yield from (text for key, text in owner.metadata.items() if key.lower() == name)

    def demux(self, *streams: av.stream.Stream) -> Iterator[av.Packet[Any]]:
        """Non-empty packets, skipping over damage. Each video packet holds a whole picture."""
        packets = self._packets(streams)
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
        if (
            self.clock_may_restart
        ):  # Times may repeat in these files, and seeking by time lands late.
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


class Clock:
    """Turns the time stamps of packets, seen in file order, into one unbroken time line."""

    def __init__(self, source: Source, first_time: float = 0.0) -> None:
        self._tick, self._may_restart = source.tick, source.clock_may_restart
        self._source = source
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
        pts = dts if packet.pts is None else packet.pts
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


def stream_key(stream: av.stream.Stream) -> tuple[str, int]:
    """Identifies a stream across files, and after its file has been opened again."""
    return stream.container.name, stream.index


def landmark_before(landmarks: Landmarks, time: float) -> Landmarks:
    index = max(0, int(np.searchsorted(landmarks["whole"], time, side="right")) - 1)
    return landmarks[index : index + 1]


class _Stream(io.RawIOBase):
    """A file for FFmpeg to read. With a `patch`, it reads as if those bytes were at `offset`."""

    def __init__(self, name: str, file: BinaryIO, offset: int = 0, patch: bytes = b"") -> None:
        self.name, self._file, self._offset, self._patch = name, file, offset, patch
        file.seek(0)

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        # FFmpeg offers a buffer of up to seconds of video. Filling it would fetch unwanted bytes.
        start, data = self._file.tell(), bytearray(self._file.read(min(size, _READ_BYTES)))
        for index, byte in enumerate(self._patch, self._offset - start):
            if 0 <= index < len(data):
                data[index] = byte
        return bytes(data)


def _open_container(
    path: str, gpu: int | None = None, file: _Stream | None = None
) -> av.container.InputContainer:
    options = {
        "format_whitelist": _CONTAINERS,
        "protocol_whitelist": "file",
        "merge_pmt_versions": "1",  # keeps a broadcast in one stream when its packet id changes
    }
    # A codec that NVDEC lacks is decoded by the CPU. Other frames stay on the device.
    nvdec = (
        None
        if gpu is None
        else HWAccel("cuda", gpu, allow_software_fallback=True, is_hw_owned=True)
    )
    try:
        return av.open(
            file or path, "r", container_options=options, hwaccel=nvdec, metadata_errors="replace"
        )
    except (av.FFmpegError, OSError):
        with open_bytes(path) as raw:  # If this fails too, the disk is at fault, not the file.
            is_empty = not raw.read(1)
        suffix = formats.extension(path)
        if formats.kind_of(suffix) is not formats.Kind.VIDEO:
            raise NotVideoError("it is not a video") from None
        if suffix in formats.CAMERA_RAW:
            reason = f"camera raw (.{suffix}) cannot be decoded: index a proxy in its place"
        elif is_empty:
            reason = "the file is empty"
        else:
            reason = "it does not open as a video: it is unfinished, damaged or something else"
        raise UnreadableError(reason) from None


def _pictures(container: av.container.InputContainer) -> list[av.VideoStream]:
    return [s for s in container.streams.video if not s.disposition & _COVER_ART]


def _moves(stream: av.VideoStream) -> bool:
    """False for a track of photographs, such as the stills of a motion photo."""
    is_slow = 0 < (stream.average_rate or 0) < _SLOWEST_MOVING_RATE
    return not is_slow and not 0 < stream.frames <= _MOST_STILLS


def _decoder(stream: av.VideoStream) -> av.VideoCodecContext:
    default = stream.codec_context
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    if default.name not in _ALPHA_DECODERS or tags.get("alpha_mode") != "1":
        return default
    return cast(av.VideoCodecContext, av.CodecContext.create(_ALPHA_DECODERS[default.name], "r"))


def _codec_tag(stream: av.VideoStream) -> str:
    try:
        return stream.codec_context.codec_tag
    except UnicodeDecodeError:  # It need not be text.
        return ""


def _main_stream(container: av.container.InputContainer) -> av.VideoStream:
    streams = _pictures(container)
    if not streams:
        if formats.extension(container.name) in formats.CAMERA_RAW or not container.streams:
            raise UnreadableError("it holds no stream that can be decoded")
        raise NotVideoError("it has no video stream")
    decodable = [s for s in streams if s.codec_context is not None]
    if not decodable:
        raise UnreadableError("there is no decoder for its video codec: index a proxy in its place")
    # A second stream is a preview, a depth map, a poster or another angle. Ties go to the first.
    stream = max(
        decodable,
        key=lambda s: (
            _moves(s),
            s.frames != 1,
            s.width * s.height,
            bool(s.disposition & s.disposition.default),
        ),
    )
    if stream.width * stream.height > limits.PICTURE_PIXELS:
        raise UnreadableError(
            f"its pictures are {stream.width}x{stream.height}; "
            f"the limit is {limits.PICTURE_PIXELS:,} pixels"
        )
    return stream
