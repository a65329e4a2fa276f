"""What `Library` takes and returns. Times are a player's seconds: the first shown frame is 0."""

import datetime
import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, Required, TypedDict, get_args

State = Literal["indexed", "partial", "failed", "offline"]
STATES = get_args(State)
SortOrder = Literal["path", "newest", "oldest"]  # The last two are by `recorded_local`.
SORT_ORDERS = get_args(SortOrder)
Detail = Literal["adaptive", "full"]  # Embed where the picture changes, or every second.
DETAILS = get_args(Detail)
Matched = Literal["picture", "speech", "text", "name"]
DEFAULT_MIN_SCORE = 0.5


@dataclass(frozen=True)
class Asset:
    """A file or an imported id that the index knows."""

    asset_id: str
    path: str | None  # the master, where a proxy was indexed for it; None for imported features
    state: State
    duration: float | None = None
    reason: str | None = None  # why it is not simply "indexed", or why its subtitles are not
    frame_rate: Fraction | None = None
    timecode: str | None = None  # of the first frame
    width: int | None = None
    height: int | None = None
    audio_channels: int = 0
    recorded: str | None = None  # ISO 8601, UTC
    proxy_path: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    recorded_local: str | None = None  # on the camera's clock; UTC if the file names no time zone


@dataclass(frozen=True)
class Moment:
    """An answer to a query. `end` and `end_timecode` are exclusive."""

    asset_id: str
    path: str | None
    start: float
    end: float
    score: float
    frame_rate: Fraction | None = None
    start_timecode: str | None = None
    end_timecode: str | None = None
    offline: bool = False
    said: str | None = None  # the words, if it was found in speech
    other_paths: tuple[str, ...] = ()  # byte-identical copies that the filters allow
    matched: Matched = "picture"
    words: str | None = None  # the sentence, line of text or name that matched
    peak: float | None = None  # the second that fits best; a search always gives it
    digest: str | None = None  # a hash of the footage that its times refer to

    def to_dict(self) -> dict[str, Any]:
        """The hit as `vindex search --json` prints it, ready for `json.dumps`."""
        return _as_json(self)


@dataclass(frozen=True)
class QueryPart:
    """One of the conditions that a query was read as."""

    # "find" begins the query and "then" each later step of a sequence. "with" and "without" belong
    # to the step before them.
    role: Literal["find", "with", "without", "then"]
    kind: Literal["text", "framing", "image", "moment", "said", "shown"]
    text: str | None  # the words; ASSET@START-END for a moment; None for an image


class Hits(list[Moment]):
    """Moments, best first. When there are none, `guesses` holds the nearest misses."""

    def __init__(
        self,
        moments: Iterable[Moment] = (),
        guesses: Iterable[Moment] = (),
        read_as: Iterable[QueryPart] = (),
    ) -> None:
        super().__init__(moments)
        self.guesses = list(guesses)
        self.read_as = list(read_as)

    def to_dict(self) -> dict[str, Any]:
        """The hits, the guesses and how the query was read, ready for `json.dumps`."""
        return _as_json({"hits": self, "guesses": self.guesses, "read_as": self.read_as})


@dataclass(frozen=True)
class Topic:
    """Footage of one kind. A search for `label` finds it."""

    label: str
    seconds: float
    assets: int
    examples: tuple[Moment, ...]

    def to_dict(self) -> dict[str, Any]:
        """The topic as `vindex topics --json` prints it, ready for `json.dumps`."""
        return _as_json(self)


@dataclass(frozen=True)
class Select:
    """A moment that someone has kept in a collection."""

    id: int
    asset_id: str
    path: str | None
    start: float
    end: float
    note: str
    said: str | None
    exact: bool  # An untouched hit, whose ends an export moves onto their cuts.
    problem: Literal["removed", "replaced"] | None = None  # why no export will have it
    frame_rate: Fraction | None = None
    start_timecode: str | None = None
    end_timecode: str | None = None
    offline: bool = False
    digest: str | None = None  # a hash of the footage that its times refer to


@dataclass(frozen=True)
class CollectionSummary:
    id: int
    name: str
    note: str
    count: int  # of its selects
    revision: int  # rises whenever someone changes it


@dataclass(frozen=True)
class Collection(CollectionSummary):
    selects: tuple[Select, ...]


@dataclass(frozen=True)
class Event:
    """A stretch of a video that holds together, found without any query."""

    start: float
    end: float


@dataclass(frozen=True)
class Shot:
    """A stretch of a video from one cut to the next."""

    start: float
    end: float


@dataclass(frozen=True)
class Line:
    """A line of a transcript."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class FolderCount:
    path: str
    assets: int  # at any depth


@dataclass(frozen=True)
class MonthCount:
    month: str | None  # as in "2024-05", in UTC; None for the undated
    assets: int


@dataclass(frozen=True)
class ValueCount:
    value: str | float | bool | None
    assets: int


@dataclass(frozen=True)
class MetadataCounts:
    name: str
    values: tuple[ValueCount, ...]  # commonest first


@dataclass(frozen=True)
class Facets:
    """What some assets amount to, and the ways to narrow them down."""

    assets: int = 0
    seconds: float = 0.0
    with_speech: int = 0
    with_text: int = 0
    folders: tuple[FolderCount, ...] = ()
    months: tuple[MonthCount, ...] = ()  # newest first
    metadata: tuple[MetadataCounts, ...] = ()


@dataclass(frozen=True)
class Progress:
    stage: Literal["scanning", "indexing", "transcribing", "reading", "optimising"]
    files_done: int = 0
    files: int = 0
    fraction: float = 0.0  # of this stage
    seconds_done: float = 0.0  # of footage
    path: str | None = None


@dataclass(frozen=True)
class Problem:
    path: str
    reason: str


class Exported(list[Path]):
    """The files that were written. `warnings` holds what an editor should know of them."""

    def __init__(
        self, files: Iterable[Path] = (), warnings: Iterable[Problem] = (), moments: int = 0
    ) -> None:
        super().__init__(files)
        self.warnings = list(warnings)
        self.moments = moments  # how many they hold


@dataclass(frozen=True)
class Outcome:
    """What became of one item of `add_many`: it has either an asset or an error."""

    path: str
    asset_id: str | None
    error: str | None


@dataclass(frozen=True)
class Change:
    """What a build did to one asset, or what a dry run would do."""

    action: Literal["add", "update", "move", "remove", "offline"]  # "add": only in a dry run
    path: str
    asset_id: str | None = None
    old_path: str | None = None  # where a moved file was


@dataclass
class Report:
    """What a build or an import did."""

    indexed: int = 0
    seconds: float = 0.0  # of new footage
    unchanged: int = 0
    moved: int = 0
    removed: int = 0
    offline: int = 0
    transcribed: int = 0
    read: int = 0  # videos whose text was read
    failed: list[Problem] = field(default_factory=list)  # also those that failed before, unchanged
    warnings: list[Problem] = field(default_factory=list)
    added: list[str] = field(default_factory=list)  # the ids of the assets that it made
    items: list[Outcome] = field(default_factory=list)  # from `add_many`, in the order given
    changes: list[Change] = field(default_factory=list)  # to assets that existed before
    online_only: int = 0  # placeholders of a cloud drive, which were not downloaded


@dataclass(frozen=True)
class Status:
    folder: str
    model: str
    grounder: str
    device: str
    assets: dict[State, int]
    seconds: float
    events: int
    disk_bytes: int
    attention: list[str]


PathLike = str | os.PathLike[str]
Names = PathLike | Iterable[PathLike]


class Filters(TypedDict, total=False):
    """Every filter that is given must hold. They apply before the shortlist."""

    within: Names | None  # asset ids, files and folders; an empty list allows nothing
    folder: Names | None
    where: Mapping[str, Any] | None  # metadata: a value, a list of any, or as in {"gte": 4}
    recorded_from: datetime.date | str | None
    recorded_before: datetime.date | str | None
    min_duration: float | None
    max_duration: float | None


class Item(TypedDict, total=False):
    """One file for `add_many`, with the keywords of `add`."""

    path: Required[PathLike]
    asset_id: str | None
    metadata: Mapping[str, Any] | None
    master: PathLike | None
    timecode: str | None


class Writing(TypedDict, total=False):
    model: str | None  # an open_clip model; fixed when the index is made
    grounder: PathLike | None  # a folder that `vindex train` wrote, or "default"
    progress: Callable[[Progress], object] | None
    cancel: threading.Event | None


class Upgrading(Writing, total=False):
    detail: Detail | None
    device: str | None
    scheduler: str | None


class Indexing(Writing, total=False):
    detail: Detail | None  # "full" embeds every second; fixed when the index is made
    device: str | None  # cpu, cuda, cuda:N or mps; the best one present by default
    speech: bool | str  # transcribe videos that have no subtitles; True, or a Whisper model
    language: str | None
    text: bool  # read the text in the picture
    redo: bool  # with `speech` or `text`: replace the words that earlier builds recognised
    confine: Names | None  # follow no link that leads out of these folders


class Building(Indexing, total=False):
    include: str | Iterable[str]
    exclude: str | Iterable[str]
    retry_failed: bool
    download: bool  # also index online-only files, which makes their cloud drive download them
    dry_run: bool  # change nothing, and return the plan in the report's `changes`
    scheduler: str | None  # the address of a Dask scheduler


def to_json(record: Any) -> Any:
    """A `default` for `json.dumps`. A frame rate is written exactly, as in "30000/1001"."""
    return (
        f"{record.numerator}/{record.denominator}" if isinstance(record, Fraction) else vars(record)
    )


def _as_json(record: Any) -> dict[str, Any]:
    return dict(json.loads(json.dumps(record, default=to_json)))
