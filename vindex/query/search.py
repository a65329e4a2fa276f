"""A search: embed, shortlist, ground, rank. Each step is lazy, so only a page's worth is done."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence

from vindex.models.space import Space
from vindex.query.compose.criteria import Criteria, criteria_of, readings_of
from vindex.query.compose.moments import either, moments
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
from vindex.store.assets.filters import Filter
from vindex.store.vectors.nearest import Nearest
from vindex.system.workers import WorkerPool

TUNING = Tuning()


def search(
    snapshot: Snapshot, space: Space, nearest: Nearest, workers: WorkerPool, request: Request
) -> Hits:
    words = Words(snapshot, request.allowed)
    has_words = request.said is not None or request.shown is not None
    if request.words and not has_words and words.is_file_name(request.words):
        request = dataclasses.replace(request, steps=(Step((request.words,)),))
        seen: Iterator[Hit] = iter(())
    else:
        places = _Places(words, request) if has_words else None
        pictures = _PictureSearch(
            snapshot, space, nearest, workers, request.allowed, places, request.page.min_score
        )
        seen = pictures.hits(request.steps)
    ranked = rank(seen, request, words)
    if request.distinct:
        ranked = distinct(snapshot, space, ranked)
    hits, guesses = page_of(ranked, request.page, TUNING)
    hits, guesses = ([with_peak(snapshot, space, hit) for hit in it] for it in (hits, guesses))
    if request.exact:
        hits = [
            moved or hit for moved, hit in zip(exact(snapshot, workers, hits), hits, strict=True)
        ]
    return Hits(map(moment_of, hits), map(moment_of, guesses), read_as(request))


def embed_together(space: Space, steps: Iterable[Step]) -> None:
    """The text tower is faster on a batch. The vectors are kept, for each condition to find."""
    conditions = (condition for step in steps for condition in step.wanted + step.unwanted)
    if len(texts := [text for text in conditions if isinstance(text, str)]) > 1:
        space.embed_texts(texts)


def with_peak(snapshot: Snapshot, space: Space, hit: Hit) -> Hit:
    """A hit by its words has no best frame, and `moment_of` gives it its middle."""
    if hit.query is None:
        return hit
    video = embedding_of(snapshot, space.stored, hit.holders[0])
    second = peak(snapshot, space, hit.query, video, hit.start, hit.end)
    return dataclasses.replace(hit, peak=second)


@dataclasses.dataclass(frozen=True)
class _PictureSearch:
    snapshot: Snapshot
    space: Space
    nearest: Nearest
    workers: WorkerPool
    allowed: Filter
    places: "_Places | None"
    min_score: float

    def hits(self, steps: Sequence[Step]) -> Iterator[Hit]:
        """Best first."""
        embed_together(self.space, steps)
        if len(steps) > 1:
            criteria = [criteria_of(self.snapshot, self.space, self.workers, it) for it in steps]
            return sequences(self.snapshot, self.nearest, criteria, self.allowed, TUNING)
        readings = readings_of(self.snapshot, self.space, self.workers, *steps) if steps else []
        rankings = [self._moments(criteria) for criteria in readings]
        return rankings[0] if len(rankings) == 1 else either(rankings)

    def _moments(self, criteria: Criteria) -> Iterator[Hit]:
        snapshot, query = self.snapshot, criteria.query
        events = shortlist(
            snapshot,
            self.space,
            self.nearest,
            query,
            self.allowed,
            self.places,
            TUNING,
            self.min_score,
        )
        for hit in moments(snapshot, criteria, events, TUNING):
            yield dataclasses.replace(hit, query=query)


class _Places:
    """Tells the shortlist where the words of `said` and `shown` occur."""

    def __init__(self, words: Words, request: Request) -> None:
        self._asked = functools.partial(words.asked, request.said, request.shown)
        self._few = functools.partial(words.few, request.said, request.shown)

    def in_video(self, content: int) -> list[Hit]:
        return list(self._asked(content))

    def all_if_few(self, most: int) -> list[Hit] | None:
        return self._few(most)
