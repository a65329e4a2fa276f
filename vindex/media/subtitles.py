"""Subtitle tracks and closed captions inside a container, and what makes cues into speech."""

from __future__ import annotations

import contextlib
import math
import re
from collections import Counter, defaultdict
from typing import Any

import av

from vindex.media.captions import Captions, plain_text
from vindex.media.tracks import Subtitles
from vindex.media.video import Cue

_TOUCHING_SECONDS, _ROLLING_LINES = 0.05, 4
_NUMBER = re.compile(r"(?<![^\W_])[-+]?\d+(?:\.\d+)?")
_INSTRUMENT = re.compile(
    r"\b(gps|iso|ev|ss|fnum|shutter|barometer|lat|lon|latitude|longitude|altitude|\w+cnt)\b", re.I
)
_LOG_NUMBERS, _LOG_CUES, _LOG_SHARE = 3, 4, 0.8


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


def spoken(cues: list[Cue]) -> tuple[Cue, ...]:
    """In order of time, on one line each, without the empty and the never shown.

    Rolling captions carry a line over into the next cue, where it is not said again.
    """
    tidy, shown, until = [], list[str](), -math.inf
    for cue in sorted(cues, key=lambda cue: cue.start):
        lines = [" ".join(line.split()) for line in cue.text.splitlines() if line.strip()]
        start, carried = max(0.0, cue.start), 0
        if abs(cue.start - until) < _TOUCHING_SECONDS:
            counts = range(min(len(lines), len(shown), _ROLLING_LINES), 0, -1)
            carried = next((count for count in counts if lines[:count] == shown[-count:]), 0)
            if carried == len(lines) and cue.end - cue.start > _TOUCHING_SECONDS:
                carried = 0  # Nothing rolls in, so it is said twice.
        if lines[carried:] and cue.end > start:
            tidy.append(Cue(start, cue.end, " ".join(lines[carried:])))
        shown, until = lines, cue.end
    return () if _is_log([cue.text for cue in cues if cue.text.strip()]) else tuple(tidy)


def _is_log(texts: list[str]) -> bool:
    """Drones and dashboard cameras save readings as subtitles: one form, filled in many times."""
    readings = [text for text in texts if len(_NUMBER.findall(text)) >= _LOG_NUMBERS]
    named = sum(len(_INSTRUMENT.findall(text)) > 1 for text in readings)
    forms = Counter("".join(filter(str.isalpha, text)) for text in readings)
    repeated = max((count for count in forms.values() if count >= _LOG_CUES), default=0)
    return max(named, repeated) > _LOG_SHARE * len(texts)
