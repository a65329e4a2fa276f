"""What `Library` takes and returns. Times are a player's seconds: the first shown frame is 0."""

import datetime
import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar, Literal, Required, TypedDict, get_args

State = Literal["indexed", "partial", "failed", "offline"]
STATES = get_args(State)
SortOrder = Literal["path", "newest", "oldest"]  # The last two are by `recorded_local`.
SORT_ORDERS = get_args(SortOrder)
Detail = Literal["adaptive", "full"]  # Embed where the picture changes, or every second.
DETAILS = get_args(Detail)
Matched = Literal["picture", "speech", "text", "name"]
DEFAULT_MIN_SCORE = 0.5


class Described:
    """A record that the HTTP API returns. Its fields' docstrings go into the OpenAPI document."""

    __pydantic_config__: ClassVar = {"use_attribute_docstrings": True}


@dataclass(frozen=True)
class Asset(Described):
    """A file or an imported id that the index knows."""

    asset_id: str
    """The id that it was added with, or one that vindex made."""
    path: str | None
    """Its file, or the master if a proxy was indexed for it. Imported features have none."""
    state: State
    """`partial` could be read only in part, and `offline` was out of reach at the last build."""
    duration: float | None = None
    """In seconds."""
    reason: str | None = None
    """Why it is not simply `indexed`, or why its subtitles are not."""
    frame_rate: Fraction | None = None
    """An exact fraction. In JSON it is text, such as "30000/1001"."""
    timecode: str | None = None
    """The source timecode of the first frame."""
    width: int | None = None
    """In pixels."""
    height: int | None = None
    """In pixels."""
    audio_channels: int = 0
    """How many channels of sound it has."""
    recorded: str | None = None
    """When it was recorded: ISO 8601, in UTC."""
    proxy_path: str | None = None
    """The file that was indexed, if `path` is its master."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """Any JSON that its owner gave it. The filter `where` tests it."""
    recorded_local: str | None = None
    """When it was recorded, on the camera's clock. UTC if the file names no time zone."""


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
class Select(Described):
    """A moment that someone has kept in a collection."""

    id: int
    """Stays the same when the select is trimmed or moved."""
    asset_id: str
    """The id of the video's asset."""
    path: str | None
    """Its file or, if the footage is lost, the last path that it had."""
    start: float
    """In seconds from the first frame."""
    end: float
    """In seconds. It is exclusive."""
    note: str
    """Any text about the select."""
    said: str | None
    """The words, if it was found in speech."""
    exact: bool
    """Whether it is an untrimmed hit, whose ends an export moves onto their cuts."""
    problem: Literal["removed", "replaced"] | None = None
    """What became of its footage, if exports must leave it out."""
    frame_rate: Fraction | None = None
    """An exact fraction. In JSON it is text, such as "30000/1001"."""
    start_timecode: str | None = None
    """The source timecode of the first frame."""
    end_timecode: str | None = None
    """The source timecode after the last frame."""
    offline: bool = False
    """Whether its file is out of reach."""
    digest: str | None = None
    """A hash of the footage that its times refer to."""


@dataclass(frozen=True)
class CollectionSummary(Described):
    id: int
    """Stays the same when the collection is renamed."""
    name: str
    """Unique among the collections, whatever its case."""
    note: str
    """Any text about the collection."""
    count: int
    """How many selects it has."""
    revision: int
    """Rises whenever someone changes it."""


@dataclass(frozen=True)
class Collection(CollectionSummary):
    selects: tuple[Select, ...]
    """In their order."""


@dataclass(frozen=True)
class Event(Described):
    """A stretch of a video that holds together, found without any query."""

    start: float
    """In seconds from the first frame."""
    end: float
    """In seconds. It is exclusive."""


@dataclass(frozen=True)
class Shot(Described):
    """A stretch of a video from one cut to the next."""

    start: float
    """In seconds from the first frame."""
    end: float
    """In seconds. It is exclusive."""


@dataclass(frozen=True)
class Line(Described):
    """A line of a transcript."""

    start: float
    """In seconds from the first frame."""
    end: float
    """In seconds. It is exclusive."""
    text: str
    """What is said."""


@dataclass(frozen=True)
class FolderCount(Described):
    path: str
    """The folder."""
    assets: int
    """How many assets it holds, at any depth."""


@dataclass(frozen=True)
class MonthCount(Described):
    month: str | None
    """Such as "2024-05", by the camera's clock. The undated assets have none."""
    assets: int
    """How many assets were recorded in it."""


@dataclass(frozen=True)
class ValueCount(Described):
    value: str | float | bool | None
    """A value of the key."""
    assets: int
    """How many assets have it."""


@dataclass(frozen=True)
class MetadataCounts(Described):
    name: str
    """A key of the metadata."""
    values: tuple[ValueCount, ...]
    """Commonest first."""


@dataclass(frozen=True)
class Facets(Described):
    """What some assets amount to, and the ways to narrow them down."""

    assets: int = 0
    """How many there are."""
    seconds: float = 0.0
    """Their running time."""
    with_speech: int = 0
    """How many have subtitles or a transcript."""
    with_text: int = 0
    """How many have on-screen text in the index."""
    folders: tuple[FolderCount, ...] = ()
    """The folders one level down."""
    months: tuple[MonthCount, ...] = ()
    """Newest first."""
    metadata: tuple[MetadataCounts, ...] = ()
    """The commonest keys."""


@dataclass(frozen=True)
class Progress(Described):
    stage: Literal["scanning", "indexing", "transcribing", "reading", "optimising"]
    """What the build is doing."""
    files_done: int = 0
    """How many of `files` are done."""
    files: int = 0
    """How many files this stage has."""
    fraction: float = 0.0
    """How much of this stage is done, from 0 to 1."""
    seconds_done: float = 0.0
    """How much footage is done."""
    path: str | None = None
    """The file that it is working on."""


@dataclass(frozen=True)
class Problem(Described):
    path: str
    """The file or folder concerned."""
    reason: str
    """What is wrong with it."""


class Exported(list[Path]):
    """The files that were written. `warnings` holds what an editor should know of them."""

    def __init__(
        self, files: Iterable[Path] = (), warnings: Iterable[Problem] = (), moments: int = 0
    ) -> None:
        super().__init__(files)
        self.warnings = list(warnings)
        self.moments = moments  # how many they hold


@dataclass(frozen=True)
class Outcome(Described):
    """What became of one item of `add_many`: it has either an asset or an error."""

    path: str
    """The item's file."""
    asset_id: str | None
    """Its asset's id, if it was added."""
    error: str | None
    """Why it was not added."""


@dataclass(frozen=True)
class Change(Described):
    """What a build did to one asset, or what a dry run would do."""

    action: Literal["add", "update", "move", "remove", "offline"]
    """`add` occurs only in a dry run."""
    path: str
    """The asset's file."""
    asset_id: str | None = None
    """Its id, unless it is yet to be added."""
    old_path: str | None = None
    """Where a moved file was."""


@dataclass
class Report(Described):
    """What a build or an import did."""

    indexed: int = 0
    """How many files were indexed."""
    seconds: float = 0.0
    """The running time of the new footage."""
    unchanged: int = 0
    """How many files needed no work."""
    moved: int = 0
    """How many assets were found at another path."""
    removed: int = 0
    """How many assets were removed, because their files are gone."""
    offline: int = 0
    """How many assets are out of reach."""
    transcribed: int = 0
    """How many videos were transcribed."""
    read: int = 0
    """How many videos had their on-screen text read."""
    failed: list[Problem] = field(default_factory=list)
    """The files that cannot be indexed, also those that failed before and have not changed."""
    warnings: list[Problem] = field(default_factory=list)
    """What else needs attention."""
    added: list[str] = field(default_factory=list)
    """The ids of the assets that it made."""
    items: list[Outcome] = field(default_factory=list)
    """From `add_many`, in the order given."""
    changes: list[Change] = field(default_factory=list)
    """What it did to assets that existed before."""
    online_only: int = 0
    """How many placeholders of a cloud drive were not downloaded."""


@dataclass(frozen=True)
class Status(Described):
    folder: str
    """Where the index is."""
    model: str
    """The open_clip model that embeds pictures and queries."""
    grounder: str
    """The weights that find a moment's start and end."""
    device: str
    """The device that a build would probably use."""
    assets: dict[State, int]
    """How many assets are in each state."""
    seconds: float
    """Their running time."""
    events: int
    """How many events they were divided into."""
    disk_bytes: int
    """The size of the index."""
    attention: list[str]
    """What needs doing, in sentences for people."""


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
