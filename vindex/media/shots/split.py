"""Turns a segment into shots, and into the pictures of each shot that are to be embedded.

The steps are: decode (`samples` or `all_intra`), find hard cuts (`cuts`) and their frames
(`placing`), divide into spans of about a second (`spans`), end shots at dissolves (`dissolves`),
and choose (`representatives`).
"""

from __future__ import annotations

import functools
import time
from bisect import bisect
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av
import numpy as np

from vindex.media.container.packets import CUT_COST, NEIGHBOURS
from vindex.media.container.source import Source
from vindex.media.decode.convert import PictureConverter, Pixels
from vindex.media.decode.samples import Decoded, decoded
from vindex.media.shots import all_intra, representatives, thumbnails
from vindex.media.shots.cuts import Gap, mark_cuts, stands_out
from vindex.media.shots.dissolves import DissolveFinder, split_at_dissolves
from vindex.media.shots.placing import cut_time
from vindex.media.shots.signature import FrameSignature, SignatureMaker
from vindex.media.shots.spans import Span, spans
from vindex.media.shots.thumbnails import Thumbnail
from vindex.media.types import Run, Segment
from vindex.records import Detail

_SECONDS_BETWEEN_THUMBNAILS = 6  # within a shot


@dataclass(frozen=True)
class _Picture:
    """A span's picture in RGB. It leaves the decoded frame behind, which may be very large."""

    views: Pixels
    whole: Pixels
    thumbnail_size: tuple[int, int]
    end: float
    ends_at_cut: bool
    ends_shot: bool  # at a cut, or at the end of the video
    damaged_at: float | None


def runs(
    path: str, segment: Segment, size: tuple[int, int], detail: Detail, gpu: int | None = None
) -> Iterator[Run | bytes | None]:
    """Worker task. Yields runs that tile the segment, and then its album of thumbnails.

    `size` is the width and height that the image tower takes. None is a sign of life.
    """
    kept, start, is_new_shot = list[Thumbnail](), float(segment.edges[0]), True
    chooser, reported = representatives.Chooser(detail), time.monotonic()
    with Source(path, gpu) as source:
        converter = PictureConverter(source.stream.sample_aspect_ratio)
        found = shot_spans(source, segment, may_skip=detail != "full")
        for group in _grouped(
            _converted(span, converter, size) if span else None for span in found
        ):
            for run, shown in _chosen(chooser, group) if group else ():
                is_due = bool(kept) and start >= kept[-1].start + _SECONDS_BETWEEN_THUMBNAILS
                if is_new_shot or (is_due and run.views is not None):
                    kept.append(Thumbnail(start, shown.whole, shown.thumbnail_size))
                start, is_new_shot = run.ends[-1], run.ends_at_cut
                yield run
            if time.monotonic() > reported + 1:
                reported = time.monotonic()
                yield None
    yield thumbnails.encoded(kept, float(np.ptp(segment.edges)))


def shot_spans(source: Source, segment: Segment, may_skip: bool) -> Iterator[Span | None]:
    """Spans that end on the segment's cuts and dissolves. `may_skip` samples of calm footage."""
    finder = DissolveFinder()

    def marked() -> Iterator[tuple[Decoded, bool]]:
        read = all_intra.frames if segment.is_all_intra else _inter_frames
        frames = read(source, segment, may_skip)
        paired = ((signature, gap, (signature, picture)) for signature, gap, picture in frames)
        for (signature, picture), is_cut in mark_cuts(paired):
            if not picture.is_stand_in:
                finder.add(signature, is_cut)
            yield picture, is_cut

    placed = functools.partial(cut_time, source.path, segment)
    return split_at_dissolves(spans(marked(), segment.edges.tolist(), placed), finder)


def _inter_frames(
    source: Source, segment: Segment, may_skip: bool
) -> Iterator[tuple[FrameSignature, Gap, Decoded]]:
    """The decoded frames of video that is not all-intra, as `mark_cuts` takes them."""
    samples = deque[FrameSignature](maxlen=2)  # the last that were decoded
    times = sorted(segment.packet_times.tolist())
    is_costly = (segment.packet_costs >= CUT_COST) | segment.after_short_group
    costly = set(segment.packet_times[is_costly].tolist())

    def is_calm() -> bool:
        return may_skip and len(samples) == 2 and not stands_out(samples[0].change(samples[1]), 0)

    def gap(before: float, after: float) -> Gap:
        first, stop = bisect(times, before), bisect(times, after)
        # Where packets are few, as in a slide show, a cut's neighbours may be as large as it is.
        is_quiet = stop - first > NEIGHBOURS and costly.isdisjoint(times[first:stop])
        return Gap.NO_COSTLY_PACKET if is_quiet else Gap.UNKNOWN

    signatures, previous = SignatureMaker(), -np.inf
    for picture in decoded(source, segment, is_calm):
        signature = signatures.of(picture.time, picture.frame)
        if picture.sample is not None and not picture.is_stand_in:
            samples.append(signature)
        yield signature, gap(previous, picture.time), picture
        previous = picture.time


def _converted(span: Span, converter: PictureConverter, size: tuple[int, int]) -> _Picture:
    frame: av.VideoFrame | None = span.picture.frame
    if frame is None:
        whole = np.zeros((size[1], size[0], 3), np.uint8)
        views, thumbnail_size = whole[None], (2, 2)
    else:
        whole = converter.rgb(frame, *size)
        views = converter.divided(frame, whole)
        thumbnail_size = converter.fitted(frame, thumbnails.LONGER_SIDE)
    damaged_at = span.start if span.damaged else None
    return _Picture(
        views, whole, thumbnail_size, span.end, span.ends_at_cut, span.ends_shot, damaged_at
    )


def _grouped(pictures: Iterable[_Picture | None]) -> Iterator[list[_Picture]]:
    """The pictures that are chosen among together: a shot, or part of a long one.

    An empty list is a sign of life.
    """
    held = list[_Picture]()
    for picture in pictures:
        held += [picture] if picture else []
        if picture and (picture.ends_at_cut or len(held) == representatives.MOST):
            yield held
            held = []
        else:
            yield []
    yield held


def _chosen(
    chooser: representatives.Chooser, group: list[_Picture]
) -> Iterator[tuple[Run, _Picture]]:
    views = [picture.views for picture in group]
    for part, chosen, is_new in chooser.choose(views, group[-1].ends_shot):
        members = group[part]
        damage = (member.damaged_at for member in members if member.damaged_at is not None)
        ends = tuple(member.end for member in members)
        run = Run(
            views[chosen] if is_new else None, ends, members[-1].ends_at_cut, next(damage, None)
        )
        yield run, group[chosen]
