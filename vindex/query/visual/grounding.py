"""The third step: the decoder turns each shortlisted event into the moment that holds it."""

import bisect
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from vindex.media.types import window_count
from vindex.models.grounder.runtime import SPAN_EDGES, Flags, frame_cues
from vindex.models.pooling import EventQuery
from vindex.models.reference import Query
from vindex.models.space import Space
from vindex.query.types import Candidate, Hit
from vindex.query.visual.tuning import Tuning
from vindex.store import Snapshot
from vindex.store.vectors import events, frames
from vindex.store.vectors.embeddings import Embedding
from vindex.vectors import packing
from vindex.vectors.floats import Vectors
from vindex.vectors.frames import Window


@dataclass(frozen=True, order=True)
class _Span:
    """A run of a video's frames. `&` gives the overlap of two, and `|` the span over both."""

    first: int
    stop: int

    def __len__(self) -> int:
        return max(0, self.stop - self.first)

    def __and__(self, other: "_Span") -> "_Span":
        return _Span(max(self.first, other.first), min(self.stop, other.stop))

    def __or__(self, other: "_Span") -> "_Span":
        return _Span(min(self.first, other.first), max(self.stop, other.stop))


@dataclass(frozen=True)
class _Decoded:
    window: Window
    span: _Span
    evidence: Vectors
    probabilities: Vectors


def ground(
    snapshot: Snapshot, space: Space, query: Query, candidates: Iterable[Candidate], tuning: Tuning
) -> Iterator[Hit]:
    """Hits in the candidates' order and with their scores. No hit overlaps a better one.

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
        self._for_events = EventQuery.of(query, space.reference, space.stored.event_dimension)
        self._window = functools.lru_cache(maxsize=256)(
            functools.partial(frames.read_window, snapshot, space.stored)
        )
        self._decoded = functools.lru_cache(maxsize=256)(self._decode)

    def moment(self, video: Embedding, event: _Span, room: _Span) -> tuple[_Span, float]:
        """The moment at an event, or at better frames near it, and the moment's probability."""
        scene = None if self._for_events.required else self._scene(video, event, room)
        decoded = self._around(video, (event.first + event.stop) // 2)
        seen, event = decoded.span, event & decoded.span
        anchors = np.zeros(len(seen), bool)
        anchors[event.first - seen.first : event.stop - seen.first] = True
        anchors |= decoded.evidence > decoded.evidence[anchors].max()
        counts = np.append(0, anchors.cumsum())[SPAN_EDGES.clip(max=len(seen))]
        span, probability = self._best(
            decoded, room, counts[1] > counts[0], event, self._tuning.event_prior
        )
        if scene:
            return span | scene if span & scene else span, 1
        # A span that reaches the edge of its window is followed into the next, and so on.
        while True:
            if room.stop > span.stop >= seen.stop:
                decoded = self._around(video, span.stop)
            elif room.first < span.first <= seen.first:
                decoded = self._around(video, span.first)
            else:
                return span, probability
            known, (firsts, stops) = span & decoded.span, SPAN_EDGES + decoded.span.first
            holds = (firsts <= known.first) & (stops >= known.stop)
            span, seen = span | self._best(decoded, room, holds, known, 0)[0], seen | decoded.span

    def edge(self, video: Embedding, frame: int) -> float:
        """The second at which a frame begins or, one past the last, at which the video ends."""
        window = self._window(video, self._number(video, frame))
        return float(window.frames.edges[frame - window.first_frame])

    def is_cut(self, video: Embedding, frame: int) -> bool:
        """Whether a shot begins at this frame. The ends of a video count."""
        if frame in (0, video.frame_count):
            return True
        window = self._window(video, self._number(video, frame))
        return bool(window.frames.cuts[frame - 1 - window.first_frame])

    def _best(
        self, decoded: _Decoded, room: _Span, among: Flags, fallback: _Span, prior: float
    ) -> tuple[_Span, float]:
        """Of some of a window's spans, the one of best expected overlap, and its probability.

        Where edges are vague, that is the span which is least often wrong.
        """
        firsts, stops = SPAN_EDGES + decoded.span.first
        room &= decoded.span
        fits = np.flatnonzero(among & (firsts >= room.first) & (stops <= room.stop))
        fits = fits[np.argsort(-decoded.probabilities[fits])[: self._tuning.spans_compared]]
        firsts, stops = (
            np.append(fallback.first, firsts[fits]),
            np.append(fallback.stop, stops[fits]),
        )
        weights = np.append(np.float32(prior), decoded.probabilities[fits])
        shared = (np.minimum.outer(stops, stops) - np.maximum.outer(firsts, firsts)).clip(0)
        iou = shared / (np.add.outer(stops - firsts, stops - firsts) - shared)
        # Under 0.3 an answer is wrong, and from 0.8 it is right; but exactly right is better still.
        worth = 0.75 * ((iou - 0.3) / 0.5).clip(0, 1) + 0.25 * np.square(np.square(iou))
        best = int(np.vecdot(worth, weights).argmax())
        return _Span(int(firsts[best]), int(stops[best])), float(weights[shared[best] > 0].sum())

    def _scene(self, video: Embedding, event: _Span, room: _Span) -> _Span | None:
        """The run of events around one that all fit about as well, if it outlasts a window.

        The decoder sees one window, so it cannot tell a long sight from a stretch within it.
        """
        stored, slack = (
            self._space.stored,
            self._tuning.scene_slack / self._query.own_scale(np.float32(1)),
        )
        reach = window = stored.definition.window_frames
        while len(room) > window:
            near = _Span(event.first - reach, event.stop + reach) & room
            found = events.read_touching(
                self._snapshot, stored, [(video.id, near.first, near.stop)]
            )
            firsts, stops = events.frames_of(found.ids)
            evidence = self._for_events.step * packing.products(
                found.vectors, self._for_events.vector
            )
            is_worse = evidence < evidence[np.searchsorted(stops, event.first, "right")] - slack
            first = stops[is_worse & (firsts < event.first)].max(initial=near.first)
            stop = firsts[is_worse & (stops > event.stop)].min(initial=near.stop)
            if not (room.first < near.first == first or room.stop > near.stop == stop):
                return _Span(int(first), int(stop)) if stop - first > window else None
            reach *= 8
        return None

    def _around(self, video: Embedding, frame: int) -> _Decoded:
        return self._decoded(video, self._number(video, frame))

    def _number(self, video: Embedding, frame: int) -> int:
        """The number of the window in whose middle half a frame lies."""
        stride = self._space.stored.stride_frames
        last = window_count(video.frame_count, stride) - 1
        return min(last, max(0, (frame - stride // 2) // stride))

    def _decode(self, video: Embedding, number: int) -> _Decoded:
        space, query = self._space, self._query
        window = self._window(video, number)
        cues = frame_cues(window.frames, query, space.reference)
        found = space.grounder.span_probabilities(window, cues, query, space.reference.spread)
        span = _Span(window.first_frame, window.first_frame + len(cues))
        return _Decoded(window, span, cues[:, 0], found)
