"""Moments in which one thing follows another, in the same video.

Each step gets a long list of events. The lists are joined as arrays, so that a rare pair of common
things is found. Only the best chains are then looked at closely, and grounded.
"""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vindex.query.compose.criteria import Criteria
from vindex.query.compose.moments import moments, vector_of
from vindex.query.compose.parameters import PARAMETERS
from vindex.query.compose.reordering import rescored
from vindex.query.types import Candidate, Hit
from vindex.query.visual.shortlist import best_events, score_of
from vindex.query.visual.tuning import Tuning
from vindex.store import Snapshot
from vindex.store.assets import assets
from vindex.store.assets.filters import Filter
from vindex.store.vectors import embeddings, events, frames
from vindex.store.vectors.nearest import Nearest
from vindex.vectors.floats import Vectors

_LONGEST_GAP_FRAMES = 60  # A frame lasts about a second.
_CHAINS_AT_ONCE = 64  # for each look-up of their assets
_FRAMES_PER_VIDEO = 2**23  # more than any video has, so that a video's frames follow the last one's

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class _Chain:
    """An event for each step, in order."""

    events: tuple[Candidate, ...]
    score: float


def sequences(
    snapshot: Snapshot, nearest: Nearest, steps: Sequence[Criteria], allowed: Filter, tuning: Tuning
) -> Iterator[Hit]:
    """Best first. Each spans all the steps, and overlaps no better one."""
    space, count = steps[0].space, PARAMETERS.events_per_step
    found = [
        best_events(snapshot, space, nearest, step.query, allowed, count, tuning) for step in steps
    ]
    chains = _allowed_chains(snapshot, *best_chains(found), allowed)
    taken = defaultdict[int, list[tuple[float, float]]](list)
    for chain in rescored(chains, lambda chain: _judged(snapshot, steps, chain)):
        spans = [_seconds(snapshot, steps[0], event) for event in chain.events]
        (start, _), (_, end) = spans[0], spans[-1]
        others = taken[chain.events[0].embedding.id]
        if any(first < end and start < last for first, last in others):
            continue
        # The moment runs from where the first step begins to where the last one ends.
        start = min(start, _grounded(snapshot, steps[0], chain.events[0], spans[0], tuning)[0])
        end = max(end, _grounded(snapshot, steps[-1], chain.events[-1], spans[-1], tuning)[1])
        start = max([start, *(last for _, last in others if last <= spans[0][0])])
        end = min([end, *(first for first, _ in others if first >= spans[-1][1])])
        others.append((start, end))
        yield Hit(chain.events[0].holders, start, end, chain.score, peak=spans[1][0])


def best_chains(found: Sequence[tuple[Ids, Vectors]]) -> tuple[Ids, Vectors]:
    """For each event of the last step, the best events of the other steps to lead up to it.

    `found` has the ids and logits of each step's events. The result has a row of ids for each
    chain, and the chain's logit, best first.
    """
    cost = PARAMETERS.cost_per_gap_second * len(found)  # since the totals become means
    chains, logits = found[0][0][:, None], found[0][1][:, None]
    totals = found[0][1].astype(np.float64)
    for ids, own_logits in found[1:]:
        order = np.argsort(chains[:, -1])
        stops, (firsts, _) = _positions(chains[order, -1])[1], _positions(ids)
        # A gap costs the same for each frame, so the best chain so far is a running maximum.
        worth = totals[order] + cost * stops
        is_best_yet = worth == np.maximum.accumulate(worth)
        order, stops = order[is_best_yet], stops[is_best_yet]
        before = np.searchsorted(stops, firsts, side="right") - 1
        gaps = firsts - np.append(stops, -_FRAMES_PER_VIDEO)[before]
        joined = gaps <= _LONGEST_GAP_FRAMES
        rows = order[before[joined]]
        chains = np.column_stack([chains[rows], ids[joined]])
        logits = np.column_stack([logits[rows], own_logits[joined]])
        totals = totals[rows] + own_logits[joined] - cost * gaps[joined]
    joint = _joint(totals / len(found), logits.min(axis=1))
    order = np.lexsort((chains[:, -1], -totals, -joint))
    return chains[order], joint[order].astype(np.float32)


def _joint(mean: ArrayLike, weakest: ArrayLike) -> NDArray[np.float64]:
    """The logit of a chain, from those of its steps."""
    logit = np.minimum(mean, np.add(weakest, PARAMETERS.weakest_slack))
    return np.asarray(logit + PARAMETERS.sequence_relief)


def _positions(ids: Ids) -> tuple[Ids, Ids]:
    """The events' first frames and stops, on one line that all videos share."""
    origins = events.embedding_of(ids) * _FRAMES_PER_VIDEO
    firsts, stops = events.frames_of(ids)
    return origins + firsts, origins + stops


def _allowed_chains(
    snapshot: Snapshot, ids: Ids, logits: Vectors, allowed: Filter
) -> Iterator[_Chain]:
    for at in range(0, len(ids), _CHAINS_AT_ONCE):
        batch = slice(at, at + _CHAINS_AT_ONCE)
        owners = events.embedding_of(ids[batch, 0]).tolist()
        videos = {video.id: video for video in embeddings.with_ids(snapshot, set(owners))}
        holders = assets.holding(snapshot, [video.content for video in videos.values()], allowed)
        for owner, row, logit in zip(owners, ids[batch], logits[batch], strict=True):
            if (video := videos.get(owner)) and video.content in holders:
                spans = np.transpose(events.frames_of(row)).tolist()
                own = holders[video.content]
                parts = (Candidate(video, own, first, stop, 1) for first, stop in spans)
                yield _Chain(tuple(parts), score_of(logit))


def _judged(snapshot: Snapshot, steps: Sequence[Criteria], chain: _Chain) -> Iterator[_Chain]:
    """Applies each step's own conditions, and asks that the picture changes from step to step.

    A kitchen that fits "whisking" and "frying" alike throughout does not show one and then the
    other. So each of two neighbouring steps must fit its own event better than the other's.
    """
    vectors = np.concatenate([vector_of(snapshot, steps[0].space, part) for part in chain.events])
    own = np.array([step.logits(vectors[at : at + 1])[0] for at, step in enumerate(steps)])
    if own.min() == -np.inf:
        return
    fits = [Criteria(step.space, step.query).logits(vectors) for step in steps]
    contrasts = [
        (fits[a][a] - fits[a][b] + fits[b][b] - fits[b][a]) / 2
        for a, b in itertools.pairwise(range(len(steps)))
    ]
    ordered = min(contrasts) - PARAMETERS.least_contrast
    logit = min(float(_joint(own.mean(), own.min())), ordered)
    yield dataclasses.replace(chain, score=min(chain.score, score_of(logit)))


def _seconds(snapshot: Snapshot, step: Criteria, event: Candidate) -> tuple[float, float]:
    stored, video = step.space.stored, event.embedding.id
    edges = frames.read(snapshot, stored, video, event.first_frame, event.stop_frame).edges
    return float(edges[0]), float(edges[-1])


def _grounded(
    snapshot: Snapshot, step: Criteria, event: Candidate, span: tuple[float, float], tuning: Tuning
) -> tuple[float, float]:
    """The moment that holds an event, or else the event's own `span`."""
    hits = moments(snapshot, step, [event], tuning)
    around = ((hit.start, hit.end) for hit in hits if hit.start < span[1] and span[0] < hit.end)
    return next(around, span)
