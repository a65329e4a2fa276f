"""The events that best fit a probe, among those that a filter allows."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.media.video import STRIDE
from vindex.models.grounder.runtime import Grounder
from vindex.models.vectors import Vectors
from vindex.store import Snapshot, events, filters, packing, speech
from vindex.store.events import Events
from vindex.store.filters import Filter
from vindex.store.nearest import Found, Nearest, best_of
from vindex.store.settings import Settings

# A filter that allows no more events than this is searched exactly. A wider one cannot starve.
_EXACT_EVENTS = 20_000
# Words are rare up to this many passages, times the root of the number of events.
_RARE_PER_ROOT = 4
_FIRST_COUNT, _GROWTH = 1500, 4
_CHECKED_AT_ONCE = 128  # Most searches never look past this many leads.
_RUN_EVENTS, _RUN_GAP_FRAMES = 5, 3
# In logits: what pooling very many shots gains, and how far under the worst found event a gap lies.
_POOLING_GAIN, _GAP_LOSS = 0.9, 0.5


@dataclass(frozen=True)
class Lead:
    """A stored event that is worth a closer look."""

    content: int
    first: int
    stop: int
    centre: int  # of the best run of events that begins with it
    logit: float  # what that run would score if it were surely a moment
    frames: int  # in its video


def leads(
    snapshot: Snapshot,
    settings: Settings,
    nearest: Nearest,
    grounder: Grounder,
    probe: Vectors,
    allowed: Filter,
    said: str | None,
) -> Iterator[Lead]:
    """Best first, for as long as the caller wants more. `said` is a hint: the caller checks it."""
    search: Callable[[int], Found]
    stored = None
    if (narrow := filters.narrow(snapshot, allowed, _EXACT_EVENTS)) is not None:
        stored, allowed = events.read(snapshot, narrow, len(probe)), Filter()
    elif said:
        stored = _spoken_over(snapshot, said, len(probe))
    if stored is None:
        search = functools.partial(nearest.search, snapshot, settings, probe)
    else:
        search = functools.partial(best_of, [(stored.ids, packing.products(stored.vectors, probe))])
    count, given = _FIRST_COUNT, np.empty(0, np.int64)
    while True:
        found = search(count)
        logits, centres = best_runs(found, grounder.event_logits)
        fresh = np.flatnonzero(~np.isin(found.ids, given))
        fresh = fresh[np.argsort(-logits[fresh], kind="stable")]
        at = 0
        while len(part := fresh[at : 2 * at + _CHECKED_AT_ONCE]):
            at += len(part)
            owners = events.content_of(found.ids[part])
            lengths = filters.permitted(snapshot, allowed, np.unique(owners).tolist())
            columns = (owners, *events.frames_of(found.ids[part]), centres[part], logits[part])
            rows = zip(*(column.tolist() for column in columns), strict=True)
            for content, first, stop, centre, logit in rows:
                if content in lengths:
                    yield Lead(content, first, stop, centre, logit, lengths[content])
        if found.complete:
            return
        count, given = count * _GROWTH, np.concatenate([given, found.ids])


def _spoken_over(snapshot: Snapshot, words: str, dimension: int) -> Events | None:
    """The events in which rare words are said. Common ones turn up soon enough among the best."""
    most = round(_RARE_PER_ROOT * events.count(snapshot) ** 0.5)
    if not speech.is_rare(snapshot, words, most):
        return None
    places = [
        (one.content, math.floor(one.cue.start), math.ceil(one.cue.end))
        for one in speech.find(snapshot, words)
    ]
    return events.read_touching(snapshot, places, dimension)


def best_runs(
    found: Found, event_logits: Callable[[Vectors, NDArray[np.int64]], Vectors]
) -> tuple[Vectors, NDArray[np.int64]]:
    """For each event, the logit and the middle frame of the best run of events that it begins.

    Shots that fit side by side pool into a moment that fits better than any of them, because
    what sets each apart averages out.
    """
    order = np.argsort(found.ids)  # by video, and then by time
    owners, scores = events.content_of(found.ids[order]), found.scores[order]
    firsts, stops = events.frames_of(found.ids[order])
    lengths, gap_score = stops - firsts, scores.min(initial=np.inf) - _GAP_LOSS
    logits, best_stops = event_logits(scores, lengths), stops.copy()
    totals, squares, runs = scores * lengths, lengths**2, np.arange(len(order))
    for step in range(1, _RUN_EVENTS):
        runs = runs[runs + step < len(order)]
        runs = runs[
            (owners[runs + step] == owners[runs])
            & (firsts[runs + step] - stops[runs + step - 1] <= _RUN_GAP_FRAMES)
            & (stops[runs + step] - firsts[runs] <= STRIDE)
        ]
        last = runs + step
        gaps, spans = firsts[last] - stops[last - 1], stops[last] - firsts[runs]
        totals[runs] += gaps * gap_score + lengths[last] * scores[last]
        squares[runs] += gaps**2 + lengths[last] ** 2
        variety = 1 - squares[runs] / spans**2
        pooled = event_logits(totals[runs] / spans + _POOLING_GAIN * variety, spans)
        better = pooled > logits[runs]
        logits[runs[better]] = pooled[better]
        best_stops[runs[better]] = stops[last[better]]
    back = np.argsort(order)
    return logits[back], ((firsts + best_stops) // 2)[back]
