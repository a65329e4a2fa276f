"""Divides a segment into frames that begin and end on its cuts, and chooses which to embed.

There is a frame for each sample, and one more for each shot that is too brief to hold a sample.
"""

from __future__ import annotations

import functools
import time
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from vindex.media.container.packets import CUT_COST, KEYFRAME_COST, NEIGHBOURS
from vindex.media.container.source import Source
from vindex.media.decode.convert import PictureConverter, Pixels
from vindex.media.decode.samples import Decoded, decoded
from vindex.media.shots import representatives, thumbnails
from vindex.media.shots.cuts import SIGNATURE_SIZE, FrameSignature, mark_cuts
from vindex.media.shots.spans import spans
from vindex.media.shots.thumbnails import Thumbnail
from vindex.media.types import Run, Segment
from vindex.records import Detail

_CALM_CHANGE = 0.1
_SECONDS_BETWEEN_PICTURES = 6  # within a shot


@dataclass(frozen=True)
class _Painting:
    views: Pixels
    whole: Pixels
    small_size: tuple[int, int]


@dataclass(frozen=True)
class _Frame:
    painting: _Painting
    end: float
    ends_at_cut: bool = False
    damaged_at: float | None = None
    ends_shot: bool = False  # at a cut, or at the end of the video


def runs(
    path: str, segment: Segment, size: tuple[int, int], detail: Detail, gpu: int | None = None
) -> Iterator[Run | bytes | None]:
    """Worker task. Yields runs that tile the segment, and then its album of pictures.

    `size` is the tower's width and height.
    """
    kept, start, is_new_shot = list[Thumbnail](), float(segment.edges[0]), True
    chooser, reported = representatives.Chooser(detail), time.monotonic()
    with Source(path, gpu) as source:
        painter = PictureConverter(source.stream.sample_aspect_ratio)
        marked = mark_cuts(_glimpsed(source, segment, detail))
        for frames in _grouped(_frames(marked, segment, painter, size)):
            for run, shown in _chosen(chooser, frames) if frames else ():
                is_due = bool(kept) and start >= kept[-1].start + _SECONDS_BETWEEN_PICTURES
                if is_new_shot or (is_due and run.views is not None):
                    kept.append(Thumbnail(start, shown.whole, shown.small_size))
                start, is_new_shot = run.ends[-1], run.ends_at_cut
                yield run
            if time.monotonic() > reported + 1:
                reported = time.monotonic()
                yield None
    yield thumbnails.encoded(kept, float(np.ptp(segment.edges)))


def _grouped(frames: Iterable[_Frame | None]) -> Iterator[list[_Frame]]:
    """The frames that are weighed together. An empty list says only that work goes on."""
    held = list[_Frame]()
    for frame in frames:
        held += [frame] if frame else []
        if frame and (frame.ends_at_cut or len(held) == representatives.MOST):
            yield held
            held = []
        else:
            yield []
    yield held


def _chosen(
    chooser: representatives.Chooser, frames: list[_Frame]
) -> Iterator[tuple[Run, _Painting]]:
    pictures = [frame.painting.views for frame in frames]
    for run, chosen, is_new in chooser.choose(pictures, frames[-1].ends_shot):
        damage = (one.damaged_at for one in frames[run] if one.damaged_at is not None)
        ends, shown = tuple(one.end for one in frames[run]), frames[chosen].painting
        views = shown.views if is_new else None
        yield Run(views, ends, frames[run][-1].ends_at_cut, next(damage, None)), shown


def _glimpsed(
    source: Source, segment: Segment, detail: Detail
) -> Iterator[tuple[FrameSignature, Decoded]]:
    def is_calm() -> bool:
        return detail != "full" and len(seen) == 2 and seen[0].change(seen[1]) < _CALM_CHANGE

    seen = deque[FrameSignature](maxlen=2)  # of the last samples that were decoded
    # Only differences matter, so the colours are left as they are, whatever their matrix.
    scaler, matrix = VideoReformatter(), Colorspace.ITU709
    pixels: Pixels = np.zeros((3, *SIGNATURE_SIZE[::-1]), np.uint8)
    is_smooth, before = _smoothness(segment), -np.inf
    for one in decoded(source, segment, is_calm):
        if one.frame is not None:
            small = scaler.reformat(
                one.frame, *SIGNATURE_SIZE, "yuv444p", matrix, matrix, "POINT", threads=1
            )
            pixels = np.asarray(small.to_ndarray(), np.uint8)
        glimpse, before = FrameSignature.of(one.time, pixels, is_smooth(before, one.time)), one.time
        if one.sample is not None and not one.is_stand_in:
            seen.append(glimpse)
        yield glimpse, one


def _frames(
    marked: Iterable[tuple[Decoded, bool]],
    segment: Segment,
    painter: PictureConverter,
    size: tuple[int, int],
) -> Iterator[_Frame | None]:
    """None says only that work goes on."""

    def painted(frame: av.VideoFrame | None) -> _Painting:
        if frame is None:
            blank = np.zeros((size[1], size[0], 3), np.uint8)
            return _Painting(blank[None], blank, (2, 2))
        whole, small_size = painter.rgb(frame, *size), painter.fitted(frame, thumbnails.LONGER_SIDE)
        return _Painting(painter.divided(frame, whole), whole, small_size)

    for span in spans(marked, segment.edges.tolist(), functools.partial(_cut_time, segment)):
        damaged_at = span.start if span and span.damaged else None
        yield span and _Frame(
            painted(span.picture.frame), span.end, span.ends_at_cut, damaged_at, span.ends_shot
        )


def _smoothness(segment: Segment) -> Callable[[float, float], bool]:
    """Whether the packets after one time, up to another, show that no cut lies there."""
    times = sorted(segment.packet_times.tolist())
    costly = sorted(segment.packet_times[segment.packet_costs >= CUT_COST].tolist())

    def is_smooth(before: float, after: float) -> bool:
        # Where packets are few, as in a slide show, their neighbours may be cuts too.
        are_many = bisect(times, after) - bisect(times, before) > NEIGHBOURS
        return segment.shows_cuts and are_many and bisect(costly, after) == bisect(costly, before)

    return is_smooth


def _cut_time(segment: Segment, before: float, after: float) -> float:
    """Where frames between these two were not decoded, their packets' sizes decide."""
    times = segment.packet_times
    between = np.flatnonzero((before < times) & (times <= after))
    if len(between) > 1 and segment.packet_costs[between].max() >= KEYFRAME_COST:
        return float(times[between[segment.packet_costs[between].argmax()]])
    return float(np.sort(times[between])[len(between) // 2]) if len(between) else after
