"""The events that best fit a probe, among those that a filter allows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.grounder.reference import Vectors
from vindex.grounder.runtime import Grounder
from vindex.store import Connection, events, filters, packing
from vindex.store.filters import Filter
from vindex.store.nearest import Found, Nearest, best_of
from vindex.store.settings import Settings

# A filter that allows no more events than this is searched exactly. A wider one cannot starve.
_EXACT_EVENTS = 20_000
_FIRST_COUNT, _GROWTH = 256, 6
_BRIEF_FRAMES, _SUPPORT = 5, 0.45  # logits, for each neighbour


@dataclass(frozen=True)
class Lead:
    """A stored event that is worth a closer look."""

    content: int
    first: int
    stop: int
    logit: float  # what it would score if it were surely a moment
    frames: int  # in its video


def leads(
    connection: Connection,
    settings: Settings,
    nearest: Nearest,
    grounder: Grounder,
    probe: Vectors,
    allowed: Filter,
) -> Iterator[Lead]:
    """Best first, for as long as the caller wants more."""
    search: Callable[[int], Found]
    narrow = filters.narrow(connection, allowed, _EXACT_EVENTS)
    if narrow is None:
        search = lambda count: nearest.search(connection, settings, probe, count)  # noqa: E731
    else:
        stored = events.read(connection, narrow, len(probe))
        scored = [(stored.ids, packing.products(stored.vectors, probe))]
        search = lambda count: best_of(scored, count)  # noqa: E731
    count, given = _FIRST_COUNT, np.empty(0, np.int64)
    while True:
        found = search(count)
        fresh = ~np.isin(found.ids, given)
        firsts, stops = events.frames_of(found.ids[fresh])
        logits = grounder.event_logits(found.scores[fresh], stops - firsts)
        logits += _support(found.ids)[fresh]
        order = np.argsort(-logits, kind="stable")
        ids, logits = found.ids[fresh][order], logits[order]
        owners = events.content_of(ids)
        lengths = filters.permitted(
            connection, allowed if narrow is None else Filter(), np.unique(owners).tolist()
        )
        columns = (owners, *events.frames_of(ids), logits)
        for content, first, stop, logit in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            if content in lengths:
                yield Lead(content, first, stop, logit, lengths[content])
        if found.complete:
            return
        count, given = count * _GROWTH, np.concatenate([given, ids])


def _support(ids: NDArray[np.int64]) -> NDArray[np.float32]:
    """Brief shots that fit side by side pool into a moment that fits better than any of them."""
    owners, (firsts, stops) = events.content_of(ids), events.frames_of(ids)
    starts, ends = ((owners << 32) + frames for frames in (firsts, stops))
    neighbours = np.isin(starts, ends).astype(np.float32) + np.isin(ends, starts)
    return np.asarray(_SUPPORT * neighbours * (stops - firsts <= _BRIEF_FRAMES), np.float32)
