"""A search: embed, shortlist, ground, rank. Each step is lazy, so only a page's worth is done."""

import functools

from vindex.models.space import Space
from vindex.query.ranking import moment_of, page_of, rank
from vindex.query.types import Hit, Request
from vindex.query.visual.embedding import embed
from vindex.query.visual.grounding import ground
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
    words = Words(snapshot, request.allowed)
    if request.subject is None:
        ranked = words.asked(request.said, request.shown)
    else:
        places = None if request.said is request.shown is None else _Places(words, request)
        query = embed(snapshot, space, workers, request.subject)
        candidates = shortlist(snapshot, space, nearest, query, request.allowed, places, TUNING)
        ranked = rank(ground(snapshot, space, query, candidates, TUNING), request, words)
    hits, guesses = page_of(ranked, request.page, TUNING)
    if request.exact:
        hits = [
            moved or hit for moved, hit in zip(exact(snapshot, workers, hits), hits, strict=True)
        ]
    return Hits(map(moment_of, hits), map(moment_of, guesses))


class _Places:
    def __init__(self, words: Words, request: Request) -> None:
        self._asked = functools.partial(words.asked, request.said, request.shown)
        self._few = functools.partial(words.few, request.said, request.shown)

    def in_video(self, content: int) -> list[Hit]:
        return list(self._asked(content))

    def all_if_few(self, most: int) -> list[Hit] | None:
        return self._few(most)
