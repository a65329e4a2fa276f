"""CEA-608 closed captions: commands that draw on a screen of text, which FFmpeg carries out."""

from __future__ import annotations

import contextlib
import itertools
from collections import defaultdict
from typing import Any

import av

from vindex.media.types import Cue

_CARRIER_CODECS = {"h264", "hevc", "mpeg2video"}
_MARK = b"GA94\x03"  # ATSC A/53. A count, a spare byte and commands of three bytes follow.
_HEADER_BYTES = 4096  # Captions come before a packet's picture.
_FIELDS = {0b100: 0, 0b101: 1}  # by the "valid" and "type" bits of a command's first byte
_FIRST_FIELD = 0xFC
_SECOND_CHANNEL, _PARITY = 0x08, 0x80  # bits of a control code's first byte
_LONGEST_SECONDS = 10.0  # A caption that is never wiped is not being said all that time.

Command = tuple[float, bytes]  # when it arrives, and its three bytes


class Captions:
    """Collects commands in any order, since pictures are not stored in the order that they show."""

    def __init__(self) -> None:
        self._commands: list[Command] = []
        self._is_captioned = False

    def add(self, time: float, data: bytes) -> None:
        for at in range(0, len(data) - 2, 3):
            is_padding = not (data[at + 1] | data[at + 2]) & ~_PARITY
            if data[at] & 0b111 in _FIELDS and not is_padding:
                self._commands.append((time, data[at : at + 3]))

    def add_picture(self, packet: av.Packet[Any], time: float) -> None:
        """A video decoder would hand these over too, but only by decoding every picture."""
        self._is_captioned = self._is_captioned or has_captions(packet)
        if self._is_captioned:  # A packet of two fields has more captions in its middle.
            for part in filter(None, bytes(packet).split(_MARK)[1:]):
                self.add(time, part[2 : 2 + 3 * (part[0] & 0x1F)])

    def channels(self, end: float) -> dict[int, list[Cue]]:
        """What is on screen, and when, for each of CC1 to CC4 that is in use."""
        commands = _by_channel(sorted(self._commands, key=lambda command: command[0]))
        return {number: _screens(commands[number], end) for number in sorted(commands)}


def has_captions(picture: av.Packet[Any]) -> bool:
    is_carrier = picture.stream.codec_context.name in _CARRIER_CODECS
    return is_carrier and _MARK in bytes(memoryview(picture)[:_HEADER_BYTES])


def plain_text(subtitle: Any) -> str:
    """FFmpeg gives every subtitle as an ASS event, whose ninth field is text with style codes."""
    from pysubs2 import SSAEvent

    event = SSAEvent(text=subtitle.ass.decode(errors="replace").split(",", 8)[-1])
    return "" if event.is_drawing else event.plaintext


def _by_channel(commands: list[Command]) -> dict[int, list[Command]]:
    """Separates the channels, and rewrites each as CC1, since FFmpeg cannot tell them apart.

    Each field carries two channels. A control code names one, and the letters after it are for it.
    """
    channels = defaultdict[int, list[Command]](list)
    current: list[int | None] = [1, None]  # for each field
    for time, (header, first, second) in commands:
        field, code = _FIELDS[header & 0b111], first & ~_PARITY
        if 0x10 <= code <= 0x1F:
            current[field] = 1 + 2 * field + bool(code & _SECOND_CHANNEL)
            if code & _SECOND_CHANNEL:
                first ^= _SECOND_CHANNEL | _PARITY
        elif field and 0 < code < 0x10:  # Data about the programme (XDS) follows, not captions.
            current[field] = None
        if channel := current[field]:
            channels[channel].append((time, bytes([_FIRST_FIELD, first, second])))
    return channels


def _screens(commands: list[Command], end: float) -> list[Cue]:
    """A line that is typed out letter by letter counts once, from its first letter."""
    decoder: Any = av.CodecContext.create("cc_dec", "r")
    decoder.options = {"real_time": "1", "real_time_latency_msec": "0", "pkt_timebase": "1/1"}
    changes: list[tuple[float, list[str]]] = []
    by_time = itertools.groupby(commands, lambda command: command[0])
    for number, (time, simultaneous) in enumerate(by_time):
        packet = av.Packet(b"".join(data for _, data in simultaneous))
        packet.pts = number + 1
        with contextlib.suppress(av.FFmpegError):
            for screen in decoder.decode(packet):
                lines = [line.strip() for line in plain_text(screen).splitlines()]
                is_typed = bool(changes) and _grows(changes[-1][1], lines)
                changes.append((changes.pop()[0] if is_typed else time, lines))
    return [
        Cue(start, min(stop, start + _LONGEST_SECONDS), "\n".join(lines))
        for (start, lines), (stop, _) in itertools.pairwise([*changes, (end, [])])
    ]


def _grows(before: list[str], after: list[str]) -> bool:
    return len(before) == len(after) > 0 and all(map(str.startswith, after, before))
