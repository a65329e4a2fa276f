"""The timecode of a file's first frame. FFmpeg gives its label, but not the rate it counts at."""

from __future__ import annotations

import contextlib
import math
import re
import struct
from fractions import Fraction
from typing import BinaryIO

from vindex.errors import VindexError
from vindex.media.container.boxes import Extent, boxes, sample_tables
from vindex.media.container.source import Source
from vindex.media.metadata.timecode import Timecode

_TMCD = struct.Struct(">12x4s12xIIIB")  # kind, flags, time scale, frame duration, frames a second
# The key of a timecode component, and then its rounded base (SMPTE ST 377-1).
_MXF_BASE = re.compile(
    re.escape(bytes.fromhex("060e2b34025301010d01010101011400")) + b".{,256}?\x15\x02\0\x02(..)",
    re.DOTALL,
)
_MXF_HEADER_BYTES = 1 << 20
_FASTEST_SONY_BASE = 30


def in_quicktime_track(file: BinaryIO) -> Timecode | None:
    """Read here, since FFmpeg gives up on a drop-frame flag at a rate that has no such thing."""
    size = file.seek(0, 2)
    with contextlib.suppress(struct.error, StopIteration, ZeroDivisionError):
        for table in sample_tables(file):
            file.seek(next(boxes(file, table, b"stsd"))[0])
            kind, flags, scale, duration, base = _TMCD.unpack(file.read(_TMCD.size))
            if kind == b"tmcd":
                rate = Fraction(scale, duration)
                if base and base not in (math.floor(rate), round(rate)):  # one count a frame pair
                    rate *= Fraction(base, round(rate))
                file.seek(min(size, _first_sample(file, table)))
                [count] = struct.unpack(">i", file.read(4))
                return Timecode.counted(count, rate, bool(flags & 1)) if rate >= 1 else None
    return None


def _first_sample(file: BinaryIO, table: Extent) -> int:
    for kind, width in ((b"stco", 4), (b"co64", 8)):
        for start, _ in boxes(file, table, kind):
            file.seek(start + 8)
            return int.from_bytes(file.read(width))
    raise StopIteration


def in_tags(source: Source, file: BinaryIO) -> Timecode | None:
    rate = source.frame_rate
    for label in source.tags("timecode"):
        for base in (_base(source, file), round(rate)):
            with contextlib.suppress(VindexError, ZeroDivisionError):
                return Timecode.parse(label, rate * base / round(rate) or rate)
    return None


def _base(source: Source, file: BinaryIO) -> int:
    base, kind = round(source.frame_rate), source.container.format.name
    if kind == "mxf":
        file.seek(0)
        found = _MXF_BASE.search(file.read(_MXF_HEADER_BYTES))
        return int.from_bytes(found[1]) if found else base
    # Outside a timecode track, only Sony's `rtmd` stream has one. It counts 50p as 25.
    if any("timecode" in stream.metadata for stream in source.container.streams.data):
        return base // max(1, math.ceil(base / _FASTEST_SONY_BASE))
    return base
