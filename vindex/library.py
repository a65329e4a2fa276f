"""`Library`: the one public entry. It checks arguments and hands the work to the layers below."""

import contextlib
import copy
import dataclasses
import itertools
import math
import os
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self, Unpack

from vindex.errors import BusyError, CancelledError, DamagedError, NotFoundError, VindexError
from vindex.export import clips, selects, write
from vindex.export.selects import Span
from vindex.indexer import build, editing, importing, items, opening, scan, transcription, writer
from vindex.indexer.options import options_of
from vindex.indexer.upgrade import upgrade
from vindex.media import tasks
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL
from vindex.models.compiled import ModelFolder
from vindex.models.defining import DEFAULT_GROUNDER, Choice, define
from vindex.models.space import Models, Space
from vindex.models.vectors import Vectors
from vindex.query import overview, scope, stored_features
from vindex.query.embedding import content_of
from vindex.query.phrase import Phrase
from vindex.query.records import Example, Page, Request
from vindex.query.search import search
from vindex.query.transcript import transcript
from vindex.records import (
    DEFAULT_MIN_SCORE,
    DETAILS,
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
    Shot,
    State,
    Status,
    Upgrading,
    Writing,
)
from vindex.store import Snapshot, assets, backup, compaction, contents, pictures, retired, spaces
from vindex.store.assets import Entry
from vindex.store.database import Database, View
from vindex.store.nearest import Nearest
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
        self._nearest = Nearest(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._database.allowed is not None:
            return  # It has nothing of its own.
        self._nearest.close()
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

    def fetch(self, model: str | None = None, speech: bool | str = False) -> Path:
        """Prepare a model now, by default the index's, so that nothing uses the network later."""
        had = None
        with contextlib.suppress(NotFoundError), self._database.snapshot() as snapshot:
            had = opening.plan_of(snapshot, spaces.current(snapshot))
        plan = define(self._models, _choice({"model": model}), had, DEFAULT_MODEL)
        self._models.backbone(plan.definition.model)
        for one in filter(None, (plan, had if had and had.definition.backbone else None)):
            one.prepare(self._models)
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
        with self._writing(options, CLIP_MODEL) as writing:
            return importing.import_features(writing, source, files, rate)

    def upgrade(self, *, leave_behind: bool = False, **options: Unpack[Upgrading]) -> Report:
        """Move the index to `model`, or the default one, while searches and builds go on.

        Unless `leave_behind` is set, it raises rather than go on without an asset that it cannot
        embed again. Those are the report's `failed`. What was done is kept for the next call.
        """
        arguments.known(options, Upgrading.__annotations__)
        choice = _choice(options | {"model": options.get("model") or DEFAULT_MODEL})
        observer = writer.Observer.of(options.get("progress"), options.get("cancel"))
        with self._reading():  # There must be an index, and in today's format.
            chosen = options_of(options)
        return upgrade(self._database.whole, self._models, observer, choice, chosen, leave_behind)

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
                editing.relocate(transaction, entry, arguments.footage(path))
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
                current = spaces.current(snapshot)
            compaction.compact_if_due(access, self.folder, current, pause=lambda: None)
        return removed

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
        allowed = scope.filter_of(filters)
        page = Page(*arguments.page(k, offset), arguments.number("min_score", min_score, 0, 1))
        subject: str | bytes | Example | None = None if text is None else arguments.query(text)
        if image is not None:
            subject = arguments.picture(image)
        with self._reading() as (snapshot, space):
            if like is not None:
                subject = selects.example(snapshot, like)
            request = Request(subject, said, shown, allowed, page, exact)
            return search(snapshot, space, self._nearest, self._workers, request)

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

    def added_since(self, when: float, **filters: Unpack[Filters]) -> list[str]:
        """The ids of the assets that builds have made of new files since this `time.time()`."""
        since = arguments.number("when", when, 0)
        with self._database.snapshot() as snapshot:
            return assets.added_since(snapshot, since, scope.filter_of(filters))

    def asset(self, asset: PathLike) -> Asset:
        """By id or by path, as wherever a method takes an asset."""
        with self._entry(asset) as (_, entry):
            return entry.asset

    def events(self, asset: PathLike) -> list[Event]:
        with self._reading() as (snapshot, space):
            return overview.events(snapshot, space.stored, _entry(snapshot, asset))

    def shots(self, asset: PathLike) -> list[Shot]:
        """From cut to cut. Those of imported features are estimated from the features."""
        with self._reading() as (snapshot, space):
            return overview.shots(snapshot, space.stored, _entry(snapshot, asset))

    def transcript(self, asset: PathLike) -> list[Line]:
        with self._entry(asset) as (snapshot, entry):
            content_of(entry)
            return transcript(snapshot, entry)

    def relevance(self, asset: PathLike, text: str) -> list[tuple[float, float]]:
        """(time, evidence) about every second: near 0 if unrelated, over 3 for a clear match."""
        with self._reading() as (snapshot, space):
            entry = _entry(snapshot, asset)
            return overview.relevance(snapshot, space, entry, arguments.query(text))

    def features(self, asset: PathLike, per: Literal["second", "event"] = "second") -> Vectors:
        """Unit vectors: one a second, as `import_features` takes them, or one for each event."""
        readers = {"second": stored_features.per_second, "event": stored_features.per_event}
        arguments.known([str(per)], readers, "unit")
        with self._reading() as (snapshot, space):
            return readers[per](snapshot, space.stored, _entry(snapshot, asset))

    def footage(self, asset: PathLike) -> Path:
        """The file that was indexed, if it is still there."""
        with self._entry(asset) as (_, entry):
            content_of(entry)
            return Path(entry.file_as_indexed())

    def picture(self, asset: PathLike, time: float = 0.0) -> bytes:
        """The small WebP that the index keeps of the shot at `time`. No footage is read."""
        with self._entry(asset) as (snapshot, entry):
            at = arguments.number("time", time, 0, (entry.asset.duration or 0) + 0.001)
            if picture := pictures.at(snapshot, content_of(entry), at):
                return picture
        raise NotFoundError(f"The index has no picture of {entry.asset.asset_id} at {at:g} s.")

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
            [clip] = selects.clips(snapshot, self._workers, [span], handles=0)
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
            chosen = selects.clips(snapshot, self._workers, spans, margin)
        return write.write(self._encoders, chosen, target, mapping, editor)

    def status(self) -> Status:
        with self._reading() as (snapshot, _):
            status = overview.status(snapshot, self.folder)
        if self._database.allowed is None:
            return status
        return dataclasses.replace(status, disk_bytes=0, attention=[])  # They tell of all assets.

    def check(self) -> list[str]:
        """Read the whole index, and describe whatever is wrong with it."""
        with contextlib.suppress(NotFoundError, DamagedError), self._reading():
            pass  # An index of the first format has its events found.
        with self._database.whole.snapshot() as snapshot:
            return overview.faults(snapshot, self.folder)

    def backup(self, folder: PathLike) -> Path:
        """Copy the index as it is now, while builds go on. An earlier backup there is replaced."""
        target = Path(arguments.path(folder))
        backup.write(self._database.whole, target)
        return target

    def _build(self, paths: Names, options: Building, settle_seconds: float) -> Report:
        arguments.known(options, Building.__annotations__)
        roots = [arguments.footage(path) for path in arguments.several("paths", paths)]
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
    def _writing(self, options: Writing, model: str = DEFAULT_MODEL) -> Iterator[writer.Writer]:
        """`model` is that of a new index, unless the options name one."""
        choice = _choice(options)
        observer = writer.Observer.of(options.get("progress"), options.get("cancel"))
        with self._database.writer(observer.pause) as access:
            with access.transaction() as transaction:
                retired.clear_removals(transaction)
            yield opening.prepare(access, self.folder, self._models, observer, choice, model)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[tuple[Snapshot, Space]]:
        """An index of the first format has its events found here, once."""
        while True:
            with self._database.snapshot() as snapshot:
                if (current := spaces.current(snapshot)).definition.backbone:
                    yield snapshot, self._models.space(snapshot, current)
                    return
            if notify := self._models.folder.notify:
                notify("Bringing the index up to date, once. No footage is read.")
            with self._database.database.writer() as access:  # whoever is asking
                observer = writer.Observer()
                opening.prepare(
                    access, self.folder, self._models, observer, Choice(), DEFAULT_MODEL
                )

    @contextlib.contextmanager
    def _entry(self, asset: PathLike) -> Iterator[tuple[Snapshot, Entry]]:
        with self._database.snapshot() as snapshot:
            yield snapshot, _entry(snapshot, asset)


def _entry(snapshot: Snapshot, asset: PathLike) -> Entry:
    return assets.require(snapshot, arguments.name(asset))


def _choice(options: Mapping[str, Any]) -> Choice:
    model, grounder, detail = map(options.get, ("model", "grounder", "detail"))
    if detail not in (None, *DETAILS):
        raise arguments.wrong("detail", " or ".join(DETAILS), detail)
    if grounder not in (None, DEFAULT_GROUNDER):
        grounder = arguments.path(grounder)
    return Choice(None if model is None else arguments.name(model), grounder, detail)
