"""The second step: the events that best fit a query, among those that a request allows.

An event's score is worked out here, and nowhere else.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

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
from vindex.vectors.floats import Vectors

_FIRST_COUNT, _FIRST_BATCH = 400, 24  # events asked of FAISS; and looked up in SQLite
_GROWTH = 4  # Each further search asks for this many times more, and scans twice as widely.

Search = Callable[[int, float], Found]  # how many, and how broadly to scan
Scored = tuple[NDArray[np.int64], Vectors]  # events, and a product or a logit for each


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
    min_score: float = 0,
) -> Iterator[Candidate]:
    """Best first, for as long as the caller wants more.

    With `places`, each video costs a look-up of words. So once an event has reached `min_score`,
    and no guesses will be shown, the list ends at that score.
    """
    for_events = _for_events(space, query)
    search, breadth = _search(snapshot, space, nearest, for_events, allowed, places, tuning)
    spans = functools.cache(lambda video: _frames_of(snapshot, space, video, places))
    floor = 0.0
    for ids, logits in _by_logit(snapshot, space, for_events, _best_first(search, breadth)):
        owners = events.embedding_of(ids)
        found = embeddings.with_ids(snapshot, np.unique(owners).tolist())
        videos = {video.id: video for video in found}
        holders = assets.holding(snapshot, [video.content for video in found], allowed)
        columns = (column.tolist() for column in (owners, *events.frames_of(ids), logits))
        for owner, first, stop, logit in zip(*columns, strict=True):
            if (score := score_of(logit)) < floor:
                return
            if (video := videos.get(owner)) and video.content in holders:  # noqa: SIM102
                if not places or any(a < stop and first < b for _, a, b in spans(video)):
                    yield Candidate(video, holders[video.content], first, stop, score)
                    floor = min_score if places and score >= min_score else 0


def score_of(logit: float) -> float:
    return float((1 + np.tanh(np.float64(logit) / 2)) / 2)


def best_events(
    snapshot: Snapshot,
    space: Space,
    nearest: Nearest,
    query: Query,
    allowed: Filter,
    count: int,
    tuning: Tuning,
) -> Scored:
    """About `count` events and their logits, best first. Some may be removed, or not allowed."""
    for_events = _for_events(space, query)
    search, breadth = _search(snapshot, space, nearest, for_events, allowed, None, tuning)
    found = search(count, breadth)
    logits = _logits(snapshot, space, for_events, found.ids, found.products)
    order = np.argsort(-logits, kind="stable")
    return found.ids[order], logits[order]


def logits_of(space: Space, query: Query, vectors: NDArray[np.int8]) -> Vectors:
    """For stored event vectors. A logit of 0 is a score of 0.5."""
    for_events = _for_events(space, query)
    bounds = for_events.bounds(packing.products(vectors, for_events.vector))
    return for_events.lowered(bounds, vectors)


def _by_logit(
    snapshot: Snapshot, space: Space, query: EventQuery, by_product: Iterable[Scored]
) -> Iterator[Scored]:
    """An event whose logit is under its bound waits until no unread one could come before it."""
    ids, logits = np.empty(0, np.int64), np.empty(0, np.float32)
    for new, products in by_product:
        ids = np.append(ids, new)
        logits = np.append(logits, _logits(snapshot, space, query, new, products))
        order = np.argsort(-logits, kind="stable")
        ready, waiting = np.split(order, [(logits >= query.bounds(products)[-1]).sum()])
        yield ids[ready], logits[ready]
        ids, logits = ids[waiting], logits[waiting]
    yield ids, logits


def _logits(
    snapshot: Snapshot, space: Space, query: EventQuery, ids: NDArray[np.int64], products: Vectors
) -> Vectors:
    if not query.required:
        return query.bounds(products)
    return query.lowered(query.bounds(products), events.vectors_of(snapshot, space.stored, ids))


def _for_events(space: Space, query: Query) -> EventQuery:
    return EventQuery.of(query, space.reference, space.stored.event_dimension)


def _search(
    snapshot: Snapshot,
    space: Space,
    nearest: Nearest,
    query: EventQuery,
    allowed: Filter,
    places: Places | None,
    tuning: Tuning,
) -> tuple[Search, float]:
    """A search of the events that could be wanted, and how broadly it should scan at first."""
    if (few := _few_events(snapshot, space, allowed, places, tuning)) is not None:
        scored = [(few.ids, packing.products(few.vectors, query.vector))]
        return (lambda count, _: best_of(scored, count)), 1
    search = functools.cache(
        functools.partial(nearest.search, snapshot, space.stored, query.vector)
    )
    return search, _breadth_for(snapshot, search, allowed, tuning)


def _few_events(
    snapshot: Snapshot, space: Space, allowed: Filter, places: Places | None, tuning: Tuning
) -> Events | None:
    """All the events that the request allows, if they are few enough to score one by one."""
    stored = space.stored
    if (narrow := filters.narrow(snapshot, allowed, tuning.exact_events)) is not None:
        videos = embeddings.of_contents(snapshot, stored, narrow)
        return events.read(snapshot, stored, [video.id for video in videos])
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
    during = functools.partial(frames.frames_during, snapshot, space.stored, video.id)
    return [
        (video.id, *during(hit.start, hit.end))
        for hit in (places.in_video(video.content) if places else ())
    ]


def _breadth_for(snapshot: Snapshot, search: Search, allowed: Filter, tuning: Tuning) -> float:
    """How broadly to scan, so that enough of the best events pass the filter."""
    breadth = 1
    while (allowed & snapshot.allowed) != Filter():
        found = search(_FIRST_COUNT * breadth, breadth**0.5)
        owners = events.embedding_of(found.ids)
        videos = embeddings.with_ids(snapshot, np.unique(owners).tolist())
        contents = filters.permitted(snapshot, allowed, [video.content for video in videos])
        count = np.isin(owners, [video.id for video in videos if video.content in contents]).sum()
        if found.is_whole or count >= tuning.least_allowed:
            break
        breadth *= _GROWTH
    return float(breadth**0.5)


def _best_first(search: Search, breadth: float) -> Iterator[Scored]:
    """Every event once, with its product, in growing batches.

    A clustered file is scanned more widely the deeper the caller reads. A wider scan can turn up
    an event that is better than some already given. It comes next, with the product of the last
    one, so that no event is lost and scores still never rise from page to page.
    """
    given, lowest, batch = np.empty(0, np.int64), np.float32(np.inf), _FIRST_BATCH
    for depth in itertools.count():
        wider = breadth * _GROWTH ** (depth / 2)
        found = search(_FIRST_COUNT * round(wider**2), wider)
        if found.is_exhausted and not found.is_whole:
            continue  # Its last events are the worst of their clusters. Others hold better ones.
        is_new = ~np.isin(found.ids, given)
        ids, products = found.ids[is_new], found.products[is_new].clip(max=lowest)
        at = 0
        while at < len(ids):
            yield ids[at : at + batch], products[at : at + batch]
            at, batch = at + batch, 2 * batch
        if found.is_exhausted:
            return
        given, lowest = np.append(given, ids), products.min(initial=lowest)
