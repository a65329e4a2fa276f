"""Decodes sound in step with the picture: gaps become silence, and overlaps are dropped."""

from __future__ import annotations

import contextlib
import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from vindex.media.container.clock import Clock, landmark_before
from vindex.media.container.source import Source
from vindex.media.container.streams import stream_key
from vindex.media.types import Landmarks

Samples = NDArray[np.float32]  # (channel, sample)
_DRIFT_SECONDS = 0.04  # A smaller gap or overlap is only rounding in the timestamps.
INTERLEAVE_SECONDS = 1.5  # how far a file's sound may lie from its pictures
SPEECH_RATE = 16_000


class Track:
    """One audio stream between two times, as unbroken samples."""

    def __init__(self, start: float, end: float, rate: int, layout: str) -> None:
        self._start, self._rate, self._layout = start, rate, layout
        self._length = round((end - start) * rate)
        self._resamplers: dict[object, av.AudioResampler] = {}
        self._next = start
        self.written = 0

    def feed(self, packet: av.Packet[Any], offset: float) -> Iterator[Samples]:
        for frame, time in _decoded(packet, offset):
            yield from self.add(frame, time)

    def add(self, frame: av.AudioFrame, time: float | None) -> Iterator[Samples]:
        """A frame without a time follows directly on the one before."""
        time = self._next if time is None else time
        self._next = time + frame.samples / frame.sample_rate
        with contextlib.suppress(av.FFmpegError):
            for converted in self._convert(self._mixed(frame), "fltp", self._layout, self._rate):
                yield from self._place(np.asarray(converted.to_ndarray(), np.float32), time)
                time += converted.samples / self._rate

    def channels_of(self, frame: av.AudioFrame) -> Iterator[av.AudioFrame]:
        for packed in self._convert(frame, "flt"):
            for samples in packed.to_ndarray().reshape(packed.samples, -1).T:
                channel = av.AudioFrame.from_ndarray(samples[None].copy(), "flt", "mono")
                channel.sample_rate = frame.sample_rate
                yield channel

    def _mixed(self, frame: av.AudioFrame) -> av.AudioFrame:
        """Sums a camera's separate inputs. FFmpeg would take them for 5.1, and drop the "bass"."""
        channels = frame.layout.channels
        if len(channels) <= 2 or channels[0].name != "NONE":
            return frame
        [packed] = self._convert(frame, "flt")
        total = packed.to_ndarray().reshape(1, frame.samples, -1).sum(axis=-1).clip(-1, 1)
        mixed = av.AudioFrame.from_ndarray(total, "flt", "mono")
        mixed.sample_rate = frame.sample_rate
        return mixed

    def _convert(self, frame: av.AudioFrame, *form: Any) -> list[av.AudioFrame]:
        # A broadcast can change its audio format midway, and each format needs a resampler.
        key = frame.format.name, frame.layout.name, frame.sample_rate, form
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


class Mix:
    """Audio streams between two times, heard together in stereo."""

    def __init__(
        self, streams: Sequence[av.AudioStream], start: float, end: float, rate: int
    ) -> None:
        self._tracks = {stream_key(stream): Track(start, end, rate, "stereo") for stream in streams}
        self._waiting = {track: deque[Samples]() for track in self._tracks.values()}

    def feed(self, packet: av.Packet[Any], offset: float) -> Iterator[Samples]:
        if track := self._tracks.get(stream_key(packet.stream)):
            yield from self._add(track, track.feed(packet, offset))

    def silence_until(self, time: float) -> Iterator[Samples]:
        for track in self._waiting:
            yield from self._add(track, track.silence_until(time))

    @property
    def is_full(self) -> bool:
        return all(track.is_full for track in self._waiting)

    def _add(self, track: Track, parts: Iterable[Samples]) -> Iterator[Samples]:
        """Yields the mix up to the time that every track has reached."""
        queues = self._waiting.values()
        for part in parts:
            self._waiting[track].append(part)
            while all(queues):
                heads = [queue.popleft() for queue in queues]
                count = min(head.shape[1] for head in heads)
                for queue, head in zip(queues, heads, strict=True):
                    if head.shape[1] > count:
                        queue.appendleft(head[:, count:])
                total = np.sum([head[:, :count] for head in heads], axis=0)
                yield np.tanh(total) if heads[1:] else total  # Loud tracks together would clip.


def _decoded(packet: av.Packet[Any], offset: float) -> Iterator[tuple[av.AudioFrame, float | None]]:
    with contextlib.suppress(av.FFmpegError):
        for frame in packet.decode():
            stamp, frame.pts = frame.pts, None
            yield frame, None if stamp is None else float(stamp * packet.time_base) + offset


def track_channels(path: str) -> Iterator[list[int]]:
    """Worker task. How many channels each audio stream has."""
    with Source(path) as source:
        yield [stream.channels for stream in source.sound]


def speech_samples(path: str, landmarks: Landmarks, start: float, end: float) -> dict[int, Samples]:
    """Each channel of each audio stream, under a number that is the same in every stretch.

    A mix would bury one microphone under another, or cancel two that are wired in opposite ways.
    """
    tracks = defaultdict[int, Track](lambda: Track(start, end, SPEECH_RATE, "mono"))
    parts = defaultdict[int, list[Samples]](list)
    with Source(path) as source:
        landmark = landmark_before(landmarks, start - INTERLEAVE_SECONDS)
        streams = source.sound
        places = {stream_key(stream): place for place, stream in enumerate(streams)}
        clock = Clock(source, float(landmark["time"][0]))
        for packet, time in clock.follow(source.packets_from(landmark, *streams)):
            if packet.stream is not source.stream:
                first = places[stream_key(packet.stream)]
                for frame, played in _decoded(packet, time):
                    channels = tracks[first].channels_of(frame)
                    for number, channel in zip(itertools.count(first, len(streams)), channels):
                        parts[number] += tracks[number].add(channel, played)
            elif time > end + INTERLEAVE_SECONDS:
                break
    return {n: np.concatenate(parts.pop(n), axis=1)[0] for n in sorted(parts) if parts[n]}
