"""Encodes stretches of video as H.264 and AAC, each starting on its exact frame."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

from vindex.errors import UnreadableError, VindexError
from vindex.media.audio.sound import INTERLEAVE_SECONDS, Mix, Samples
from vindex.media.container.source import Source
from vindex.media.decode.convert import PictureConverter, Pixels
from vindex.media.decode.seek import frames_from
from vindex.media.types import REEL_COMMENT, SAME_SECONDS, Landmarks

_SAMPLE_RATE = 48_000
_MOST_TRACKS = 64
_TICK = Fraction(1, 120_000)  # seconds: every usual frame lasts a whole number of them
_FAST_START = {"movflags": "+faststart"}
_FRAGMENTED = {
    "movflags": "empty_moov+default_base_moof",
    "frag_duration": "250000",  # microseconds
    "flush_packets": "1",
}

# Says how to write a frame. It takes the times at which the frame appears and is replaced, and the
# ticks written so far. It returns the length in ticks of each copy to write, perhaps none.
_Pace = Callable[[float, float, int], list[int]]


@dataclass(frozen=True)
class _Quality:
    longest_side: int
    x264: dict[str, str]
    is_draft: bool


_EDIT = _Quality(8192, {"crf": "16", "preset": "veryfast"}, is_draft=False)
_REEL = _Quality(1920, {"crf": "20", "preset": "veryfast"}, is_draft=False)
_PREVIEW = _Quality(960, {"crf": "26", "preset": "ultrafast", "g": "30"}, is_draft=True)


def clip(path: str, landmarks: Landmarks, start: float, end: float, target: str) -> Iterator[None]:
    """Worker task. Writes a clip to edit with, which keeps the audio tracks apart."""
    with Source(path) as source, av.open(target, "w", "mp4", _FAST_START) as output:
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


def reel(
    stretches: Sequence[tuple[str, Landmarks, float, float]],
    size: tuple[int, int],
    rate: Fraction,
    target: str,
) -> Iterator[int | None]:
    """Worker task. Joins stretches in one file with one stereo track. Yields each one's number.

    A picture of another shape gets black bars. Another frame rate has frames repeated or dropped.
    """
    size = _scaled(size, min(1, _REEL.longest_side / max(size)))
    with av.open(target, "w", "mp4", _FAST_START) as output:
        output.metadata["comment"] = REEL_COMMENT
        video, sound = VideoEncoder(output, rate, _REEL.x264), _SoundEncoder(output, _REEL)
        for number, (path, landmarks, start, end) in enumerate(stretches):
            yield number
            # Rounded down, so that it never shows a frame of the next shot.
            frames = max(1, math.floor((end - start + SAME_SECONDS) * rate))
            end = start + float(frames / rate)
            with Source(path) as source:
                converter = PictureConverter(source.stream.sample_aspect_ratio)
                paint = functools.partial(_letterboxed, converter, size)
                stretch = _Stretch(source, landmarks, start, end)
                pace = _exactly(frames, _at_rate(start, end, rate))
                yield from _encode(
                    stretch, video, pace, paint, {sound: source.sound[:_MOST_TRACKS]}
                )
            sound.pad(float(video.ticks / rate))
        video.finish()
        sound.finish()


class _Pipe:
    """A file that keeps what is written to it until that is taken."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes | None:
        data, self._parts = b"".join(self._parts), []
        return data or None


class VideoEncoder:
    """Encodes pictures from `PictureConverter.standard`. By default a tick lasts one frame."""

    def __init__(
        self,
        output: OutputContainer,
        rate: Fraction,
        x264: dict[str, str],
        tick: Fraction | None = None,
    ) -> None:
        self._output, self._tick, self.ticks = output, tick or 1 / rate, 0
        self.size: tuple[int, int] | None = None  # that of the first picture
        self._stream = output.add_stream("libx264", rate, dict(x264))
        codec = self._stream.codec_context
        codec.pix_fmt, codec.thread_type, codec.time_base = "yuv420p", "AUTO", self._tick
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709

    def add(self, picture: av.VideoFrame, ticks: int = 1) -> None:
        if not self.ticks:
            self.size = self._stream.width, self._stream.height = picture.width, picture.height
        picture.pts, picture.duration, picture.time_base = self.ticks, ticks, self._tick
        picture.pict_type = PictureType.NONE  # or the source's keyframes would be forced
        self._output.mux(self._stream.encode(picture))
        self.ticks += ticks

    def finish(self) -> None:
        self._output.mux(self._stream.encode())


class _SoundEncoder:
    """One stereo AAC track."""

    def __init__(self, output: OutputContainer, quality: _Quality) -> None:
        self._output, self.is_streamed, self._written = output, quality.is_draft, 0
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

    def pad(self, seconds: float) -> None:
        """Adds silence until the track is this long."""
        while (count := min(round(seconds * _SAMPLE_RATE) - self._written, _SAMPLE_RATE)) > 0:
            self.add([np.zeros((2, count), np.float32)])

    def finish(self) -> None:
        self._mux(self._stream.encode())

    def _mux(self, packets: list[av.Packet[Any]]) -> None:
        # Fragments have no edit list to hide the encoder's lead-in, which would delay the picture.
        self._output.mux([it for it in packets if not self.is_streamed or (it.pts or 0) >= 0])


@dataclass(frozen=True)
class _Stretch:
    source: Source
    landmarks: Landmarks
    start: float
    end: float


def _convert(
    source: Source,
    landmarks: Landmarks,
    start: float,
    end: float,
    output: OutputContainer,
    quality: _Quality,
    mixes: Sequence[Sequence[av.AudioStream]],
) -> Iterator[None]:
    """Fills `output` with one stretch, at its own size and rate. Each mix becomes a track."""
    rate, converter = source.frame_rate, PictureConverter(source.stream.sample_aspect_ratio)
    video = VideoEncoder(output, rate, quality.x264, _TICK if quality.is_draft else None)
    pace = _as_timed(start, end, rate) if quality.is_draft else _at_rate(start, end, rate)
    sounds = {_SoundEncoder(output, quality): streams for streams in mixes}

    def paint(frame: av.VideoFrame) -> av.VideoFrame:
        size = video.size or converter.fitted(frame, quality.longest_side)
        return converter.standard(frame, *size, quality.is_draft)

    yield from _encode(_Stretch(source, landmarks, start, end), video, pace, paint, sounds)
    video.finish()
    for sound in sounds:
        sound.finish()


def _encode(
    stretch: _Stretch,
    video: VideoEncoder,
    pace: _Pace,
    paint: Callable[[av.VideoFrame], av.VideoFrame],
    sounds: Mapping[_SoundEncoder, Sequence[av.AudioStream]],
) -> Iterator[None]:
    """Adds a stretch to the encoders. Each sound encoder gets a mix of its streams."""
    start, end, origin = stretch.start, stretch.end, video.ticks
    mixes = {sound: Mix(streams, start, end, _SAMPLE_RATE) for sound, streams in sounds.items()}
    heard: list[tuple[av.Packet[Any], float]] = []
    streams = tuple(itertools.chain(*sounds.values()))
    frames = frames_from(
        stretch.source, stretch.landmarks, start, streams, lambda *packet: heard.append(packet)
    )
    for (shown, frame), (following, _) in itertools.pairwise(
        itertools.chain(frames, [(math.inf, None)])
    ):
        assert frame is not None
        picture = None
        for ticks in pace(shown, following, video.ticks - origin):
            picture = picture or paint(frame)
            video.add(picture, ticks)
            yield None
        if video.ticks == origin:
            continue  # The first picture fixes the file's header, so sound waits for it.
        for sound, mix in mixes.items():
            for packet, offset in heard:
                sound.add(mix.feed(packet, offset))
            if sound.is_streamed:  # A player that streams would wait for sound that is missing.
                sound.add(mix.silence_until(shown - 2 * INTERLEAVE_SECONDS))
        heard.clear()
        is_heard = all(mix.is_full for mix in mixes.values())
        if following > end + (-SAME_SECONDS if is_heard else INTERLEAVE_SECONDS):
            break
    if video.ticks == origin:
        raise UnreadableError(f"nothing decodes at {start:.1f} s")
    for sound, mix in mixes.items():
        sound.add(mix.silence_until(math.inf))


def _letterboxed(
    converter: PictureConverter, size: tuple[int, int], frame: av.VideoFrame
) -> av.VideoFrame:
    """The frame as large as fits in `size`, in the middle of a black picture."""
    shown = converter.size(frame)
    inner = _scaled(shown, min(size[0] / shown[0], size[1] / shown[1]))
    picture = converter.standard(frame, *inner)
    if inner == size:
        return picture
    canvas = av.VideoFrame(*size, "yuv420p")
    for source, target, black in zip(picture.planes, canvas.planes, (16, 128, 128), strict=True):
        step = size[0] // target.width  # Colour planes have half the pixels each way.
        left, top = (
            (whole - part) // 4 * 2 // step for whole, part in zip(size, inner, strict=True)
        )
        _pixels(target)[:] = black
        _pixels(target)[top : top + source.height, left : left + source.width] = _pixels(source)
    return canvas


def _pixels(plane: Any) -> Pixels:
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[
        : plane.height, : plane.width
    ]


def _scaled(size: tuple[float, float], scale: float) -> tuple[int, int]:
    """With even sides, which H.264 needs."""
    return max(2, 2 * round(size[0] * scale / 2)), max(2, 2 * round(size[1] * scale / 2))


def _exactly(frames: int, pace: _Pace) -> _Pace:
    """The same pace, but stopped at a number of frames."""
    return lambda shown, following, written: pace(shown, following, written)[: frames - written]


def _at_rate(start: float, end: float, rate: Fraction) -> _Pace:
    """Resamples to a steady rate, with one tick a frame.

    A frame that begins at `start` or ends at `end` is kept, however brief it is.
    """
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

    A frame that is held for long is repeated, since browsers take a long frame for a gap.
    """

    def pace(shown: float, following: float, written: int) -> list[int]:
        if written and shown > end - SAME_SECONDS:
            return []
        until = end if following > end - SAME_SECONDS else following
        ticks = max(0, round((until - start) / _TICK) - written)
        copies = min(ticks, max(1, round(ticks * _TICK * rate)))
        return [(ticks + copy) // copies for copy in range(copies)]

    return pace
