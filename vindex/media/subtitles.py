"""Subtitles, from text tracks inside a video and from files beside it."""

from __future__ import annotations

import contextlib
import io
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

from vindex.errors import UnreadableError
from vindex.media.video import Cue
from vindex.system import limits

_TOUCHING_SECONDS, _ROLLING_LINES = 0.05, 4


class TextTracks:
    """Collects the cues of a container's text tracks while someone else reads its packets."""

    def __init__(self, container: av.container.InputContainer) -> None:
        self.streams = [
            stream
            for stream in container.streams.subtitles
            if stream.codec_context and stream.codec_context.codec.text_sub
        ]
        self._lines: dict[int, list[Cue]] = defaultdict(list)

    def add(self, packet: av.Packet[Any], offset: float) -> None:
        if packet.stream not in self.streams or packet.pts is None:
            return
        start = float(packet.pts * packet.time_base) + offset
        end = start + float((packet.duration or 0) * packet.time_base)
        with contextlib.suppress(av.FFmpegError):
            for line in packet.decode():
                # The last of an ASS event's nine fields is its text, with style codes.
                text = line.ass.decode(errors="replace").split(",", 8)[-1]
                self._lines[packet.stream_index].append(Cue(start, end, text))

    def cues(self, origin: float) -> tuple[tuple[Cue, ...], ...]:
        if not self._lines:
            return ()
        from pysubs2 import SSAEvent

        return tuple(
            _tidy(
                [
                    Cue(cue.start - origin, cue.end - origin, SSAEvent(text=cue.text).plaintext)
                    for cue in lines
                ]
            )
            for lines in self._lines.values()
        )


def read_file(path: str) -> Iterator[tuple[Cue, ...]]:
    """Worker task. Yields the cues of an .srt, .vtt or .ass file."""
    import html

    import charset_normalizer
    import pysubs2

    if Path(path).stat().st_size > limits.SUBTITLE_FILE_BYTES:
        raise UnreadableError(f"it is over the limit of {limits.SUBTITLE_FILE_BYTES >> 20} MB")
    text = charset_normalizer.from_path(path).best()
    if text is None:
        raise UnreadableError("it is not text")
    lines = "\n".join(str(text).splitlines()).lstrip()
    if lines.startswith("WEBVTT"):  # pysubs2 would take its notes and cue names for speech.
        with av.open(io.BytesIO(lines.encode()), "r", "webvtt") as container:
            tracks = TextTracks(container)
            for packet in container.demux():
                tracks.add(packet, offset=0)
        yield next(iter(tracks.cues(origin=0)), ())
        return
    try:
        events = pysubs2.SSAFile.from_string(lines)
    except (pysubs2.exceptions.Pysubs2Error, ValueError) as error:
        raise UnreadableError(f"it is not SubRip, WebVTT or ASS ({error})") from None
    yield _tidy(
        [Cue(e.start / 1000, e.end / 1000, html.unescape(e.plaintext)) for e in events if e.is_text]
    )


def _tidy(cues: list[Cue]) -> tuple[Cue, ...]:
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
    return tuple(tidy)
