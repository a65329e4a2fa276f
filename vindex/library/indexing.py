"""Putting videos into the index."""

import contextlib
import dataclasses
import itertools
import logging
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from vindex.errors import BusyError, CancelledError, NotFoundError, VindexError
from vindex.indexer import build, importing, writer
from vindex.indexer.options import Options, options_of
from vindex.indexer.reconcile import explicit_add
from vindex.indexer.scan import walk
from vindex.indexer.spaces import older_formats, opening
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
    Outcome,
    PathLike,
    Problem,
    Report,
    Upgrading,
    Writing,
)
from vindex.storage import urls
from vindex.storage.session import Session, session
from vindex.store.assets import edits
from vindex.store.vectors import spaces
from vindex.system import arguments, disk

log = logging.getLogger(__name__)
_WATCH_SETTLE_SECONDS = 2.0  # A file that changed this recently may still be being written.


class Indexer(Catalogue):
    def fetch(self, model: str | None = None, speech: bool | str = False) -> Path:
        """Prepare a model now, by default the index's, so that nothing uses the network later."""
        had = None
        with contextlib.suppress(NotFoundError), self._database.snapshot() as snapshot:
            had = opening.plan_of(snapshot, spaces.current(snapshot))
        plan = define(self._models, _choice({"model": model}), had, DEFAULT_MODEL)
        self._models.backbone(plan.definition.model)
        for wanted in filter(None, (plan, had if had and had.definition.is_searchable else None)):
            wanted.prepare(self._models)
        if whisper := options_of({"speech": speech}).speech:
            transcription.whisper_folder(self._models.folder, whisper)
        return self._models.folder.path

    def build(self, paths: Names, **options: Unpack[Building]) -> Report:
        """Index what is new or changed in folders and files. A bad file is reported, not raised.

        With `dry_run=True` nothing is changed, and the report's `changes` are the plan.
        """
        return self._build(paths, options, Report())

    def watch(
        self, paths: Names, interval: float = 5.0, **options: Unpack[Building]
    ) -> Iterator[Report]:
        """Build again and again, until cancelled. It polls, since shares send no notifications."""
        interval = arguments.number("interval", interval, 0)
        paths = arguments.several("paths", paths)
        if options.get("dry_run"):
            raise VindexError("A dry run cannot watch, since it would find the same changes again.")
        cancel = options.get("cancel") or threading.Event()
        while not cancel.is_set():
            began = time.monotonic()
            try:
                report = self._build(paths, options, Report(), _WATCH_SETTLE_SECONDS)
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
        claim = explicit_add.claim_of({"path": path, "asset_id": asset_id} | described)
        chosen = options_of(options)
        with _session(chosen):
            walk.require_file(claim.path)
        with self._writing(options) as writing, _session(chosen):
            result = build.add(writing, [claim], chosen, report := Report(), None)[claim.path]
            for warning in report.warnings:  # The caller gets no report.
                log.warning("%s: %s", warning.path, warning.reason)
            if isinstance(result, VindexError):
                raise result
            return self.asset(result)

    def add_many(self, files: Iterable[Item], **options: Unpack[Indexing]) -> Report:
        """`add` at the speed of a build. A bad item is reported in `items`, not raised."""
        arguments.known(options, Indexing.__annotations__)
        return self._add_many(arguments.records("files", files), options, Report())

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
        reporter = _reporter(options)
        with self._reading():  # There must be an index, and in today's format.
            chosen = options_of(options)
        return upgrade(self._database.whole, self._models, reporter, choice, chosen, leave_behind)

    def _build(
        self,
        paths: Names,
        options: Building,
        report: Report,
        settle_seconds: float = 0,
        last_edit: int | None = None,
    ) -> Report:
        arguments.known(options, Building.__annotations__)
        roots = [arguments.footage(path) for path in arguments.several("paths", paths)]
        chosen = options_of(options, settle_seconds)
        if not roots:
            raise VindexError("Give at least one file or folder to index.")
        if options.get("dry_run"):
            with self._for_dry_run() as library, _session(chosen):
                library._require_roots(roots)
                return build.dry_run(library._database.snapshot, roots, chosen, _reporter(options))
        with _session(chosen):
            self._require_roots(roots)
        # A new session, since what the first one saw may be old once the index is free.
        with self._writing(options, last_edit=last_edit) as writing, _session(chosen):
            build.build(writing, roots, chosen, report)
        return report

    def _require_roots(self, roots: Sequence[str]) -> None:
        """A missing root is a mistake, unless it has assets: then its drive may be unplugged."""
        for root in itertools.filterfalse(disk.exists, roots):
            with contextlib.suppress(NotFoundError):
                if self.assets(folder=root, limit=1):
                    continue
            raise walk.missing(root)

    @contextlib.contextmanager
    def _for_dry_run(self) -> Iterator["Indexer"]:
        """This library or, if its index would have to be made or migrated, a temporary stand-in."""
        if older_formats.is_up_to_date(self._database.whole):
            yield self
            return
        with tempfile.TemporaryDirectory(prefix="vindex-") as folder, Indexer(folder) as stand_in:
            older_formats.copy_unmigrated(self._database.whole, stand_in.folder)
            with stand_in._database.writer():  # This migrates the copy, or makes an empty index.
                yield stand_in

    def _add_many(
        self,
        items: Sequence[Any],
        options: Indexing,
        report: Report,
        last_edit: int | None = None,
        job: str | None = None,
    ) -> Report:
        chosen, checked = options_of(options), explicit_add.claims_of(items)
        claims = [claim for claim in checked if not isinstance(claim, VindexError)]
        with self._writing(options, last_edit=last_edit) as writing, _session(chosen):
            results = build.add(writing, claims, chosen, report, job)
        for item, claim in zip(items, checked, strict=True):
            if isinstance(claim, VindexError):
                path = item.get("path") if isinstance(item, Mapping) else None
                outcome = Outcome(urls.shown(str(path or "")), None, str(claim))
            elif isinstance(result := results[claim.path], VindexError):
                outcome = Outcome(claim.path, None, str(result))
            else:
                outcome = Outcome(claim.path, result, None)
            report.items.append(outcome)
            report.failed += [Problem(outcome.path, outcome.error)] if outcome.error else []
        return report

    def _last_edit(self) -> int | None:
        """None if there is no index yet."""
        with contextlib.suppress(NotFoundError), self._database.whole.snapshot() as snapshot:
            return edits.latest(snapshot)
        return None

    @contextlib.contextmanager
    def _writing(
        self, options: Writing, model: str = DEFAULT_MODEL, last_edit: int | None = None
    ) -> Iterator[writer.Writer]:
        """`model` is that of a new index, unless the options name one.

        Edits after `last_edit` win over the work. By default those are all that are made from now
        on, also while it waits for another writer.
        """
        choice, reporter = _choice(options), _reporter(options)
        last_edit = (self._last_edit() or 0) if last_edit is None else last_edit
        with self._database.writer(reporter.check_cancelled) as access:
            writing = opening.prepare(access, self.folder, self._models, reporter, choice, model)
            yield dataclasses.replace(writing, last_edit=last_edit)


def _session(options: Options) -> contextlib.AbstractContextManager[Session]:
    """Speech and text are recognised after all embedding, so they need the downloads kept."""
    return session(options.confine, keep_copies=bool(options.speech or options.text))


def _reporter(options: Writing) -> writer.ProgressReporter:
    return writer.ProgressReporter.of(options.get("progress"), options.get("cancel"))


def _choice(options: Mapping[str, Any]) -> Choice:
    model, grounder, detail = map(options.get, ("model", "grounder", "detail"))
    if detail not in (None, *DETAILS):
        raise arguments.wrong("detail", " or ".join(DETAILS), detail)
    if grounder not in (None, DEFAULT_GROUNDER):
        grounder = arguments.path(grounder)
    return Choice(None if model is None else arguments.name(model), grounder, detail)
