"""Divides a segment into frames that begin and end on its cuts, and chooses which to embed.

There is a frame for each sample, and one more for each shot that is too brief to hold a sample.
"""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from vindex.media import choosing
from vindex.media.cuts import GLIMPSE_SIZE, SHORTEST_SHOT_SECONDS, Glimpse, mark_cuts
from vindex.media.decode import Decoded, decoded
from vindex.media.picture import Painter, Pixels
from vindex.media.records import Run, Segment
from vindex.media.source import Source
from vindex.records import Detail

_SETTLED_SECONDS = 0.1  # The first frame after a cut may be a blend of both shots.


@dataclass(frozen=True)
class _Frame:
    views: Pixels
    end: float
    ends_at_cut: bool = False
    damaged_at: float | None = None


def runs(
    path: str, segment: Segment, size: tuple[int, int], detail: Detail, gpu: int | None = None
) -> Iterator[Run | None]:
    """Worker task. Yields runs that tile the segment. `size` is the tower's width and height."""
    with Source(path, gpu) as source:
        painter = Painter(source.stream.sample_aspect_ratio)
        marked = mark_cuts(_glimpsed(decoded(source, segment)))
        chooser, held, reported = choosing.Chooser(detail), list[_Frame](), time.monotonic()
        for frame in _frames(marked, segment, painter, size):
            if frame:
                held.append(frame)
                if frame.ends_at_cut or len(held) == choosing.MOST:
                    yield from _chosen(chooser, held)
                    held = []
            if time.monotonic() > reported + 1:
                reported = time.monotonic()
                yield None
        yield from _chosen(chooser, held) if held else ()


def _chosen(chooser: choosing.Chooser, frames: list[_Frame]) -> Iterator[Run]:
    for run, views in chooser.choose([one.views for one in frames]):
        damage = (one.damaged_at for one in frames[run] if one.damaged_at is not None)
        ends = tuple(one.end for one in frames[run])
        yield Run(views, ends, frames[run][-1].ends_at_cut, next(damage, None))


def _glimpsed(frames: Iterable[Decoded]) -> Iterator[tuple[Glimpse, Decoded]]:
    # Only differences matter, so the colours are left as they are, whatever their matrix.
    scaler, matrix = VideoReformatter(), Colorspace.ITU709
    pixels: Pixels = np.zeros((3, *GLIMPSE_SIZE[::-1]), np.uint8)
    for one in frames:
        if one.frame is not None:
            small = scaler.reformat(
                one.frame, *GLIMPSE_SIZE, "yuv444p", matrix, matrix, "POINT", threads=1
            )
            pixels = np.asarray(small.to_ndarray(), np.uint8)
        yield Glimpse.of(one.time, pixels), one


def _frames(
    marked: Iterable[tuple[Decoded, bool]],
    segment: Segment,
    painter: Painter,
    size: tuple[int, int],
) -> Iterator[_Frame | None]:
    """None says only that work goes on."""

    def views(frame: av.VideoFrame | None) -> Pixels:
        blank = np.zeros((1, size[1], size[0], 3), np.uint8)
        return blank if frame is None else painter.views(frame, *size)

    edges, before = segment.edges.tolist(), -np.inf
    last: _Frame | None = None  # Its end is open until the next sample.
    start, spare = edges[0], None  # of the last frame; a picture of a shot that has no sample yet
    for one, is_cut in marked:
        cut, before = _cut_time(segment, before, one.time) if is_cut else None, one.time
        if last and cut and start < cut and not last.ends_at_cut:
            last, spare = dataclasses.replace(last, end=cut, ends_at_cut=True), None
        elif last and cut and spare and last.end < cut:
            yield last
            start, last, spare = last.end, _Frame(views(spare), cut, ends_at_cut=True), None
        if one.sample is None:
            if last and last.ends_at_cut and not spare and one.time >= last.end + _SETTLED_SECONDS:
                spare = one.frame
            yield None
            continue
        yield last
        if one.sample == len(edges) - 1:  # the next segment's first
            return
        start, spare = last.end if last else start, None
        end = max(edges[one.sample + 1], np.nextafter(start, np.inf))
        last = _Frame(views(one.frame), end, damaged_at=start if one.damaged else None)
    if last and last.ends_at_cut and spare and edges[-1] - last.end >= SHORTEST_SHOT_SECONDS:
        yield last
        last = _Frame(views(spare), edges[-1])
    yield last and dataclasses.replace(last, end=edges[-1], ends_at_cut=False)


def _cut_time(segment: Segment, before: float, after: float) -> float:
    """Where frames between these two were not decoded, their packets' sizes decide."""
    times = segment.packet_times
    between = np.flatnonzero((before < times) & (times <= after))
    if len(between) > 1 and segment.packet_costs[between].max() >= 1:
        return float(times[between[segment.packet_costs[between].argmax()]])
    return float(np.sort(times[between])[len(between) // 2]) if len(between) else after
