"""Chooses the labels that cover most of the running time, and gives each event the best of them.

An event can only go under a label that it matches, so a search for the label finds it.
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from vindex.models import pooling, verbs
from vindex.models.reference import Query, Reference
from vindex.models.space import Space
from vindex.query.compose import parsing
from vindex.query.ranking import moment_of
from vindex.query.search import TUNING, with_peak
from vindex.query.topics.labels import GRAPHICS, KINDS_OF_GRAPHICS, labels
from vindex.query.topics.sampling import Sample, sample
from vindex.query.types import Step
from vindex.query.visual.grounding import ground
from vindex.query.visual.shortlist import logits_of, score_of
from vindex.records import Moment, Topic
from vindex.store import Snapshot
from vindex.store.assets.filters import Filter
from vindex.store.vectors import events
from vindex.system import limits
from vindex.vectors.floats import Vectors

# A label is passed over unless this share of what it would cover alone is still uncovered. So
# "a kitten" does not follow "cat".
_LEAST_NEW = 0.25
_LEAST_SHARE = 0.004  # of the running time. A shorter topic is not listed.
_GRAPHIC_MARGIN = 0.3  # in evidence. Just above the cut-off, films pass for their credits.

Rows = NDArray[np.intp]


def topics(
    snapshot: Snapshot, space: Space, allowed: Filter, page: slice, example_count: int
) -> list[Topic]:
    """Longest first. The groups are the same whatever the page."""
    found = sample(snapshot, space.stored, allowed)
    if not len(found.seconds):
        return []
    queries = labels(space)
    looks = pooling.event_looks(found.events.vectors, space.reference)
    groups = _groups(space.reference, queries, looks, found.seconds)
    longest_first = sorted(groups.items(), key=lambda group: -found.seconds[group[1]].sum())
    return [
        Topic(
            label,
            round(float(found.seconds[rows].sum()), 1),
            found.asset_count(rows),
            tuple(_examples(snapshot, space, queries[label], found, rows, example_count)),
        )
        for label, rows in longest_first[page]
    ]


def _groups(
    reference: Reference, queries: Mapping[str, Query], looks: Vectors, seconds: NDArray[np.float64]
) -> dict[str, Rows]:
    names = list(queries)
    evidence = np.stack([query.direction for query in queries.values()]) @ looks.T
    margins = evidence - np.array([[query.cut_off] for query in queries.values()], np.float32)
    is_graphic = reference.are_blank(looks + reference.centre)
    is_graphic |= (margins[np.isin(names, KINDS_OF_GRAPHICS)] > _GRAPHIC_MARGIN).any(axis=0)
    # The margin alone favours general labels, whose cut-offs are low. The evidence favours narrow
    # ones, such as "a horse and rider" over "animal".
    fits = np.where((margins > 0) & ~is_graphic, evidence + margins, 0).clip(0)
    chosen = cover(fits, seconds, lambda row: _is_subject(names[row]), limits.TOPICS - 1)
    best = np.vstack([np.zeros(len(looks)), fits[chosen]]).argmax(axis=0) - 1
    groups = {names[row]: np.flatnonzero(best == number) for number, row in enumerate(chosen)}
    groups[GRAPHICS] = np.flatnonzero(is_graphic)
    least = _LEAST_SHARE * seconds.sum()
    return {label: rows for label, rows in groups.items() if seconds[rows].sum() > least}


def cover(
    fits: Vectors, seconds: NDArray[np.float64], is_usable: Callable[[int], bool], most: int
) -> list[int]:
    """Rows of `fits` (label, event), each of which adds most to the fit of those before it."""
    rows, columns = np.nonzero(fits)
    values, best = fits[rows, columns], np.zeros(len(seconds), np.float32)
    needed = _LEAST_NEW * np.bincount(rows, values * seconds[columns], len(fits))
    chosen: list[int] = []
    while len(chosen) < most:
        gains = np.bincount(rows, (values - best[columns]).clip(0) * seconds[columns], len(fits))
        gains[gains < needed] = 0
        if not gains[row := int(gains.argmax())]:
            break
        needed[row] = np.inf
        if is_usable(row):
            chosen.append(row)
            best = np.maximum(best, fits[row])
    return chosen


def _is_subject(label: str) -> bool:
    """Whether it names a look, and a search takes it whole, as it is scored here."""
    is_whole = parsing.steps_of(label) == [Step((label,))]
    return is_whole and label not in KINDS_OF_GRAPHICS and not verbs.change_in(label)


def _examples(
    snapshot: Snapshot, space: Space, query: Query, found: Sample, rows: Rows, count: int
) -> Iterator[Moment]:
    """The best match of each of several videos, and then further ones, if they are too few."""
    logits = logits_of(space, query, found.events.vectors[rows])
    order = np.argsort(-logits, kind="stable")[: max(1, int((logits > 0).sum()))]
    _, firsts = np.unique(events.embedding_of(found.events.ids[rows[order]]), return_index=True)
    order = np.append(order[np.sort(firsts)], np.delete(order, firsts))
    candidates = (found.candidate(rows[at], score_of(logits[at])) for at in order)
    for hit in itertools.islice(ground(snapshot, space, query, candidates, TUNING), count):
        yield moment_of(with_peak(snapshot, space, dataclasses.replace(hit, query=query)))
