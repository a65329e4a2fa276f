"""Encodes a stretch of a video as H.264 and AAC, starting on its exact frame."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from vindex.errors import UnreadableError
from vindex.media.frames import frames_from
from vindex.media.picture import Painter, Pixels
from vindex.media.sound import INTERLEAVE_SECONDS, Track, audible_streams
from vindex.media.source import Source
from vindex.video import Landmarks

_SAMPLE_RATE = 48_000


@dataclass(frozen=True)
class Quality:
    longest_side: int
    crf: int
    preset: str
    audio_tracks: int


EDIT = Quality(longest_side=8192, crf=16, preset="veryfast", audio_tracks=64)
PREVIEW = Quality(longest_side=960, crf=26, preset="ultrafast", audio_tracks=1)


class Encoder:
    """Upright RGB pictures at a constant rate, into an MP4's video stream."""

    def __init__(
        self, output: av.container.OutputContainer, rate: Fraction, quality: Quality
    ) -> None:
        self._output, self._converter, self._count = output, VideoReformatter(), 0
        self.stream = output.add_stream(
            "libx264", rate, {"crf": str(quality.crf), "preset": quality.preset}
        )
        codec = self.stream.codec_context
        codec.pix_fmt = "yuv420p"
        codec.colorspace = Colorspace.ITU709
        codec.color_range = ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        codec.thread_type = "AUTO"

    def add(self, pixels: Pixels) -> None:
        if not self._count:
            self.stream.height, self.stream.width = pixels.shape[:2]
        frame = self._converter.reformat(
            av.VideoFrame.from_numpy_buffer(pixels),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        frame.pts, self._count = self._count, self._count + 1
        self._output.mux(self.stream.encode(frame))

    def finish(self) -> None:
        self._output.mux(self.stream.encode())


def transcode(
    path: str, landmarks: Landmarks, start: float, end: float, target: str, preview: bool
) -> Iterator[None]:
    """Worker task."""
    quality = PREVIEW if preview else EDIT
    with Source(path) as source, av.open(target, "w", "mp4", {"movflags": "+faststart"}) as output:
        rate, painter = source.frame_rate, Painter(source.stream.sample_aspect_ratio)
        video = Encoder(output, rate, quality)
        sounds = audible_streams(source)[: quality.audio_tracks]
        tracks = {
            stream.index: (
                Track(start, end, _SAMPLE_RATE, "stereo"),
                output.add_stream("aac", _SAMPLE_RATE, layout="stereo", bit_rate=192_000),
            )
            for stream in sounds
        }
        heard: list[tuple[av.Packet[Any], float]] = []
        # Each frame is sampled a little after it begins, which forgives rounded time stamps.
        due = (
            start + (index + 0.25) / rate for index in range(max(1, round((end - start) * rate)))
        )
        time, pixels, size = next(due), None, None
        frames = frames_from(source, landmarks, time, sounds, lambda *packet: heard.append(packet))
        for (_, frame), (following, _) in itertools.pairwise(
            itertools.chain(frames, [(math.inf, None)])
        ):
            assert frame is not None
            size, pixels = size or painter.fitted(frame, quality.longest_side), None
            while time < following:
                pixels = painter.rgb(frame, *size) if pixels is None else pixels
                video.add(pixels)
                time = next(due, math.inf)
                yield None
            # Only now, since the first picture fixes the file's header.
            for packet, offset in heard:
                track, stream = tracks[packet.stream_index]
                for samples in track.feed(packet, offset):
                    sound = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
                    sound.sample_rate, sound.pts = _SAMPLE_RATE, track.written
                    output.mux(stream.encode(sound))
            heard.clear()
            if following > end + INTERLEAVE_SECONDS * bool(sounds) and time == math.inf:
                break
        if size is None:
            raise UnreadableError(f"nothing decodes at {start:.1f} s")
        video.finish()
        for _, stream in tracks.values():
            output.mux(stream.encode())
