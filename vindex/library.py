"""`Library`: the one public entry. It checks arguments and hands the work to the layers below."""

import contextlib
import copy
import itertools
import math
import os
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self, Unpack

from vindex.errors import BusyError, CancelledError, NotFoundError, VindexError
from vindex.export import clips, selects, write
from vindex.export.selects import Span
from vindex.indexer import build, editing, importing, items, scan, transcription, writer
from vindex.indexer.options import options_of
from vindex.media import tasks
from vindex.models.backbone import DEFAULT_MODEL
from vindex.models.compiled import ModelFolder
from vindex.models.loaded import Models
from vindex.models.vectors import Vectors
from vindex.query import overview, scope, stored_features
from vindex.query.engine import Engine, Example, Request, content_of
from vindex.records import (
    DEFAULT_MIN_SCORE,
    STATES,
    Asset,
    Building,
    Event,
    Exported,
    Filters,
    Hits,
    Indexing,
    Item,
    Line,
    Moment,
    Names,
    PathLike,
    Report,
    State,
    Status,
    Writing,
)
from vindex.store import Snapshot, assets, backup, contents, retired, settings, speech
from vindex.store.assets import Entry
from vindex.store.database import Database, View
from vindex.system import arguments, folders
from vindex.system.cores import usable_cores
from vindex.system.workers import WorkerPool

_WATCH_SETTLE_SECONDS = 2.0


class Library:
    """An index of videos, in one folder. Any number of threads and processes may search it.

    `index` defaults to VINDEX_INDEX, else a per-user folder. `models` is where models are kept:
    VINDEX_MODELS, else a per-user cache. A write waits up to `wait` seconds for another writer and
    then raises `BusyError`. `notify` hears of slow one-off steps, such as a download.
    """

    def __init__(
        self,
        index: PathLike | None = None,
        *,
        models: PathLike | None = None,
        wait: float = math.inf,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        self.folder = Path(arguments.path(folders.default_index() if index is None else index))
        self._database = View(Database(self.folder, arguments.number("wait", wait, 0)))
        self._models = Models(
            ModelFolder(Path(arguments.path(models or folders.default_models())), notify)
        )
        self._workers = WorkerPool(usable_cores())
        self._encoders = WorkerPool(usable_cores())  # apart, so that no thumbnail waits for a clip
        self._engine = Engine(self.folder, self._models, self._workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._database.allowed is not None:
            return  # It has nothing of its own.
        self._engine.close()
        self._workers.close()
        self._encoders.close()
        self._database.whole.close()

    def restricted(self, **filters: Unpack[Filters]) -> Self:
        """This library as one user may see it: read-only, and with only the assets allowed.

        It costs nothing to make, follows changes of metadata, and lasts as long as this one.
        """
        view = copy.copy(self)
        view._database = self._database.narrowed(scope.filter_of(filters))
        return view

    def fetch(self, model: str = DEFAULT_MODEL, speech: bool | str = False) -> Path:
        """Download and prepare models now, so that nothing touches the network later."""
        writer.fetch(self._models, arguments.name(model))
        if whisper := options_of({"speech": speech}).speech:
            transcription.whisper_folder(self._models.folder, whisper)
        return self._models.folder.path

    def build(self, paths: Names, **options: Unpack[Building]) -> Report:
        """Index what is new or changed in folders and files. A bad file is reported, not raised."""
        return self._build(paths, options, settle_seconds=0)

    def watch(
        self, paths: Names, interval: float = 5.0, **options: Unpack[Building]
    ) -> Iterator[Report]:
        """Build again and again, until cancelled. It polls, since shares send no notifications."""
        interval = arguments.number("interval", interval, 0)
        paths = arguments.several("paths", paths)
        cancel = options.get("cancel") or threading.Event()
        while not cancel.is_set():
            began = time.monotonic()
            try:
                report = self._build(paths, options, _WATCH_SETTLE_SECONDS)
            except (BusyError, CancelledError):  # Another writer has its turn, or this is the end.
                cancel.wait(interval)
                continue
            options["retry_failed"] = False
            # Looking for changes in a huge library must not become all that the disks do.
            pause = interval if report.seconds else max(interval, 4 * (time.monotonic() - began))
            yield report
            cancel.wait(pause)

    def add(
        self,
        path: PathLike,
        *,
        asset_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        master: PathLike | None = None,
        timecode: str | None = None,
        **options: Unpack[Indexing],
    ) -> Asset:
        """Index one file. With `master`, it is a proxy, and hits carry that path and `timecode`."""
        arguments.known(options, Indexing.__annotations__)
        described = {"metadata": metadata, "master": master, "timecode": timecode}
        claim = items.claim({"path": path, "asset_id": asset_id} | described)
        chosen = options_of(options)
        scan.require_file(claim.path)
        with self._writing(options) as writing:
            for error in build.add(writing, [claim], chosen, Report()).values():
                raise error
            return self.asset(claim.asset_id or claim.path)

    def add_many(self, files: Iterable[Item], **options: Unpack[Indexing]) -> Report:
        """`add` at the speed of a build. A bad item is reported in `items`, not raised."""
        arguments.known(options, Indexing.__annotations__)
        given, chosen, report = arguments.records("files", files), options_of(options), Report()
        with self._writing(options) as writing:
            items.add_all(writing, given, chosen, report)
        return report

    def import_features(self, folder: PathLike, fps: float, **options: Unpack[Writing]) -> Report:
        """Index one `<asset id>.npy` for each video, whose row i shows second i / fps."""
        arguments.known(options, Writing.__annotations__)
        source = Path(arguments.path(folder))
        rate = arguments.number("fps", fps, 0.001, 1000)
        files = importing.feature_files(source)
        with self._writing(options) as writing:
            return importing.import_features(writing, source, files, rate)

    def update(
        self,
        asset: PathLike,
        *,
        metadata: Mapping[str, Any] | None = None,
        merge: Mapping[str, Any] | None = None,
        path: PathLike | None = None,
        master: PathLike | None = None,
        timecode: str | None = None,
    ) -> Asset:
        """Replace what is given, without indexing again. An empty master or timecode clears it.

        `merge` changes only some keys of the metadata, at any depth, and None deletes one.
        """
        details, name = items.details(metadata, master, timecode), arguments.name(asset)
        patch = None if merge is None else arguments.metadata("merge", merge)
        with self._database.editor() as access, access.transaction() as transaction:
            entry = assets.require(transaction, name)
            if path is not None:
                editing.relocate(transaction, entry, arguments.path(path))
            if patch is not None:
                old = entry.asset.metadata if metadata is None else metadata
                details = items.details(editing.merged(old, patch), master, timecode)
            editing.describe(transaction, entry, details)
            return assets.require(transaction, entry.asset.asset_id).asset

    def remove(self, names: Names) -> int:
        """Forget assets, by id, file or folder, and say how many. No footage is touched."""
        given = [
            (arguments.name(one), scope.selection("names", one))
            for one in arguments.several("names", names)
        ]
        with self._database.editor() as access:
            removed = editing.remove(access, given)
        # If a build is under way, it frees the space.
        with contextlib.suppress(BusyError), self._database.writer(wait=0) as access:
            editing.reclaim(access)
            with access.snapshot() as snapshot:
                current = settings.read(snapshot)
            writer.Writer(access, self.folder, self._models, writer.Observer(), current).compact()
        return removed

    def search(
        self,
        text: str | None = None,
        k: int = 10,
        *,
        image: PathLike | bytes | None = None,
        like: Span | None = None,
        said: str | None = None,
        offset: int = 0,
        min_score: float = DEFAULT_MIN_SCORE,
        exact: bool = False,
        exhaustive: bool = False,
        **filters: Unpack[Filters],
    ) -> Hits:
        """Moments that show `text`, or look like `image` or `like`, or in which `said` is said.

        `said` may also join one of the others. `exact` decodes around each boundary to land on the
        frame of a cut. `exhaustive` skips the shortlist and grounds every window.
        """
        subjects = sum(subject is not None for subject in (text, image, like))
        if subjects > 1 or (not subjects and said is None):
            raise VindexError(
                "Search for one of text, image and like, or for said, alone or with one of them."
            )
        allowed, said = (
            scope.filter_of(filters),
            None if said is None else " ".join(speech.phrase_terms(arguments.query(said))),
        )
        (k, offset) = arguments.page(k, offset)
        least = arguments.number("min_score", min_score, 0, 1)
        subject: str | bytes | Example | None = None if text is None else arguments.query(text)
        if image is not None:
            subject = arguments.picture(image)
        with self._database.snapshot() as snapshot:
            if like is not None:
                subject = selects.example(snapshot, like)
            return self._engine.search(
                snapshot, Request(subject, said, allowed, k, offset, least, exact, exhaustive)
            )

    def assets(
        self,
        state: State | None = None,
        offset: int = 0,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> list[Asset]:
        """In order of path."""
        if state not in (None, *STATES):
            raise VindexError(f"There is no state {state!r}. There are: {', '.join(STATES)}.")
        offset = arguments.whole("offset", offset, 0, 2**62)
        limit = None if limit is None else arguments.whole("limit", limit, 0, 2**62)
        with self._database.snapshot() as snapshot:
            found = assets.listing(snapshot, scope.filter_of(filters), state, offset, limit)
            return [entry.asset for entry in found]

    def asset(self, asset: PathLike) -> Asset:
        """By id or by path, as wherever a method takes an asset."""
        with self._entry(asset) as (_, entry):
            return entry.asset

    def events(self, asset: PathLike) -> list[Event]:
        with self._entry(asset) as (snapshot, entry):
            return overview.events(snapshot, content_of(entry))

    def transcript(self, asset: PathLike) -> list[Line]:
        with self._entry(asset) as (snapshot, entry):
            return overview.transcript(snapshot, content_of(entry), entry.number)

    def relevance(self, asset: PathLike, text: str) -> list[tuple[float, float]]:
        """(time, evidence) for each second: about 0 if unrelated, and over 3 for a clear match."""
        with self._entry(asset) as (snapshot, entry):
            return self._engine.relevance(snapshot, entry, arguments.query(text))

    def features(self, asset: PathLike, per: Literal["second", "event"] = "second") -> Vectors:
        """Unit vectors: one a second, as `import_features` takes them, or one for each event."""
        readers = {"second": stored_features.per_second, "event": stored_features.per_event}
        arguments.known([str(per)], readers, "unit")
        with self._entry(asset) as (snapshot, entry):
            return readers[per](snapshot, content_of(entry))

    def footage(self, asset: PathLike) -> Path:
        """The file that was indexed, if it is still there."""
        with self._entry(asset) as (_, entry):
            content_of(entry)
            return Path(entry.file_as_indexed())

    def thumbnail(self, asset: PathLike, time: float, size: int = 480) -> bytes:
        """A JPEG of the frame on screen at `time`, at most `size` pixels on its longer side."""
        with self._entry(asset) as (snapshot, entry):
            landmarks = contents.read_landmarks(snapshot, content_of(entry))
        at = arguments.number("time", time, 0, (entry.asset.duration or 0) + 0.001)
        size = arguments.whole("size", size, 16, 4096)
        file = entry.file_as_indexed()
        return self._workers.call(tasks.frames.thumbnail, file, landmarks, at, size)

    def preview(self, asset: PathLike, start: float, end: float) -> Generator[bytes, None, None]:
        """A stretch of a video as a small, fragmented MP4, in parts as they are made."""
        span = arguments.name(asset), start, end
        with self._database.snapshot() as snapshot:
            [clip] = selects.clips(snapshot, self._engine, [span], handles=0)
        return clips.preview(self._encoders, clip)

    def export(
        self,
        moments: Iterable[Span],
        output: PathLike,
        *,
        handles: float = 0.0,
        map_path: Mapping[str, str] | None = None,
        editor: str | None = None,
    ) -> Exported:
        """Write a timeline (.edl, .xml, .fcpxml, .otio), a .csv, or clips into a folder.

        Search results move onto the frames of their cuts; (asset id, start, end) is taken as it is.
        `handles` adds seconds at both ends. `map_path` replaces the start of each path. An .xml is
        for Premiere Pro and an .fcpxml for Final Cut Pro, unless `editor` is "resolve".
        """
        target = Path(arguments.path(output))
        margin = arguments.number("handles", handles, 0, 3600)
        pairs = arguments.mapping("map_path", map_path or {}).items()
        mapping = {arguments.name(old): arguments.name(new) for old, new in pairs}
        spans = [moments] if isinstance(moments, Moment) else arguments.several("moments", moments)
        with self._database.snapshot() as snapshot:
            chosen = selects.clips(snapshot, self._engine, spans, margin)
        return write.write(self._encoders, chosen, target, mapping, editor)

    def status(self) -> Status:
        with self._database.snapshot() as snapshot:
            return overview.status(snapshot, self.folder)

    def check(self) -> list[str]:
        """Read the whole index, and describe whatever is wrong with it."""
        with self._database.whole.snapshot() as snapshot:
            return overview.faults(snapshot, self.folder)

    def backup(self, folder: PathLike) -> Path:
        """Copy the index as it is now, while builds go on. An earlier backup there is replaced."""
        target = Path(arguments.path(folder))
        backup.write(self._database.whole, target)
        return target

    def _build(self, paths: Names, options: Building, settle_seconds: float) -> Report:
        arguments.known(options, Building.__annotations__)
        roots = [arguments.path(path) for path in arguments.several("paths", paths)]
        chosen = options_of(options, settle_seconds)
        if not roots:
            raise VindexError("Give at least one file or folder to index.")
        for root in itertools.filterfalse(os.path.exists, roots):
            with contextlib.suppress(NotFoundError):  # It may be a drive that is unplugged.
                if self.assets(folder=root, limit=1):
                    continue
            raise scan.missing(root)
        with self._writing(options) as writing:
            return build.build(writing, roots, chosen)

    @contextlib.contextmanager
    def _writing(self, options: Writing) -> Iterator[writer.Writer]:
        model, grounder = options.get("model"), options.get("grounder")
        model = None if model is None else arguments.name(model)
        if grounder is not None and grounder != writer.DEFAULT_GROUNDER:
            grounder = arguments.path(grounder)
        observer = writer.Observer.of(options.get("progress"), options.get("cancel"))
        with self._database.writer(observer.pause) as access:
            with access.transaction() as transaction:
                retired.clear_removals(transaction)
            yield writer.prepare(access, self.folder, self._models, observer, model, grounder)

    @contextlib.contextmanager
    def _entry(self, asset: PathLike) -> Iterator[tuple[Snapshot, Entry]]:
        with self._database.snapshot() as snapshot:
            yield snapshot, assets.require(snapshot, arguments.name(asset))
