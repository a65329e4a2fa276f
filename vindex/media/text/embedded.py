"""Subtitle tracks and closed captions inside a container."""

from __future__ import annotations

import contextlib
import math
import re
from collections import defaultdict
from typing import Any

import av

from vindex.errors import UnreadableError
from vindex.media.text import subrip, ttml, webvtt_in_mp4
from vindex.media.text.cea608 import Captions, plain_text
from vindex.media.text.cleanup import spoken
from vindex.media.types import Cue, Subtitles

_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f]")


class TextTracks:
    """Collects the cues of a container's text tracks while the caller reads its packets."""

    def __init__(self, container: av.container.InputContainer) -> None:
        self.streams = webvtt_in_mp4.streams(container) + [
            stream
            for stream in container.streams.subtitles
            if not stream.codec_context or stream.codec_context.codec.text_sub
        ]
        self._forced = {s.index for s in self.streams if s.disposition & s.disposition.forced}
        self._cues: dict[int, list[Cue]] = defaultdict(list)
        self._captions: dict[int, Captions] = defaultdict(Captions)

    def add(self, packet: av.Packet[Any], offset: float) -> None:
        """`offset` is the seconds to add to the packet's own time."""
        if packet.stream not in self.streams or packet.pts is None:
            return
        start = float(packet.pts * packet.time_base) + offset
        seconds = float((packet.duration or 0) * packet.time_base)
        end = start + seconds if seconds >= 0 else math.inf  # It stays until the video ends.
        index, codec = packet.stream_index, packet.stream.codec_context
        with contextlib.suppress(av.FFmpegError, UnicodeDecodeError, UnreadableError):
            if packet.stream.type == "data":
                webvtt_in_mp4.add_sample(self._cues[index], bytes(packet), start, end)
            elif not codec:
                self._cues[index] += _without_decoder(bytes(packet).decode(), start, end, offset)
            elif codec.name == "cc_dec":
                self._captions[index].add(start, bytes(packet))
            else:
                self._cues[index] += [Cue(start, end, plain_text(line)) for line in packet.decode()]

    def add_picture(self, packet: av.Packet[Any], time: float) -> None:
        self._captions[packet.stream_index].add_picture(packet, time)

    def tracks(self, origin: float = 0.0, end: float = math.inf) -> tuple[Subtitles, ...]:
        """The tracks that hold speech, timed from `origin`."""
        found = [(index, f"track {index}", cues) for index, cues in self._cues.items()]
        for index, captions in self._captions.items():
            found += [(index, f"track {index} CC{n}", c) for n, c in captions.channels(end).items()]
        tracks = (
            Subtitles(
                name,
                spoken([Cue(c.start - origin, min(c.end, end) - origin, c.text) for c in cues]),
                index in self._forced,
            )
            for index, name, cues in found
        )
        return tuple(track for track in tracks if track.cues)


def _without_decoder(text: str, start: float, end: float, offset: float) -> list[Cue]:
    """FFmpeg has no decoder for TTML in MP4, or for Matroska's `S_TEXT/WEBVTT`."""
    if ttml.NAMESPACE.search(text):  # A whole document, on the track's clock.
        return [Cue(c.start + offset, c.end + offset, c.text) for c in ttml.parse(text).cues]
    return [] if _CONTROL_CHARACTER.search(text) else [Cue(start, end, subrip.plain_text(text))]
