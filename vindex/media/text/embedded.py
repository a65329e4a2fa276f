"""Subtitle tracks and closed captions inside a container."""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict
from typing import Any

import av

from vindex.media.text.cea608 import Captions, plain_text
from vindex.media.text.cleanup import spoken
from vindex.media.types import Cue, Subtitles


class TextTracks:
    """Collects the cues of a container's text tracks while someone else reads its packets."""

    def __init__(self, container: av.container.InputContainer) -> None:
        self.streams = [
            stream
            for stream in container.streams.subtitles
            if stream.codec_context and stream.codec_context.codec.text_sub
        ]
        self._forced = {s.index for s in self.streams if s.disposition & s.disposition.forced}
        self._lines: dict[int, list[Cue]] = defaultdict(list)
        self._captions: dict[int, Captions] = defaultdict(Captions)

    def add(self, packet: av.Packet[Any], offset: float) -> None:
        if packet.stream not in self.streams or packet.pts is None:
            return
        start = float(packet.pts * packet.time_base) + offset
        if packet.stream.codec_context.name == "cc_dec":
            self._captions[packet.stream_index].add(start, bytes(packet))
            return
        seconds = float((packet.duration or 0) * packet.time_base)
        end = start + seconds if seconds >= 0 else math.inf  # It stays until the video ends.
        with contextlib.suppress(av.FFmpegError):
            for line in packet.decode():
                self._lines[packet.stream_index].append(Cue(start, end, plain_text(line)))

    def add_picture(self, packet: av.Packet[Any], time: float) -> None:
        self._captions[packet.stream_index].add_picture(packet, time)

    def tracks(self, origin: float = 0.0, end: float = math.inf) -> tuple[Subtitles, ...]:
        """Those that hold speech, timed from `origin`."""
        runs = self._lines | {index: one.screens(end) for index, one in self._captions.items()}
        tracks = (
            Subtitles(
                f"track {index}",
                spoken([Cue(c.start - origin, min(c.end, end) - origin, c.text) for c in cues]),
                index in self._forced,
            )
            for index, cues in runs.items()
        )
        return tuple(track for track in tracks if track.cues)
