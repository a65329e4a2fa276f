"""CEA-608 closed captions: commands that draw on a screen of text, which FFmpeg carries out."""

from __future__ import annotations

import contextlib
import itertools
from typing import Any

import av

from vindex.media.types import Cue

_CARRIERS = {"h264", "hevc", "mpeg2video"}
_MARK = b"GA94\x03"  # ATSC A/53. A count, a spare byte and commands of three bytes follow.
_HEADER_BYTES = 4096  # Captions come before a packet's picture.
_FIRST_FIELD, _PADDING = 0b100, b"\x80\x80"
_LONGEST_SECONDS = 10.0  # A caption that nothing wipes is not being said all that time.


class Captions:
    """Collects commands in any order, since pictures are not stored in the order that they show."""

    def __init__(self) -> None:
        self._commands: list[tuple[float, bytes]] = []
        self._is_captioned = False

    def add(self, time: float, commands: bytes) -> None:
        triples = (commands[at : at + 3] for at in range(0, len(commands) - 2, 3))
        kept = (one for one in triples if one[0] & 0b111 == _FIRST_FIELD and one[1:] != _PADDING)
        if useful := b"".join(kept):
            self._commands.append((time, useful))

    def add_picture(self, packet: av.Packet[Any], time: float) -> None:
        """A decoder would hand these over too, but only after decoding every picture."""
        self._is_captioned = self._is_captioned or has_captions(packet)
        if self._is_captioned:  # A packet of two fields has more captions in its middle.
            for part in filter(None, bytes(packet).split(_MARK)[1:]):
                self.add(time, part[2 : 2 + 3 * (part[0] & 0x1F)])

    def screens(self, end: float) -> list[Cue]:
        """What the screen holds, and when. A line that is typed out counts once."""
        if not self._commands:
            return []
        decoder: Any = av.CodecContext.create("cc_dec", "r")
        decoder.options = {"real_time": "1", "real_time_latency_msec": "0", "pkt_timebase": "1/1"}
        changes: list[tuple[float, list[str]]] = []
        for number, (time, commands) in enumerate(sorted(self._commands, key=lambda one: one[0])):
            packet = av.Packet(commands)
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


def has_captions(picture: av.Packet[Any]) -> bool:
    is_carrier = picture.stream.codec_context.name in _CARRIERS
    return is_carrier and _MARK in bytes(memoryview(picture)[:_HEADER_BYTES])


def plain_text(subtitle: Any) -> str:
    """FFmpeg gives every subtitle as an ASS event, whose ninth field is text with style codes."""
    from pysubs2 import SSAEvent

    event = SSAEvent(text=subtitle.ass.decode(errors="replace").split(",", 8)[-1])
    return "" if event.is_drawing else event.plaintext


def _grows(before: list[str], after: list[str]) -> bool:
    return len(before) == len(after) > 0 and all(map(str.startswith, after, before))
