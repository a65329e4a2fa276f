"""Finding moments."""

from typing import Unpack

from vindex.errors import VindexError
from vindex.library.base import LibraryBase
from vindex.query import examples
from vindex.query.examples import Span
from vindex.query.filters import filter_of
from vindex.query.search import search
from vindex.query.types import Example, Page, Request
from vindex.query.words.phrase import Phrase
from vindex.records import DEFAULT_MIN_SCORE, Filters, Hits, PathLike
from vindex.system import arguments


class Searcher(LibraryBase):
    def search(
        self,
        text: str | None = None,
        k: int = 10,
        *,
        image: PathLike | bytes | None = None,
        like: Span | None = None,
        said: str | None = None,
        shown: str | None = None,
        offset: int = 0,
        min_score: float = DEFAULT_MIN_SCORE,
        exact: bool = False,
        **filters: Unpack[Filters],
    ) -> Hits:
        """Moments that show `text`, or look like `image` or `like`; or where words occur.

        `said` looks in speech and `shown` in the picture's text, alone or with one of the others.
        `exact` decodes around each boundary to land on the frame of a cut.
        """
        subjects = sum(subject is not None for subject in (text, image, like))
        if subjects > 1 or (not subjects and said is shown is None):
            raise VindexError(
                "Search for one of text, image and like; or for said or shown, alone or with one "
                "of them."
            )
        for words in (said, shown):
            if words is not None:
                Phrase.asked(arguments.query(words))
        allowed = filter_of(filters)
        page = Page(*arguments.page(k, offset), arguments.number("min_score", min_score, 0, 1))
        subject: str | bytes | Example | None = None if text is None else arguments.query(text)
        if image is not None:
            subject = arguments.picture(image)
        with self._reading() as (snapshot, space):
            if like is not None:
                subject = examples.example(snapshot, like)
            request = Request(subject, said, shown, allowed, page, exact)
            return search(snapshot, space, self._nearest, self._workers, request)
