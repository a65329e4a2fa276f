"""What the steps of a search hand to one another."""

from collections.abc import Sequence
from dataclasses import dataclass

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
class Page:
    k: int
    offset: int
    min_score: float


@dataclass(frozen=True)
class Request:
    subject: str | bytes | Example | None  # a sentence, a picture or a moment; or only words
    said: str | None
    shown: str | None
    allowed: Filter
    page: Page
    exact: bool = False


@dataclass(frozen=True)
class Candidate:
    """An event on the shortlist."""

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
