"""Field-coded H.264, as 1080i camcorders write it: each packet holds half a picture."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av

_START_CODE = re.compile(b"\0\0\1")
_SLICES, _SEQUENCE = (1, 5), 7  # types of NAL unit
_HIGH_PROFILES = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}
_SEQUENCE_BYTES, _SLICE_BYTES = 1024, 24  # enough for what is read of each header


@dataclass(frozen=True)
class _Field:
    frame_number: int
    is_bottom: bool


class Fields:
    """Joins the two fields of each frame, so that every packet is a picture, as in other video."""

    def __init__(self, stream: av.VideoStream) -> None:
        codec = stream.codec_context
        setup = bytes(codec.extradata or b"") if codec.name == "h264" else b""
        # MP4 and Matroska put a length before each unit, where the others put a start code.
        self._length_bytes = 1 + setup[4] % 4 if len(setup) > 8 and setup[0] == 1 else 0
        self._number_bits: int | None = None  # None while the video is coded in whole frames
        self._read(memoryview(b"\0\0\1" + setup[8:] if self._length_bytes else setup), 0)
        self.are_possible = self._number_bits is not None
        self.position: int | None = None  # of the packet just made, which PyAV cannot hold

    def joined(
        self, packets: Iterator[av.Packet[Any]], stream: av.VideoStream
    ) -> Iterator[av.Packet[Any]]:
        held: tuple[av.Packet[Any], _Field] | None = None
        for packet in packets:
            if packet.stream is not stream:
                yield packet
                continue
            field = self._read(memoryview(packet), self._length_bytes)
            if held:
                (first, half), held = held, None
                # After a seek, the first to come may be a second field. A keyframe sets that right.
                is_fresh_start = packet.is_keyframe and not first.is_keyframe
                if field == _Field(half.frame_number, not half.is_bottom) and not is_fresh_start:
                    self.position = first.pos
                    yield _frame_of(first, packet)
                    self.position = None
                    continue
                yield first
            if field:
                held = packet, field
            else:
                yield packet
        if held:
            yield held[0]

    def _read(self, data: memoryview, length_bytes: int) -> _Field | None:
        """The field that the first slice belongs to (ITU-T H.264, 7.3.3)."""
        with contextlib.suppress(ValueError):  # A damaged header is the decoder's to report.
            for unit in filter(None, _units(data, length_bytes)):
                if unit[0] % 32 == _SEQUENCE:
                    self._number_bits = _frame_number_bits(_Bits(unit[1:_SEQUENCE_BYTES]))
                elif unit[0] % 32 in _SLICES:
                    if self._number_bits is None:
                        break
                    bits = _Bits(unit[1:_SLICE_BYTES])
                    bits.skip_numbers(3)
                    number = bits.take(self._number_bits)
                    return _Field(number, bool(bits.take(1))) if bits.take(1) else None
        return None


def _frame_of(first: av.Packet[Any], second: av.Packet[Any]) -> av.Packet[Any]:
    frame: av.Packet[Any] = av.Packet(first.size + second.size)
    frame.update(bytes(first) + bytes(second))
    frame.stream, frame.time_base = first.stream, first.time_base
    frame.pts, frame.dts, frame.is_keyframe = first.pts, first.dts, first.is_keyframe
    frame.duration = (first.duration or 0) + (second.duration or 0)
    return frame


def _units(data: memoryview, length_bytes: int) -> Iterator[memoryview]:
    """The NAL units. Each runs on to the end of the data, since only its header is read."""
    if not length_bytes:
        yield from (data[code.end() :] for code in _START_CODE.finditer(data))
    while length_bytes and data:
        yield data[length_bytes:]
        data = data[length_bytes + int.from_bytes(data[:length_bytes]) :]


class _Bits:
    def __init__(self, data: memoryview) -> None:
        self._rest = "".join(f"{byte:08b}" for byte in unescaped(bytes(data)))

    def take(self, count: int) -> int:
        taken, self._rest = self._rest[:count], self._rest[count:]
        return int(taken, 2)

    def number(self) -> int:
        """Exponential-Golomb."""
        return self.take(2 * self._rest.index("1") + 1) - 1

    def skip_numbers(self, count: int) -> None:
        for _ in range(count):
            self.number()


def unescaped(data: bytes) -> bytes:
    """Without the bytes that keep start codes out of a unit."""
    return data.replace(b"\0\0\3", b"\0\0")


def _frame_number_bits(bits: _Bits) -> int | None:
    """From a sequence parameter set (7.3.2.1.1); None if it rules fields out."""
    profile = bits.take(24) >> 16
    bits.skip_numbers(1)
    if profile in _HIGH_PROFILES:
        is_444 = bits.number() == 3
        if is_444 and bits.take(1):  # Separate colour planes, which FFmpeg does not decode.
            return None
        bits.skip_numbers(2)
        for index in range((12 if is_444 else 8) * (bits.take(2) % 2)):
            if bits.take(1):
                _skip_scaling_list(bits, 16 if index < 6 else 64)
    number_bits, order_type = bits.number() + 4, bits.number()
    if order_type == 0:
        bits.skip_numbers(1)
    elif order_type == 1:
        bits.take(1)
        bits.skip_numbers(2)
        bits.skip_numbers(bits.number())
    bits.skip_numbers(1)
    bits.take(1)
    bits.skip_numbers(2)
    return None if bits.take(1) else number_bits


def _skip_scaling_list(bits: _Bits, size: int) -> None:
    scale = 8
    for _ in range(size):
        code = bits.number()
        scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
        if not scale:
            return
