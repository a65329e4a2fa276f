"""The second step: the events that best fit a query, among those that a request allows.

An event's score is worked out here, and nowhere else.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from vindex.models.pooling import EventQuery
from vindex.models.reference import Query
from vindex.models.space import Space
from vindex.query.types import Candidate, Hit
from vindex.query.visual.tuning import Tuning
from vindex.store import Snapshot
from vindex.store.assets import assets, filters
from vindex.store.assets.filters import Filter
from vindex.store.vectors import embeddings, events, frames
from vindex.store.vectors.embeddings import Embedding
from vindex.store.vectors.events import Events
from vindex.store.vectors.nearest import Found, Nearest, best_of
from vindex.vectors import packing

_FIRST_COUNT, _FIRST_BATCH, _GROWTH = 400, 24, 4  # They change how soon, never what, is found.

Search = Callable[[int, float], Found]  # how many, and how broadly to scan


class Places(Protocol):
    """Where the words are that a request joins with a picture."""

    def in_video(self, content: int) -> list[Hit]: ...

    def all_if_few(self, most: int) -> list[Hit] | None: ...


def shortlist(
    snapshot: Snapshot,
    space: Space,
    nearest: Nearest,
    query: Query,
    allowed: Filter,
    places: Places | None,
    tuning: Tuning,
) -> Iterator[Candidate]:
    """Best first, for as long as the caller wants more."""
    for_events = EventQuery.of(query, space.reference, space.stored.event_dimension)
    if (few := _few_events(snapshot, space, allowed, places, tuning)) is not None:
        scored = [(few.ids, packing.products(few.vectors, for_events.vector))]
        found = _best_first(lambda count, _: best_of(scored, count), breadth=1)
    else:
        search = functools.cache(
            functools.partial(nearest.search, snapshot, space.stored, for_events.vector)
        )
        found = _best_first(search, _breadth_for(snapshot, search, allowed, tuning))
    spans = functools.cache(lambda video: _frames_of(snapshot, space, video, places))
    for batch in found:
        owners = events.embedding_of(batch.ids)
        videos = {one.id: one for one in embeddings.with_ids(snapshot, np.unique(owners).tolist())}
        holders = assets.holding(snapshot, [one.content for one in videos.values()], allowed)
        logits = space.reference.calibration.gain * (
            batch.products * for_events.step - query.cut_off
        )
        scores = (1 + np.tanh(logits.astype(np.float64) / 2)) / 2
        columns = owners, *events.frames_of(batch.ids), scores
        for owner, first, stop, score in zip(*(one.tolist() for one in columns), strict=True):
            if (video := videos.get(owner)) and video.content in holders:  # noqa: SIM102
                if not places or any(a < stop and first < b for _, a, b in spans(video)):
                    yield Candidate(video, holders[video.content], first, stop, score)


def _few_events(
    snapshot: Snapshot, space: Space, allowed: Filter, places: Places | None, tuning: Tuning
) -> Events | None:
    """All that could be wanted, if they are so few that FAISS would rarely come upon them."""
    stored = space.stored
    if (narrow := filters.narrow(snapshot, allowed, tuning.exact_events)) is not None:
        videos = embeddings.of_contents(snapshot, stored, narrow)
        return events.read(snapshot, stored, [one.id for one in videos])
    if not places:
        return None
    most = round(tuning.rare_words_per_root * embeddings.event_count(snapshot, stored) ** 0.5)
    if (hits := places.all_if_few(most)) is None:
        return None
    videos = embeddings.of_contents(snapshot, stored, {hit.holders[0].content or 0 for hit in hits})
    spans = (span for video in videos for span in _frames_of(snapshot, space, video, places))
    return events.read_touching(snapshot, stored, spans)


def _frames_of(
    snapshot: Snapshot, space: Space, video: Embedding, places: Places | None
) -> list[tuple[int, int, int]]:
    """The embedding, first frame and stop of each place in a video."""
    at = functools.partial(frames.frame_at, snapshot, space.stored, video.id)
    return [
        (video.id, at(hit.start), at(math.nextafter(hit.end, 0)) + 1)
        for hit in (places.in_video(video.content) if places else ())
    ]


def _breadth_for(snapshot: Snapshot, search: Search, allowed: Filter, tuning: Tuning) -> float:
    """A filter's best events lie further down than everyone's, so more is scanned for them."""
    breadth = 1
    while (allowed & snapshot.allowed) != Filter():
        found = search(_FIRST_COUNT * breadth, breadth**0.5)
        owners = events.embedding_of(found.ids)
        videos = embeddings.with_ids(snapshot, np.unique(owners).tolist())
        contents = filters.permitted(snapshot, allowed, [one.content for one in videos])
        count = np.isin(owners, [one.id for one in videos if one.content in contents]).sum()
        if found.is_whole or count >= tuning.least_allowed:
            break
        breadth *= _GROWTH
    return float(breadth**0.5)


def _best_first(search: Search, breadth: float) -> Iterator[Found]:
    """In growing batches. The scan is widened only once all of it has been given."""
    count, batch, last = _FIRST_COUNT * round(breadth**2), _FIRST_BATCH, (np.inf, 0)
    while True:
        found = search(count, breadth)
        is_new = (found.products < last[0]) | ((found.products == last[0]) & (found.ids > last[1]))
        at = len(is_new) - int(is_new.sum())
        while at < len(found.ids):
            part = slice(at, at := at + batch)
            yield Found(found.ids[part], found.products[part], found.is_exhausted)
            batch, last = 2 * batch, (found.products[part][-1], found.ids[part][-1])
        if found.is_exhausted and found.is_whole:
            return
        count, breadth = _GROWTH * count, breadth * (_GROWTH if found.is_exhausted else 1)
