"""Encodes a stretch of a video as H.264 and AAC, starting on its exact frame."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

from vindex.errors import UnreadableError
from vindex.media.frames import frames_from
from vindex.media.picture import Painter
from vindex.media.sound import INTERLEAVE_SECONDS, Samples, Track
from vindex.media.source import Source, stream_key
from vindex.media.video import Landmarks

_SAMPLE_RATE = 48_000
_FRAGMENTED = {
    "movflags": "empty_moov+default_base_moof",
    "frag_duration": "250000",  # microseconds
    "flush_packets": "1",
}


@dataclass(frozen=True)
class _Quality:
    longest_side: int
    x264: dict[str, str]
    audio_tracks: int
    is_draft: bool


_EDIT = _Quality(8192, {"crf": "16", "preset": "veryfast"}, audio_tracks=64, is_draft=False)
_PREVIEW = _Quality(960, {"crf": "26", "preset": "ultrafast", "g": "30"}, 1, is_draft=True)


def clip(path: str, landmarks: Landmarks, start: float, end: float, target: str) -> Iterator[None]:
    """Worker task."""
    with av.open(target, "w", "mp4", {"movflags": "+faststart"}) as output:
        yield from _convert(path, landmarks, start, end, output, _EDIT)


def preview(path: str, landmarks: Landmarks, start: float, end: float) -> Iterator[bytes | None]:
    """Worker task. Yields a fragmented MP4 as it is made."""
    pipe = _Pipe()
    with av.open(pipe, "w", "mp4", _FRAGMENTED) as output:
        for _ in _convert(path, landmarks, start, end, output, _PREVIEW):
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
    """Pictures from `Painter.standard`, at a constant rate."""

    def __init__(self, output: OutputContainer, rate: Fraction, x264: dict[str, str]) -> None:
        self._output, self._rate, self._count = output, rate, 0
        self._stream = output.add_stream("libx264", rate, dict(x264))
        codec = self._stream.codec_context
        codec.pix_fmt, codec.thread_type = "yuv420p", "AUTO"
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709

    def add(self, picture: av.VideoFrame) -> None:
        if not self._count:
            self._stream.width, self._stream.height = picture.width, picture.height
        picture.pts, picture.time_base = self._count, 1 / self._rate
        picture.pict_type = PictureType.NONE  # or the source's keyframes would be forced
        self._output.mux(self._stream.encode(picture))
        self._count += 1

    def finish(self) -> None:
        self._output.mux(self._stream.encode())


class _SoundEncoder:
    def __init__(
        self, output: OutputContainer, start: float, end: float, quality: _Quality
    ) -> None:
        self.track = Track(start, end, _SAMPLE_RATE, "stereo")
        self._output, self._is_draft = output, quality.is_draft
        options = {"aac_coder": "fast"} if quality.is_draft else {}
        self._stream = output.add_stream(
            "aac", _SAMPLE_RATE, options, layout="stereo", bit_rate=192_000
        )

    def add(self, parts: Iterable[Samples]) -> None:
        for samples in parts:
            sound = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
            sound.sample_rate, sound.pts = _SAMPLE_RATE, self.track.written
            self._mux(self._stream.encode(sound))

    def finish(self) -> None:
        self.add(self.track.silence_until(math.inf))
        self._mux(self._stream.encode())

    def _mux(self, packets: list[av.Packet[Any]]) -> None:
        # Fragments have no edit list to hide the encoder's lead-in, which would delay the picture.
        self._output.mux([one for one in packets if not self._is_draft or (one.pts or 0) >= 0])


def _convert(
    path: str,
    landmarks: Landmarks,
    start: float,
    end: float,
    output: OutputContainer,
    quality: _Quality,
) -> Iterator[None]:
    with Source(path) as source:
        rate, painter = source.frame_rate, Painter(source.stream.sample_aspect_ratio)
        video = VideoEncoder(output, rate, quality.x264)
        streams = source.sound[: quality.audio_tracks]
        sounds = {stream_key(one): _SoundEncoder(output, start, end, quality) for one in streams}
        heard: list[tuple[av.Packet[Any], float]] = []
        # Each frame is sampled a little after it begins, which forgives rounded time stamps.
        count = max(1, round((end - start) * rate))
        due = (start + (index + 0.25) / rate for index in range(count))
        time, size = next(due), None
        frames = frames_from(source, landmarks, time, streams, lambda *packet: heard.append(packet))
        for (shown, frame), (following, _) in itertools.pairwise(
            itertools.chain(frames, [(math.inf, None)])
        ):
            assert frame is not None
            size, picture = size or painter.fitted(frame, quality.longest_side), None
            while time < following:
                picture = picture or painter.standard(frame, *size, quality.is_draft)
                video.add(picture)
                time = next(due, math.inf)
                yield None
            # Only now, since the first picture fixes the file's header.
            for packet, offset in heard:
                sound = sounds[stream_key(packet.stream)]
                sound.add(sound.track.feed(packet, offset))
            heard.clear()
            # A player that streams would wait for sound that is missing.
            for sound in sounds.values() if quality.is_draft else ():
                sound.add(sound.track.silence_until(shown - 2 * INTERLEAVE_SECONDS))
            is_heard = all(sound.track.is_full for sound in sounds.values())
            if time == math.inf and (is_heard or following > end + INTERLEAVE_SECONDS):
                break
        if size is None:
            raise UnreadableError(f"nothing decodes at {start:.1f} s")
        video.finish()
        for sound in sounds.values():
            sound.finish()
