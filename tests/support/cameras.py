"""Small files with the traits of cameras' own, where ffmpeg alone cannot write them."""

import itertools
import re
import struct
from fractions import Fraction

import av
import numpy as np

from tests.support.programs import ffmpeg
from vindex.media.container.survey import survey

TINY = "-c:v libx264 -preset ultrafast"


def shoot(path, options="", rate=25, seconds=8, size="64x36", inputs="", edit=None):
    source = f"-f lavfi -i color=gray:s={size}:r={rate}:d={seconds}"
    ffmpeg(f"{source} {inputs} {TINY} {options}", path)
    if edit:
        path.write_bytes(edit(path.read_bytes()))
    return path


def surveyed(path):
    [result] = filter(None, survey(str(path)))
    return result


def _tmcd(data):
    """Where the description of the timecode track begins, after its size."""
    return re.search(b"stsd.{12}tmcd", data, re.DOTALL).end() - 4


def _sample(data):
    at = data.index(b"stco", _tmcd(data)) + 12
    return int.from_bytes(data[at : at + 4])


def _put(data, at, new):
    return data[:at] + new + data[at + len(new) :]


def timecode_track(count, scale, duration, base, drop_frame=False):
    """Rewrites the track that `-timecode` made."""

    def edit(data):
        described = struct.pack(">IIIB", drop_frame, scale, duration, base)
        return _put(_put(data, _tmcd(data) + 16, described), _sample(data), count.to_bytes(4))

    return edit


def sony(hours, minutes, seconds, frames):
    """Turns that track into Sony's `rtmd`, with its sample at the end of the file."""

    def edit(data):
        at = data.index(b"stco", _tmcd(data)) + 12
        sample = bytes([0] * 13 + [hours, minutes, seconds, 0, frames])
        data = _put(_put(data, at, (len(data) + 8).to_bytes(4)), _tmcd(data), b"rtmd")
        data = data.replace(b"tref", b"free").replace(b"tmcd", b"meta")
        return data + struct.pack(">I4s", 8 + len(sample), b"free") + sample

    return edit


def _unit(head, *parts):
    """An H.264 unit from strings of bits, whole numbers (exponential-Golomb) and aligned bytes."""
    data, bits = b"", ""
    for part in (*parts, "1", b""):
        if isinstance(part, bytes):
            size = -(-len(bits) // 8)
            data, bits = data + int(bits.ljust(8 * size, "0"), 2).to_bytes(size) + part, ""
        else:
            bits += part if isinstance(part, str) else f"{part + 1:b}".zfill(_width(part))
    return b"\0\0\0\1" + bytes([head]) + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", data)


def _width(number):
    return 2 * (number + 1).bit_length() - 1


def field_coded(path, greys, note=b""):
    """50 fields a second in the order I B B P B B P B B, which x264 cannot write.

    Each group of nine frames has one of the greys. `note` goes into an SEI unit before each.
    """
    timing = "10000" + "1" + f"{1:032b}{50:032b}" + "100011"
    sequence = (f"{77:08b}{0:08b}{30:08b}", 0, 4, 0, 4, 2, "0", 3, 0, "0010", timing)
    setup = _unit(0x67, *sequence, 0, 0, 9, 9, 1, 3)
    setup += _unit(0x68, 0, 0, "00", 0, 0, 0, "000", 0, 0, 0, "000")
    setup += _unit(0x06, f"{5:08b}{len(note):08b}", note) if note else b""
    data = b""
    for (number, grey), trio, shown, bottom in itertools.product(
        enumerate(greys), range(3), (2, 0, 1), (0, 1)
    ):
        kind = "B" if shown < 2 else "P" if trio else "I"
        is_key = kind == "I" and not bottom
        parts = [0, 5 + "PBI".index(kind), 0, f"{trio + (kind == 'B'):08b}1{bottom}"]
        parts += [number] * is_key + [f"{6 * trio + 2 * shown + bottom:08b}"]
        parts += [{"B": "1000", "P": "000", "I": "0" * (1 + is_key)}[kind], 0]
        block = np.repeat([grey, 128], [256, 128]).astype(np.uint8).tobytes()
        parts += [25, block] * 4 if kind == "I" else [4]
        head = 0x65 if is_key else 0x01 if kind == "B" else 0x61
        data += _unit(9, "111") + setup * is_key + _unit(head, *parts)
    (raw := path.with_suffix(".h264")).write_bytes(data)
    with av.open(str(raw)) as fields, av.open(str(path), "w", "mpegts") as stream:
        video = stream.add_stream_from_template(fields.streams.video[0])
        for n, packet in enumerate(packet for packet in fields.demux() if packet.size):
            packet.stream, packet.time_base = video, Fraction(1, 50)
            packet.pts, packet.dts, packet.duration = n + (6 if n % 6 < 2 else 0), n, 1
            stream.mux(packet)
    return path
