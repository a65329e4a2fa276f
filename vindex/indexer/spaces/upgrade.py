"""`upgrade`: moves an index to another space while searches and builds go on in the old one."""

import contextlib
import dataclasses
import math
import shutil
from collections.abc import Iterator
from pathlib import Path

from vindex.errors import BusyError, UnavailableError, VindexError
from vindex.indexer.embed.backfill import fill, renew
from vindex.indexer.options import Options
from vindex.indexer.spaces import opening
from vindex.indexer.writer import ProgressReporter, Writer
from vindex.models.backbone import DEFAULT_MODEL
from vindex.models.defining import Choice, define
from vindex.models.space import Models
from vindex.records import Problem, Report
from vindex.store.content import contents
from vindex.store.db import check
from vindex.store.db.database import Database, WriteAccess
from vindex.store.vectors import compaction, embeddings, spaces, vector_file
from vindex.store.vectors.spaces import StoredSpace

# The most disk space that a second of footage needs: its own vector, plus its share of the event
# vectors in SQLite and in FAISS, at a byte for each dimension; and all its other data.
_VECTORS_PER_SECOND, _OTHER_BYTES_PER_SECOND = 1.7, 150
_SPARE_BYTES = 200 << 20  # for SQLite's write-ahead log
_VIDEOS_PER_TURN = 100
_FILES_NAMED = 20  # in an error


def upgrade(
    database: Database,
    models: Models,
    reporter: ProgressReporter,
    choice: Choice,
    options: Options,
    leave_behind: bool,
) -> Report:
    """Embeds the footage in the chosen space, and then makes that space the current one.

    If it is the current one already, this mends it: damaged videos are embedded again. Either
    way, so are the videos that an older version indexed with fewer pictures.
    """
    folder, report = database.folder, Report()
    with _only_upgrade(folder):
        # So that searches work meanwhile. If the old model is gone, the upgrade is the way out.
        with contextlib.suppress(UnavailableError):
            opening.bring_up_to_date(database, models, reporter)
        with database.editor(math.inf) as access:  # not the build lock, so that builds go on
            writer, is_mending = _begin(access, folder, models, reporter, choice)
            if not is_mending:
                _require_room(writer)
                _catch_up(writer, report, options)
        # Builds wait only for this second pass, over what they added during the first.
        with database.writer(reporter.check_cancelled, wait=math.inf) as access:
            writer = dataclasses.replace(writer, access=access)
            if is_mending:
                _drop_damage(writer)
            report.failed = _catch_up(writer, report, options)
            if not is_mending:
                if report.failed and not leave_behind:
                    raise _incomplete(report.failed, writer.space.stored)
                opening.change_over(writer)
        _renew_sparse(database, writer, report, options)
    return report


def _renew_sparse(database: Database, writer: Writer, report: Report, options: Options) -> None:
    """A few videos at a time, so that builds can have their turn in between."""
    with database.snapshot() as snapshot:
        sparse = contents.sparse(snapshot)
    for first in range(0, len(sparse), _VIDEOS_PER_TURN):
        with database.writer(writer.reporter.check_cancelled, wait=math.inf) as access:
            writer = dataclasses.replace(writer, access=access)
            with writer.snapshot() as snapshot:
                opening.require_live(snapshot, writer.space.stored)
            renew(writer, report, options, sparse[first : first + _VIDEOS_PER_TURN])
            writer.compact(busy=first + _VIDEOS_PER_TURN < len(sparse))


def _begin(
    access: WriteAccess, folder: Path, models: Models, reporter: ProgressReporter, choice: Choice
) -> tuple[Writer, bool]:
    """A writer for the chosen space, and whether that is the current one.

    An unfinished upgrade to some other model is abandoned.
    """
    with access.snapshot() as snapshot:
        current = spaces.current(snapshot)
        current_plan = opening.plan_of(snapshot, current)
    plan = define(models, choice, current_plan, DEFAULT_MODEL)
    is_current = plan.definition == current.definition
    stored = current if is_current else opening.begin(access, models, plan)
    with access.transaction() as transaction:
        for other in spaces.at_stage(transaction, "next"):
            if other.id != stored.id and not is_current:
                spaces.retire(transaction, other)
    writer = opening.writer_for(access, folder, models, reporter, stored)
    opening.free_retired(writer)
    return writer, is_current


def _catch_up(writer: Writer, report: Report, options: Options) -> list[Problem]:
    with writer.snapshot() as snapshot:
        current = spaces.current(snapshot)
        opening.require_live(snapshot, writer.space.stored)
    if current.definition.shares_features_with(writer.space.stored.definition):
        opening.copy_features(writer, current)
    failed = fill(writer, report, options)
    writer.compact()
    return failed


def _drop_damage(writer: Writer) -> None:
    with writer.snapshot() as snapshot:
        current = spaces.current(snapshot)
        damaged = list(check.damaged(snapshot, current))
    writer.access.each(damaged, embeddings.remove)
    if current.vector_file and not vector_file.is_whole(writer.folder, current.vector_file):
        compaction.remove_files(writer.folder, current)


def _require_room(writer: Writer) -> None:
    stored = writer.space.stored
    with writer.snapshot() as snapshot:
        seconds = embeddings.seconds_lacking(snapshot, stored)
    per_second = _VECTORS_PER_SECOND * stored.definition.dimension + _OTHER_BYTES_PER_SECOND
    needed, free = seconds * per_second + _SPARE_BYTES, shutil.disk_usage(writer.folder).free
    if needed > free:
        raise VindexError(
            f"The upgrade may need {needed / 1e9:,.1f} GB beside the index until it is done, and "
            f"the disk that holds {writer.folder} has {free / 1e9:,.1f} GB free. Free some space."
        )


def _incomplete(problems: list[Problem], space: StoredSpace) -> VindexError:
    named = "; ".join(f"{problem.path} ({problem.reason})" for problem in problems[:_FILES_NAMED])
    more = f"; and {len(problems) - _FILES_NAMED:,} more" * (len(problems) > _FILES_NAMED)
    return VindexError(
        f"The index has not changed over to {space.definition.model}, since these could not be "
        f"embedded: {named}{more}. Connect their drives, build, and upgrade again; what is done is "
        "kept. Or go on without them: --leave-behind"
    )


@contextlib.contextmanager
def _only_upgrade(folder: Path) -> Iterator[None]:
    import filelock

    try:
        lock = filelock.FileLock(folder / "upgrade.lock").acquire(timeout=0)
    except filelock.Timeout:
        raise BusyError(f"The index in {folder} is being upgraded already.") from None
    with lock:
        yield
