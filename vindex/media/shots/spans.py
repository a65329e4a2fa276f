"""Divides a segment into spans of about a second, and gives each the picture that stands for it.

There is a span for each sample, and its ends move onto the cuts. A shot that is too brief to hold
a sample gets a span of its own. What happens in a shot shows in the difference between its ends, so
its first span takes the earliest decoded picture, its last span takes the latest, and a shot with
only one span is halved.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vindex.media.decode.samples import Decoded
from vindex.media.shots.cuts import SHORTEST_SHOT_SECONDS

_SETTLED_SECONDS = 0.1  # A picture nearer than this to a cut may be a blend of both shots.
_SHORTEST_CHANGE_SECONDS = 0.25  # between the two pictures of a halved shot
_RECENT_PICTURES = 8  # enough to reach back _SETTLED_SECONDS at 60 frames a second


@dataclass(frozen=True)
class Span:
    start: float
    end: float
    picture: Decoded
    damaged: bool = False
    begins_shot: bool = False
    ends_shot: bool = False  # at a cut, or at the end of the video
    ends_at_cut: bool = False


def spans(
    marked: Iterable[tuple[Decoded, bool]],
    edges: Sequence[float],
    cut_time: Callable[[float, float], float],
) -> Iterator[Span | None]:
    """Spans that tile `edges[0]` to `edges[-1]`. None says only that work goes on.

    `marked` has each decoded picture, and whether a cut lies before it. `cut_time` places such a
    cut between the times of two pictures.
    """
    recent = deque[Decoded](maxlen=_RECENT_PICTURES)
    last: Span | None = None  # It is held back, since a cut may still move its end.
    opening: Decoded | None = None  # the first picture of a shot that has no span yet
    for picture, is_cut in marked:
        if is_cut and last:
            cut = cut_time(recent[-1].time, picture.time)
            if last.ends_at_cut and opening and last.end < cut:
                yield last
                last = Span(last.end, cut, opening, begins_shot=True)
            if not last.ends_at_cut and last.start < cut:
                *halves, last = _ending_shot(replace(last, end=cut, ends_at_cut=True), recent)
                yield from halves
                opening = None
        recent.append(picture)
        if last and last.ends_at_cut and picture.time >= last.end + _SETTLED_SECONDS:
            opening = opening or picture
        if picture.sample is None:
            yield None
            continue
        yield last
        if picture.sample == len(edges) - 1:  # the next segment's first
            return
        start = last.end if last else edges[0]
        end = max(edges[picture.sample + 1], math.nextafter(start, math.inf))
        begins_shot = last.ends_at_cut if last else start == 0
        last, opening = Span(start, end, opening or picture, picture.damaged, begins_shot), None
    if last and opening and edges[-1] - last.end >= SHORTEST_SHOT_SECONDS:
        yield last
        last = Span(last.end, edges[-1], opening, begins_shot=True)
    if last:
        pictures = () if last.ends_at_cut else recent
        yield from _ending_shot(replace(last, end=edges[-1], ends_at_cut=False), pictures)


def _ending_shot(span: Span, recent: Iterable[Decoded]) -> list[Span]:
    """The last span of a shot with its latest picture, or the two halves of a shot's only span."""
    later = (p for p in recent if span.picture.time < p.time <= span.end - _SETTLED_SECONDS)
    closing = max(later, key=lambda picture: picture.time, default=span.picture)
    if not span.begins_shot:
        return [replace(span, picture=closing, ends_shot=True)]
    if closing.time - span.picture.time < _SHORTEST_CHANGE_SECONDS:
        return [replace(span, ends_shot=True)]
    middle = (max(span.start, span.picture.time) + closing.time) / 2
    return [
        replace(span, end=middle, ends_at_cut=False),
        replace(span, start=middle, picture=closing, begins_shot=False, ends_shot=True),
    ]
