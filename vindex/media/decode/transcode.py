"""Encodes a stretch of a video as H.264 and AAC, starting on its exact frame."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

from vindex.errors import UnreadableError, VindexError
from vindex.media.audio.sound import INTERLEAVE_SECONDS, Mix, Samples
from vindex.media.container.source import Source
from vindex.media.decode.convert import PictureConverter
from vindex.media.decode.seek import frames_from
from vindex.media.types import SAME_SECONDS, Landmarks

_SAMPLE_RATE = 48_000
_MOST_TRACKS = 64
_TICK = Fraction(1, 120_000)  # seconds: every usual frame lasts a whole number of them
_FRAGMENTED = {
    "movflags": "empty_moov+default_base_moof",
    "frag_duration": "250000",  # microseconds
    "flush_packets": "1",
}

# From when a frame comes and goes, and the ticks written so far, to the ticks of each copy of it.
_Pace = Callable[[float, float, int], list[int]]


@dataclass(frozen=True)
class _Quality:
    longest_side: int
    x264: dict[str, str]
    is_draft: bool


_EDIT = _Quality(8192, {"crf": "16", "preset": "veryfast"}, is_draft=False)
_PREVIEW = _Quality(960, {"crf": "26", "preset": "ultrafast", "g": "30"}, is_draft=True)


def clip(path: str, landmarks: Landmarks, start: float, end: float, target: str) -> Iterator[None]:
    """Worker task."""
    with Source(path) as source, av.open(target, "w", "mp4", {"movflags": "+faststart"}) as output:
        apart = [[stream] for stream in source.sound[:_MOST_TRACKS]]
        yield from _convert(source, landmarks, start, end, output, _EDIT, apart)


def preview(
    path: str, landmarks: Landmarks, start: float, end: float, track: int | None
) -> Iterator[bytes | None]:
    """Worker task. Yields a fragmented MP4 as it is made, with one audio track or all of them."""
    pipe = _Pipe()
    with Source(path) as source:
        streams = source.sound[:_MOST_TRACKS] if track is None else source.sound[track - 1 : track]
        if track and not streams:
            raise VindexError(f"There is no audio track {track}. There are {len(source.sound)}.")
        mixes = [streams] if streams else []
        with av.open(pipe, "w", "mp4", _FRAGMENTED) as output:
            for _ in _convert(source, landmarks, start, end, output, _PREVIEW, mixes):
                yield pipe.take()
    yield pipe.take()


class _Pipe:
    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes | None:
        data, self._parts = b"".join(self._parts), []
        return data or None


class VideoEncoder:
    """Pictures from `PictureConverter.standard`. Time is in ticks, by default of one frame."""

    def __init__(
        self,
        output: OutputContainer,
        rate: Fraction,
        x264: dict[str, str],
        tick: Fraction | None = None,
    ) -> None:
        self._output, self._tick, self.ticks = output, tick or 1 / rate, 0
        self._stream = output.add_stream("libx264", rate, dict(x264))
        codec = self._stream.codec_context
        codec.pix_fmt, codec.thread_type, codec.time_base = "yuv420p", "AUTO", self._tick
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709

    def add(self, picture: av.VideoFrame, ticks: int = 1) -> None:
        if not self.ticks:
            self._stream.width, self._stream.height = picture.width, picture.height
        picture.pts, picture.duration, picture.time_base = self.ticks, ticks, self._tick
        picture.pict_type = PictureType.NONE  # or the source's keyframes would be forced
        self._output.mux(self._stream.encode(picture))
        self.ticks += ticks

    def finish(self) -> None:
        self._output.mux(self._stream.encode())


class _SoundEncoder:
    def __init__(
        self,
        output: OutputContainer,
        streams: Sequence[av.AudioStream],
        start: float,
        end: float,
        quality: _Quality,
    ) -> None:
        self.mix = Mix(streams, start, end, _SAMPLE_RATE)
        self._output, self._is_draft, self._written = output, quality.is_draft, 0
        options = {"aac_coder": "fast"} if quality.is_draft else {}
        self._stream = output.add_stream(
            "aac", _SAMPLE_RATE, options, layout="stereo", bit_rate=192_000
        )

    def add(self, parts: Iterable[Samples]) -> None:
        for samples in parts:
            sound = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
            sound.sample_rate, sound.pts = _SAMPLE_RATE, self._written
            self._written += sound.samples
            self._mux(self._stream.encode(sound))

    def finish(self) -> None:
        self.add(self.mix.silence_until(math.inf))
        self._mux(self._stream.encode())

    def _mux(self, packets: list[av.Packet[Any]]) -> None:
        # Fragments have no edit list to hide the encoder's lead-in, which would delay the picture.
        self._output.mux([one for one in packets if not self._is_draft or (one.pts or 0) >= 0])


def _convert(
    source: Source,
    landmarks: Landmarks,
    start: float,
    end: float,
    output: OutputContainer,
    quality: _Quality,
    mixes: Sequence[Sequence[av.AudioStream]],
) -> Iterator[None]:
    """Each of `mixes` becomes one audio track."""
    rate, painter = source.frame_rate, PictureConverter(source.stream.sample_aspect_ratio)
    video = VideoEncoder(output, rate, quality.x264, _TICK if quality.is_draft else None)
    pace = _as_timed(start, end, rate) if quality.is_draft else _at_rate(start, end, rate)
    sounds = [_SoundEncoder(output, streams, start, end, quality) for streams in mixes]
    heard: list[tuple[av.Packet[Any], float]] = []
    streams, size = tuple(itertools.chain(*mixes)), None
    frames = frames_from(source, landmarks, start, streams, lambda *packet: heard.append(packet))
    for (shown, frame), (following, _) in itertools.pairwise(
        itertools.chain(frames, [(math.inf, None)])
    ):
        assert frame is not None
        picture = None
        for ticks in pace(shown, following, video.ticks):
            size = size or painter.fitted(frame, quality.longest_side)
            picture = picture or painter.standard(frame, *size, quality.is_draft)
            video.add(picture, ticks)
            yield None
        if size is None:
            continue  # The first picture fixes the file's header, so sound waits for it.
        for sound in sounds:
            for packet, offset in heard:
                sound.add(sound.mix.feed(packet, offset))
            if quality.is_draft:  # A player that streams would wait for sound that is missing.
                sound.add(sound.mix.silence_until(shown - 2 * INTERLEAVE_SECONDS))
        heard.clear()
        is_heard = all(sound.mix.is_full for sound in sounds)
        if following > end + (-SAME_SECONDS if is_heard else INTERLEAVE_SECONDS):
            break
    if size is None:
        raise UnreadableError(f"nothing decodes at {start:.1f} s")
    video.finish()
    for sound in sounds:
        sound.finish()


def _at_rate(start: float, end: float, rate: Fraction) -> _Pace:
    """A tick is a frame. One that begins at `start` or ends at `end` is kept, however brief."""
    count = max(1, round((end - start) * rate))

    def pace(shown: float, following: float, written: int) -> list[int]:
        # Each is sampled a little after it begins, which forgives rounded time stamps.
        due = count if following > end else math.ceil((following - start) * rate - 0.25)
        is_last = shown < end - SAME_SECONDS and following == math.inf
        is_edge = min(abs(shown - start), abs(following - end)) <= SAME_SECONDS or is_last
        return [1] * max(min(due, count) - written, is_edge)

    return pace


def _as_timed(start: float, end: float, rate: Fraction) -> _Pace:
    """Every frame at its own time, so that a player knows which it shows.

    One that is held is repeated, since browsers take a long frame for a hole.
    """

    def pace(shown: float, following: float, written: int) -> list[int]:
        if written and shown > end - SAME_SECONDS:
            return []
        until = end if following > end - SAME_SECONDS else following
        ticks = max(0, round((until - start) / _TICK) - written)
        copies = min(ticks, max(1, round(ticks * _TICK * rate)))
        return [(ticks + copy) // copies for copy in range(copies)]

    return pace
