"""Seeks to a time and decodes every frame from there: for exact cuts, thumbnails and clips."""

from __future__ import annotations

import bisect
import contextlib
import io
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import av

from vindex.errors import UnreadableError
from vindex.media.audio.sound import INTERLEAVE_SECONDS
from vindex.media.container.clock import Clock, landmark_before
from vindex.media.container.source import Source
from vindex.media.decode.convert import PictureConverter
from vindex.media.decode.display_order import DisplayOrder
from vindex.media.types import REORDERED_FRAMES, SAME_SECONDS, Landmarks
from vindex.system.cores import usable_cores

_MOST_WAITING_PACKETS = 600
_MOST_THREADS = 8  # Each holds frames of its own.

Timed = tuple[float, av.VideoFrame]


def frames_from(
    source: Source,
    landmarks: Landmarks,
    start: float,
    others: tuple[av.stream.Stream, ...] = (),
    on_other: Callable[[av.Packet[Any], float], None] | None = None,
) -> Iterator[Timed]:
    """In display order, beginning with the frame that is on screen at `start`.

    Packets of the streams in `others` go to `on_other`, with the seconds to add to their stamps.
    """
    # Sound may lie well ahead of its pictures in the file.
    landmark = landmark_before(landmarks, start - INTERLEAVE_SECONDS * bool(others) + SAME_SECONDS)
    held = None
    for timed in _decoded(source, landmark, start, others, on_other):
        if timed[0] <= start + SAME_SECONDS:
            held = timed
            continue
        if held:
            yield held
            held = None
        yield timed
    if held:
        yield held


def _decoded(
    source: Source,
    landmark: Landmarks,
    start: float,
    others: tuple[av.stream.Stream, ...],
    on_other: Any,
) -> Iterator[Timed]:
    packets = source.packets_from(landmark, *others)
    clock, decoder = Clock(source, float(landmark["time"][0])), source.decoder
    if not decoder.thread_count:  # The caller has not set it.
        decoder.thread_type, decoder.thread_count = "AUTO", min(_MOST_THREADS, usable_cores())
    times: list[float] = []
    order = DisplayOrder(times)
    # Packets before `start` wait here, because a later keyframe may make them needless.
    waiting: list[av.Packet[Any]] = []
    is_gradual = landmark["whole"][0] > landmark["time"][0]
    # With B-frames, time stamps are taken for display times only once one has stepped back.
    has_stepped_back, all_are_stamped = not decoder.has_b_frames, True
    for packet, time in itertools.chain(clock.follow(packets), [(None, 0.0)]):
        if packet is not None:
            if packet.stream is not source.stream:
                on_other(packet, time)
                continue
            has_stepped_back |= bool(times) and time < times[-1]
            all_are_stamped &= packet.pts is not None
            times.append(time)
            packet.pts = len(times) - 1
        trusts_times = has_stepped_back and all_are_stamped
        if packet is not None:
            is_fresh_start = packet.is_keyframe and trusts_times and not is_gradual
            if is_fresh_start and time <= start + SAME_SECONDS:
                waiting.clear()
            waiting.append(packet)
            if clock.end <= start and len(waiting) < _MOST_WAITING_PACKETS:
                continue
        # Of the frames before the one on screen at the start, only reference frames are needed.
        early_times = (time for time in times[-len(waiting) :] if time <= start + SAME_SECONDS)
        first = max(early_times, default=-1) if trusts_times else -1
        for fed in [*waiting, *([None] if packet is None else [])]:
            is_early = fed is not None and times[fed.pts or 0] < first
            decoder.skip_frame = "NONREF" if is_early else "DEFAULT"
            frames = []
            with contextlib.suppress(av.FFmpegError):
                frames = source.decode(fed)
            for frame in order.restamp(frames, holds_back=fed is not None and not trusts_times):
                yield times[frame.pts or 0], frame
        waiting.clear()


def frame_times(path: str, landmarks: Landmarks, start: float, end: float) -> Iterator[list[float]]:
    """Worker task. When each frame appears, from the one on screen at `start` to the first after
    `end`, if there is one. Nothing is decoded.
    """
    times, later = set[float](), 0
    with Source(path) as source:
        landmark = landmark_before(landmarks, start + SAME_SECONDS)
        clock = Clock(source, float(landmark["time"][0]))
        for packet, time in clock.follow(source.packets_from(landmark)):
            if not packet.is_discard and time > -SAME_SECONDS:
                times.add(round(max(0.0, time), 6))
            later += time > end
            if later > 2 * REORDERED_FRAMES:
                break
    ordered = sorted(times)
    first = max(0, bisect.bisect(ordered, start + SAME_SECONDS) - 1)
    yield ordered[first : bisect.bisect(ordered, end) + 1]


def thumbnail(path: str, landmarks: Landmarks, time: float, longest_side: int) -> Iterator[bytes]:
    """Worker task. Yields a JPEG."""
    from PIL import Image

    with Source(path) as source:
        _, frame = next(frames_from(source, landmarks, time), (None, None))
        if frame is None:
            raise UnreadableError(f"nothing decodes at {time:.1f} s")
        converter = PictureConverter(source.stream.sample_aspect_ratio)
        pixels = converter.rgb(frame, *converter.fitted(frame, longest_side))
    with io.BytesIO() as file:
        Image.fromarray(pixels).save(file, "JPEG", quality=85)
        yield file.getvalue()
