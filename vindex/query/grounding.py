"""The third step: the decoder turns each shortlisted event into the moment that holds it."""

import bisect
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from vindex.media.video import window_count
from vindex.models.grounder.runtime import SPAN_FIRSTS, SPAN_STOPS, evidence_of
from vindex.models.grounder.segmentation import LONGEST_ALIKE_FRAMES
from vindex.models.reference import Query
from vindex.models.space import Space
from vindex.models.vectors import Vectors
from vindex.query.records import Candidate, Hit
from vindex.query.tuning import Tuning
from vindex.store import Snapshot, events, frames
from vindex.store.embeddings import Embedding
from vindex.store.frames import Window


@dataclass(frozen=True, order=True)
class _Span:
    """Of a video's frames."""

    first: int
    stop: int

    def __len__(self) -> int:
        return max(0, self.stop - self.first)

    def __and__(self, other: "_Span") -> "_Span":
        return _Span(max(self.first, other.first), min(self.stop, other.stop))


@dataclass(frozen=True)
class _Decoded:
    window: Window
    evidence: Vectors
    probabilities: Vectors


def ground(
    snapshot: Snapshot, space: Space, query: Query, candidates: Iterable[Candidate], tuning: Tuning
) -> Iterator[Hit]:
    """In the candidates' order and with their scores, each apart from all the better ones.

    A hit depends only on the better ones in its own video, so never on how many are wanted.
    """
    decoder = _Decoder(snapshot, space, query, tuning)
    taken = defaultdict[int, list[_Span]](list)
    for candidate in candidates:
        video, own = candidate.embedding, taken[candidate.embedding.id]
        event = _Span(candidate.first_frame, candidate.stop_frame)
        # The decoder may first prefer a place nearby whose frames fit better than the event's.
        while 2 * len(event & (room := _room_for(event, own, video))) > len(event):
            span, probability = decoder.moment(video, event & room, room)
            bisect.insort(own, span)
            start, end = (decoder.edge(video, frame) for frame in (span.first, span.stop))
            shared = {span.first, span.stop} & {room.first, room.stop}
            runs_on = any(not decoder.is_cut(video, edge) for edge in shared)
            if probability >= tuning.least_separate or not runs_on:
                yield Hit(candidate.holders, start, end, candidate.score)
            if span & event:
                break


def _room_for(event: _Span, taken: list[_Span], video: Embedding) -> _Span:
    """The gap between better moments that holds the event's middle. It may be empty."""
    middle = (event.first + event.stop) // 2
    after = bisect.bisect(taken, middle, key=lambda span: span.first)
    first = taken[after - 1].stop if after else 0
    return _Span(first, taken[after].first if after < len(taken) else video.frame_count)


class _Decoder:
    """One query's windows, each decoded once."""

    def __init__(self, snapshot: Snapshot, space: Space, query: Query, tuning: Tuning) -> None:
        self._snapshot, self._space, self._query, self._tuning = snapshot, space, query, tuning
        self._decoded = functools.lru_cache(maxsize=256)(self._decode)

    def moment(self, video: Embedding, event: _Span, room: _Span) -> tuple[_Span, float]:
        """The moment at an event or, if it fits better, near it; and how likely there is one."""
        middle = (event.first + event.stop) // 2
        span, probability, seen = self._best(video, event, room, middle, may_move=True)
        # One that reaches the edge of its window is followed into the next, and the one after.
        while True:
            span = self._over_stills(video, span) & room
            if room.stop > span.stop >= seen.stop:
                last = _Span(span.stop - 1, span.stop)
                more, _, sight = self._best(video, last, room, span.stop)
                span, seen = _Span(span.first, more.stop), _Span(seen.first, sight.stop)
            elif room.first < span.first <= seen.first:
                first = _Span(span.first, span.first + 1)
                more, _, sight = self._best(video, first, room, span.first)
                span, seen = _Span(more.first, span.stop), _Span(sight.first, seen.stop)
            else:
                return span, probability

    def edge(self, video: Embedding, frame: int) -> float:
        """The second at which a frame begins or, one past the last, at which the video ends."""
        window = self._around(video, frame).window
        return float(window.frames.edges[frame - window.first_frame])

    def is_cut(self, video: Embedding, frame: int) -> bool:
        """Whether a shot begins at this frame. The ends of a video count."""
        if frame in (0, video.frame_count):
            return True
        window = self._around(video, frame).window
        return bool(window.frames.cuts[frame - 1 - window.first_frame])

    def _best(
        self, video: Embedding, event: _Span, room: _Span, middle: int, may_move: bool = False
    ) -> tuple[_Span, float, _Span]:
        """In one window: the span of best expected overlap, its probability, and the window.

        Where edges are vague, that is the span which is least often wrong.
        """
        decoded = self._around(video, middle)
        base, length = decoded.window.first_frame, len(decoded.evidence)
        seen = _Span(base, base + length)
        event, room = event & seen, room & seen
        anchors = np.zeros(length, bool)
        anchors[event.first - base : event.stop - base] = True
        if may_move:
            anchors |= decoded.evidence > decoded.evidence[anchors].max()
        anchored = np.append(0, anchors.cumsum())
        fits = np.flatnonzero((room.first - base <= SPAN_FIRSTS) & (room.stop - base >= SPAN_STOPS))
        fits = fits[anchored[SPAN_STOPS[fits]] > anchored[SPAN_FIRSTS[fits]]]
        fits = fits[np.argsort(-decoded.probabilities[fits])[: self._tuning.spans_compared]]
        firsts = np.append(SPAN_FIRSTS[fits] + base, event.first)
        stops = np.append(SPAN_STOPS[fits] + base, event.stop)
        weights = np.append(decoded.probabilities[fits], self._tuning.event_prior)
        shared = (np.minimum.outer(stops, stops) - np.maximum.outer(firsts, firsts)).clip(0)
        iou = shared / (np.add.outer(stops - firsts, stops - firsts) - shared)
        # Under 0.3 an answer is wrong, and from 0.8 it is right; but exactly right is better still.
        worth = 0.75 * ((iou - 0.3) / 0.5).clip(0, 1) + 0.25 * np.square(np.square(iou))
        best = int(np.vecdot(worth, weights).argmax())
        probability = float(weights[shared[best] > 0].sum())
        return _Span(int(firsts[best]), int(stops[best])), probability, seen

    def _over_stills(self, video: Embedding, span: _Span) -> _Span:
        """A picture that does not change is in a moment whole, however many windows it fills."""
        if len(span) < LONGEST_ALIKE_FRAMES:
            return span
        ends = ((video.id, frame, frame + 1) for frame in (span.first, span.stop - 1))
        found = events.read_touching(self._snapshot, self._space.stored, ends)
        for event in map(_Span, *(one.tolist() for one in events.frames_of(found.ids))):
            if len(event) > self._space.stored.definition.window_frames:
                span = _Span(min(span.first, event.first), max(span.stop, event.stop))
        return span

    def _around(self, video: Embedding, frame: int) -> _Decoded:
        """The window in whose middle half a frame lies."""
        stride = self._space.stored.stride_frames
        last = window_count(video.frame_count, stride) - 1
        return self._decoded(video, min(last, max(0, (frame - stride // 2) // stride)))

    def _decode(self, video: Embedding, number: int) -> _Decoded:
        space, query = self._space, self._query
        window = frames.read_window(self._snapshot, space.stored, video, number)
        evidence = query.own_scale(evidence_of(window.frames.features, query))
        found = space.grounder.span_probabilities(window, evidence, query, space.reference.spread)
        return _Decoded(window, evidence, found)
