"""Putting videos into the index."""

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Unpack

from vindex.errors import BusyError, CancelledError, NotFoundError, VindexError
from vindex.indexer import build, importing, writer
from vindex.indexer.options import options_of
from vindex.indexer.reconcile import explicit_add
from vindex.indexer.scan import walk
from vindex.indexer.spaces import opening
from vindex.indexer.spaces.upgrade import upgrade
from vindex.indexer.text import transcription
from vindex.library.catalogue import Catalogue
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL
from vindex.models.defining import DEFAULT_GROUNDER, Choice, define
from vindex.records import (
    DETAILS,
    Asset,
    Building,
    Indexing,
    Item,
    Names,
    PathLike,
    Report,
    Upgrading,
    Writing,
)
from vindex.store.assets import tombstones
from vindex.store.vectors import spaces
from vindex.system import arguments

_WATCH_SETTLE_SECONDS = 2.0


class Indexer(Catalogue):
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
            options["retry_failed"] = options["redo"] = False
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
        claim = explicit_add.claim({"path": path, "asset_id": asset_id} | described)
        chosen = options_of(options)
        walk.require_file(claim.path)
        with self._writing(options) as writing:
            for error in build.add(writing, [claim], chosen, Report()).values():
                raise error
            return self.asset(claim.asset_id or claim.path)

    def add_many(self, files: Iterable[Item], **options: Unpack[Indexing]) -> Report:
        """`add` at the speed of a build. A bad item is reported in `items`, not raised."""
        arguments.known(options, Indexing.__annotations__)
        given, chosen, report = arguments.records("files", files), options_of(options), Report()
        with self._writing(options) as writing:
            explicit_add.add_all(writing, given, chosen, report)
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
        observer = writer.ProgressReporter.of(options.get("progress"), options.get("cancel"))
        with self._reading():  # There must be an index, and in today's format.
            chosen = options_of(options)
        return upgrade(self._database.whole, self._models, observer, choice, chosen, leave_behind)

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
            raise walk.missing(root)
        with self._writing(options) as writing:
            return build.build(writing, roots, chosen)

    @contextlib.contextmanager
    def _writing(self, options: Writing, model: str = DEFAULT_MODEL) -> Iterator[writer.Writer]:
        """`model` is that of a new index, unless the options name one."""
        choice = _choice(options)
        observer = writer.ProgressReporter.of(options.get("progress"), options.get("cancel"))
        with self._database.writer(observer.check_cancelled) as access:
            with access.transaction() as transaction:
                tombstones.clear_removals(transaction)
            yield opening.prepare(access, self.folder, self._models, observer, choice, model)


def _choice(options: Mapping[str, Any]) -> Choice:
    model, grounder, detail = map(options.get, ("model", "grounder", "detail"))
    if detail not in (None, *DETAILS):
        raise arguments.wrong("detail", " or ".join(DETAILS), detail)
    if grounder not in (None, DEFAULT_GROUNDER):
        grounder = arguments.path(grounder)
    return Choice(None if model is None else arguments.name(model), grounder, detail)
