"""Sound on the picture's clock: gaps become silence, and overlaps are dropped."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from vindex.media.source import Clock, Source, landmark_before
from vindex.media.video import Landmarks

Samples = NDArray[np.float32]  # (channel, sample)
_DRIFT_SECONDS = 0.04
INTERLEAVE_SECONDS = 1.5  # how far a file's sound may lie from its pictures
SPEECH_RATE = 16_000


def audible_streams(source: Source) -> tuple[av.AudioStream, ...]:
    return tuple(stream for stream in source.container.streams.audio if stream.codec_context)


class Track:
    """One audio stream between two times, as unbroken samples."""

    def __init__(self, start: float, end: float, rate: int, layout: str) -> None:
        self._start, self._rate, self._layout = start, rate, layout
        self._length = round((end - start) * rate)
        self._resamplers: dict[object, av.AudioResampler] = {}
        self._next = start
        self.written = 0

    def feed(self, packet: av.Packet[Any], offset: float) -> Iterator[Samples]:
        with contextlib.suppress(av.FFmpegError):
            for frame in packet.decode():
                stamp, frame.pts = frame.pts, None
                time = self._next if stamp is None else float(stamp * packet.time_base) + offset
                self._next = time + frame.samples / frame.sample_rate
                for converted in self._convert(
                    self._mixed(frame), "fltp", self._layout, self._rate
                ):
                    yield from self._place(np.asarray(converted.to_ndarray(), np.float32), time)
                    time += converted.samples / self._rate

    def _mixed(self, frame: av.AudioFrame) -> av.AudioFrame:
        """Sums a camera's separate inputs, since FFmpeg drops the one that it takes for bass."""
        channels = frame.layout.channels
        if len(channels) <= 2 or channels[0].name != "NONE":
            return frame
        [packed] = self._convert(frame, "flt")
        total = packed.to_ndarray().reshape(1, frame.samples, -1).sum(axis=-1).clip(-1, 1)
        mixed = av.AudioFrame.from_ndarray(total, "flt", "mono")
        mixed.sample_rate = frame.sample_rate
        return mixed

    def _convert(self, frame: av.AudioFrame, *form: Any) -> list[av.AudioFrame]:
        key = frame.format.name, frame.layout.name, frame.sample_rate, form  # Broadcasts change it.
        if key not in self._resamplers:
            self._resamplers[key] = av.AudioResampler(*form)
        return self._resamplers[key].resample(frame)

    @property
    def is_full(self) -> bool:
        return self.written == self._length

    def silence_until(self, time: float) -> Iterator[Samples]:
        goal = round(min(self._length, (time - self._start) * self._rate))
        while (count := min(goal - self.written, self._rate)) > 0:
            yield np.zeros((av.AudioLayout(self._layout).nb_channels, count), np.float32)
            self.written += count

    def _place(self, samples: Samples, time: float) -> Iterator[Samples]:
        late = round((time - self._start) * self._rate) - self.written
        if self.written and abs(late) < _DRIFT_SECONDS * self._rate:
            late = 0
        if late > 0:
            yield from self.silence_until(time)
        kept = samples[:, max(0, -late) :][:, : self._length - self.written]
        if kept.size:
            yield np.ascontiguousarray(kept)
            self.written += kept.shape[1]


def speech_samples(path: str, landmarks: Landmarks, start: float, end: float) -> list[Samples]:
    """Each audio stream in mono, without decoding any picture."""
    with Source(path) as source:
        landmark = landmark_before(landmarks, start - INTERLEAVE_SECONDS)
        streams = audible_streams(source)
        clock = Clock(source, float(landmark["time"][0]))
        tracks = {
            stream.index: (Track(start, end, SPEECH_RATE, "mono"), list[Samples]())
            for stream in streams
        }
        for packet, time in clock.follow(source.packets_from(landmark, *streams)):
            if packet.stream is not source.stream:
                track, parts = tracks[packet.stream_index]
                parts += track.feed(packet, time)
            elif time > end + INTERLEAVE_SECONDS:
                break
    return [np.concatenate(parts, axis=1)[0] for _, parts in tracks.values() if parts]
