"""Moments that meet all the conditions of one step."""

import dataclasses
import functools
import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from vindex.models.space import Space
from vindex.query.compose import pictures
from vindex.query.compose.criteria import Criteria
from vindex.query.compose.parameters import PARAMETERS
from vindex.query.compose.reordering import rescored
from vindex.query.types import Candidate, Hit
from vindex.query.visual.embedding import embedding_of
from vindex.query.visual.grounding import ground
from vindex.query.visual.shortlist import score_of
from vindex.query.visual.tuning import Tuning
from vindex.store import Snapshot
from vindex.store.vectors import events, frames


def moments(
    snapshot: Snapshot, criteria: Criteria, candidates: Iterable[Candidate], tuning: Tuning
) -> Iterator[Hit]:
    """Best first. `candidates` are the shortlist of `criteria.query`."""
    space = criteria.space
    if criteria.is_still:
        by_frame = functools.partial(pictures.by_best_frame, snapshot, space, criteria.query)
        candidates = rescored(candidates, lambda event: [by_frame(event)])
    if criteria.is_plain:
        return ground(snapshot, space, criteria.query, candidates, tuning)

    def judged(candidate: Candidate) -> Iterator[Candidate]:
        [logit] = criteria.logits(vector_of(snapshot, space, candidate))
        if logit > -math.inf:
            yield dataclasses.replace(candidate, score=min(candidate.score, score_of(logit)))

    best = rescored(candidates, judged)
    if criteria.has_subject:
        hits = ground(snapshot, space, criteria.query, best, tuning)
    else:
        hits = _shots_of(snapshot, best)
    return rescored(hits, lambda hit: parts_that_hold(snapshot, criteria, hit))


def _shots_of(snapshot: Snapshot, candidates: Iterable[Candidate]) -> Iterator[Hit]:
    """The shot around each event, once. A framing belongs to a shot, and needs no decoder."""
    times = functools.lru_cache(maxsize=64)(functools.partial(frames.read_times, snapshot))
    given = set[tuple[int, int]]()
    for event in candidates:
        edges, cuts = times(event.embedding)
        bounds = np.flatnonzero(np.concatenate([[True], cuts[:-1], [True]]))
        after = int(np.searchsorted(bounds, event.first_frame, side="right"))
        if (event.embedding.id, after) not in given:
            given.add((event.embedding.id, after))
            start, end = edges[bounds[after - 1 : after + 1]].tolist()
            yield Hit(event.holders, start, end, event.score)


def either(rankings: Sequence[Iterator[Hit]]) -> Iterator[Hit]:
    """Merges rankings, and leaves out each hit that overlaps a better one."""
    given = defaultdict[int | None, list[Hit]](list)
    for hit in heapq.merge(*rankings, key=lambda hit: -hit.score):
        others = given[hit.holders[0].content]
        if not any(other.start < hit.end and hit.start < other.end for other in others):
            others.append(hit)
            yield hit


def parts_that_hold(snapshot: Snapshot, criteria: Criteria, hit: Hit) -> Iterator[Hit]:
    """The decoder knows only `criteria.query`, so its span may run over what is not wanted."""
    edges, vectors = events_during(snapshot, criteria.space, hit)
    logits = criteria.logits(vectors)
    holds = logits > min(0, logits.max()) - PARAMETERS.moment_slack
    if (unwanted := criteria.unwanted(vectors)).max() > 0:
        holds &= unwanted < -PARAMETERS.clearly_absent_by
    changes = np.flatnonzero(np.diff(holds, prepend=False, append=False)).tolist()
    for first, stop in zip(changes[::2], changes[1::2], strict=True):
        score = min(hit.score, score_of(logits[first:stop].max()))
        yield dataclasses.replace(hit, start=edges[first], end=edges[stop], score=score)


def vector_of(snapshot: Snapshot, space: Space, event: Candidate) -> NDArray[np.int8]:
    """The stored vector of an event, as a matrix of one row."""
    place = event.embedding.id, event.first_frame, event.stop_frame
    return events.read_touching(snapshot, space.stored, [place]).vectors


def events_during(
    snapshot: Snapshot, space: Space, hit: Hit
) -> tuple[list[float], NDArray[np.int8]]:
    """The seconds that divide a hit into its events, with its own ends; and the events' vectors."""
    stored, video = space.stored, embedding_of(snapshot, space.stored, hit.holders[0])
    first, stop = frames.frames_during(snapshot, stored, video.id, hit.start, hit.end)
    found = events.read_touching(snapshot, stored, [(video.id, first, stop)])
    frame_edges = frames.read(snapshot, stored, video.id, first, stop).edges
    inner = frame_edges[events.frames_of(found.ids)[0][1:] - first]
    return [hit.start, *inner.tolist(), hit.end], found.vectors
