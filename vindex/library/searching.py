"""Finding moments."""

from collections.abc import Iterable
from typing import Any, Unpack

from vindex.errors import VindexError
from vindex.library.base import LibraryBase
from vindex.query import requests
from vindex.query.compose import parsing
from vindex.query.filters import filter_of, with_file_names
from vindex.query.requests import Conditions
from vindex.query.search import embed_together, search
from vindex.query.topics.grouping import topics
from vindex.query.types import Page, Request
from vindex.query.words.phrase import Phrase
from vindex.records import DEFAULT_MIN_SCORE, Filters, Hits, Topic
from vindex.system import arguments, limits


class SearchOptions(Conditions, Filters, total=False):
    pass


_KEYWORDS = (
    *("text", "k", "said", "shown", "offset", "min_score", "exact", "distinct"),
    *SearchOptions.__annotations__,
)


class Searcher(LibraryBase):
    def search(
        self,
        text: str | None = None,
        k: int = 10,
        *,
        said: str | None = None,
        shown: str | None = None,
        offset: int = 0,
        min_score: float = DEFAULT_MIN_SCORE,
        exact: bool = False,
        distinct: bool = False,
        **options: Unpack[SearchOptions],
    ) -> Hits:
        """The best `k` moments that meet every condition given. `.read_as` lists the conditions.

        `text` says what is seen, and may be "A and then B", "A without B" or "a close-up of A".
        `then`, `without` and `with_` say the same outright: each takes text, a picture (a `Path` or
        bytes), a moment, or a list of them. `image` and `like` give examples to look like, and
        `unlike` ones to avoid. `said` looks in speech, and `shown` in the text on screen.

        `distinct` keeps one of each group of hits that look alike. `exact` decodes around each
        boundary to land on the frame of a cut. The other keywords are the filters.
        """
        arguments.known(options, _KEYWORDS, "option")
        conditions: Any = {k: v for k, v in options.items() if k in Conditions.__annotations__}
        filters: Any = {k: v for k, v in options.items() if k not in conditions}
        is_text_alone = requests.is_empty(conditions)
        if is_text_alone and text is said is shown is None:
            raise VindexError("Give at least one of text, image, like, said and shown.")
        for words in (said, shown):
            if words is not None:
                Phrase.asked(arguments.query(words))  # raises if they hold nothing to look up
        text = None if text is None else arguments.query(text)
        distinct = arguments.flag("distinct", distinct)
        allowed = filter_of(filters)
        page = Page(*arguments.page(k, offset), arguments.number("min_score", min_score, 0, 1))
        with self._reading() as (snapshot, space):
            steps = requests.steps_of(snapshot, text, conditions)
            allowed = with_file_names(snapshot, allowed)
            words = text if is_text_alone else None
            request = Request(steps, words, said, shown, allowed, page, exact, distinct)
            return search(snapshot, space, self._nearest, self._workers, request)

    def embed_ahead(self, texts: Iterable[str]) -> None:
        """Embeds the texts of searches that are about to be made, which is faster in one batch."""
        steps = [step for text in texts for step in parsing.steps_of(arguments.query(text))]
        with self._reading() as (_, space):
            embed_together(space, steps)

    def topics(
        self,
        k: int = limits.TOPICS,
        *,
        offset: int = 0,
        examples: int = 3,
        **filters: Unpack[Filters],
    ) -> list[Topic]:
        """What the footage shows, longest topic first. No footage is read.

        Over five hours, the running times are estimated from a sample, and `assets` counts only
        those in the sample.
        """
        allowed = filter_of(filters)
        count, first = arguments.page(k, offset)
        examples = arguments.whole("examples", examples, 0, limits.TOPIC_EXAMPLES)
        with self._reading() as (snapshot, space):
            allowed = with_file_names(snapshot, allowed)
            return topics(snapshot, space, allowed, slice(first, first + count), examples)
