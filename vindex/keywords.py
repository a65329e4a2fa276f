"""The keyword arguments that several methods of `Library` share."""

import datetime
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

from vindex.records import Progress

PathLike = str | os.PathLike[str]
Names = PathLike | Iterable[PathLike]


class Filters(TypedDict, total=False):
    """Every filter that is given must hold. They apply before the shortlist."""

    within: Names | None  # asset ids, files and folders; an empty list allows nothing
    folder: Names | None
    where: Mapping[str, Any] | None  # metadata; a list means any of its values
    recorded_from: datetime.date | str | None
    recorded_before: datetime.date | str | None
    min_duration: float | None
    max_duration: float | None


class Writing(TypedDict, total=False):
    model: str | None  # an open_clip model; fixed when the index is made
    grounder: PathLike | None  # a folder that `vindex train` wrote, or "default"
    progress: Callable[[Progress], object] | None
    cancel: threading.Event | None


class Indexing(Writing, total=False):
    device: str | None  # cpu, cuda, cuda:N or mps; the best one present by default
    speech: bool | str  # transcribe videos that have no subtitles; True, or a Whisper model
    language: str | None
    confine: Names | None  # follow no link that leads out of these folders


class Building(Indexing, total=False):
    include: str | Iterable[str]
    exclude: str | Iterable[str]
    retry_failed: bool
    scheduler: str | None  # the address of a Dask scheduler
