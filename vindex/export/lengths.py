"""Cuts the clips of an export to length."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from vindex.errors import VindexError
from vindex.export.timeline.model import Clip
from vindex.system import limits

_SHORTEST_LAST_CLIP = 0.5  # seconds. Anything shorter would be a flash.


@dataclass(frozen=True)
class Lengths:
    """In seconds."""

    handles: float = 0  # added at both ends of each clip, after it is cut to length
    clip: float = math.inf  # the most of each moment
    total: float = math.inf  # the most of all clips together, with their handles


def refuse_long_video(
    durations: Iterable[float],
    handles: float,
    clip_seconds: float | None,
    total_seconds: float | None,
) -> None:
    """The limit for video that HTTP and MCP export. `durations` are those of the moments."""
    longest = clip_seconds or math.inf
    seconds = sum(max(0, min(duration, longest)) + 2 * handles for duration in durations)
    if min(seconds, total_seconds or math.inf) > limits.EXPORTED_VIDEO_SECONDS:
        raise VindexError(
            f"The video of one export may last {limits.EXPORTED_VIDEO_SECONDS // 60} minutes in "
            "all. Export fewer moments, or set clip_seconds or total_seconds."
        )


def fitted(clips: Iterable[tuple[Clip, float]], lengths: Lengths) -> Iterator[Clip]:
    """Takes each clip with its peak, and reads no further than the running time allows."""
    left = lengths.total
    for clip, peak in clips:
        clip = _around(clip, peak, lengths.clip)
        start = max(0, clip.start - lengths.handles)
        end = min(clip.end + lengths.handles, clip.asset.duration or 0)
        clip = _around(replace(clip, start=start, end=end), peak, left)
        yield clip
        if (left := left - (clip.end - clip.start)) < _SHORTEST_LAST_CLIP:
            return


def _around(clip: Clip, peak: float, seconds: float) -> Clip:
    """At most `seconds` of a clip, in whole frames, centred on the peak where it can be."""
    if clip.end - clip.start <= seconds:
        return clip
    start = min(max(clip.start, peak - seconds / 2), clip.end - seconds)
    if rate := clip.footage.frame_rate:
        seconds = float(max(1, math.floor(seconds * rate + 1e-6)) / rate)
        start = max(clip.start, float(math.floor(start * rate + 1e-6) / rate))
    return replace(clip, start=start, end=min(clip.end, start + seconds))
