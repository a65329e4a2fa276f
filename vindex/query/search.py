"""A search: embed, shortlist, ground, rank. Each step is lazy, so only a page's worth is done."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

from vindex.models.reference import Query
from vindex.models.space import Space
from vindex.query.compose.criteria import Criteria, criteria_of
from vindex.query.compose.moments import moments
from vindex.query.compose.sequences import sequences
from vindex.query.distinct import distinct
from vindex.query.ranking import moment_of, page_of, rank
from vindex.query.requests import read_as
from vindex.query.types import Hit, Request, Step
from vindex.query.visual.embedding import embedding_of
from vindex.query.visual.peaks import peak
from vindex.query.visual.shortlist import shortlist
from vindex.query.visual.snap_to_cuts import exact
from vindex.query.visual.tuning import Tuning
from vindex.query.words.matching import Words
from vindex.records import Hits
from vindex.store import Snapshot
from vindex.store.vectors.nearest import Nearest
from vindex.system.workers import WorkerPool

TUNING = Tuning()


def search(
    snapshot: Snapshot, space: Space, nearest: Nearest, workers: WorkerPool, request: Request
) -> Hits:
    words, is_alone = Words(snapshot, request.allowed), len(request.steps) == 1
    if (
        request.said is request.shown is None
        and request.words
        and words.is_file_name(request.words)
    ):
        request, steps = dataclasses.replace(request, steps=(Step((request.words,)),)), []
    else:
        steps = [criteria_of(snapshot, space, workers, step, is_alone) for step in request.steps]
    ranked = rank(_picture_hits(snapshot, nearest, steps, request, words), request, words)
    if request.distinct:
        ranked = distinct(snapshot, space, ranked)
    hits, guesses = page_of(ranked, request.page, TUNING)
    if steps:
        hits, guesses = (
            [with_peak(snapshot, space, steps[0].query, hit) for hit in found]
            for found in (hits, guesses)
        )
    if request.exact:
        hits = [
            moved or hit for moved, hit in zip(exact(snapshot, workers, hits), hits, strict=True)
        ]
    return Hits(map(moment_of, hits), map(moment_of, guesses), read_as(request))


def with_peak(snapshot: Snapshot, space: Space, query: Query, hit: Hit) -> Hit:
    """A hit by its words has no best frame, and `moment_of` gives it its middle."""
    if hit.peak is not None or hit.matched != "picture":
        return hit
    video = embedding_of(snapshot, space.stored, hit.holders[0])
    return dataclasses.replace(hit, peak=peak(snapshot, space, query, video, hit.start, hit.end))


def _picture_hits(
    snapshot: Snapshot, nearest: Nearest, steps: Sequence[Criteria], request: Request, words: Words
) -> Iterator[Hit]:
    if not steps:
        return iter(())
    if len(steps) > 1:
        return sequences(snapshot, nearest, steps, request.allowed, TUNING)
    [step] = steps
    places = None if request.said is request.shown is None else _Places(words, request)
    events = shortlist(snapshot, step.space, nearest, step.query, request.allowed, places, TUNING)
    return moments(snapshot, step, events, TUNING)


class _Places:
    """Tells the shortlist where the words of `said` and `shown` occur."""

    def __init__(self, words: Words, request: Request) -> None:
        self._asked = functools.partial(words.asked, request.said, request.shown)
        self._few = functools.partial(words.few, request.said, request.shown)

    def in_video(self, content: int) -> list[Hit]:
        return list(self._asked(content))

    def all_if_few(self, most: int) -> list[Hit] | None:
        return self._few(most)
