"""What the steps of a search hand to one another."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vindex.models.reference import Query
from vindex.records import Matched
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.filters import Filter
from vindex.store.vectors.embeddings import Embedding


@dataclass(frozen=True)
class Example:
    """A stretch of an indexed video, to find more of."""

    entry: StoredAsset
    start: float
    end: float


@dataclass(frozen=True)
class Framing:
    """How or when a shot was taken, whatever it shows. `compose.framings` lists them."""

    name: str


Condition = str | Framing | bytes | Example  # bytes are a picture's file


@dataclass(frozen=True)
class Step:
    """What one moment must show, and what it must not. A sequence has several steps."""

    wanted: tuple[Condition, ...] = ()
    unwanted: tuple[Condition, ...] = ()

    def __add__(self, other: "Step") -> "Step":
        return Step(self.wanted + other.wanted, self.unwanted + other.unwanted)


@dataclass(frozen=True)
class Page:
    k: int
    offset: int
    min_score: float


@dataclass(frozen=True)
class Request:
    """A search, with its arguments checked."""

    steps: tuple[Step, ...]  # none, if only `said` or `shown` is asked for
    words: str | None  # the whole text, if names, speech and on-screen text are searched for it
    said: str | None
    shown: str | None
    allowed: Filter
    page: Page
    exact: bool = False
    distinct: bool = False


@dataclass(frozen=True)
class Candidate:
    """An event that may hold a moment, with its score."""

    embedding: Embedding
    holders: Sequence[StoredAsset]  # the allowed assets that hold its video
    first_frame: int
    stop_frame: int
    score: float


@dataclass(frozen=True)
class Hit:
    """A moment, before it is given a path and timecodes."""

    holders: Sequence[StoredAsset]
    start: float
    end: float
    score: float
    matched: Matched = "picture"
    words: str | None = None
    peak: float | None = None
    query: Query | None = field(default=None, compare=False)  # finds its peak, once it is on a page
