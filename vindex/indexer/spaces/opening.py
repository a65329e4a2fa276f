"""Chooses the space that a build writes to, and replaces it when its models have changed.

A *space* is one set of models (backbone, reference and grounder) with the vectors that they made.
Its models never change. Instead a new space is filled beside it, and takes its place in one
transaction, so a search never mixes the two.
"""

import contextlib
import logging
from pathlib import Path

from vindex.errors import DamagedError, VindexError
from vindex.indexer.spaces import older_formats
from vindex.indexer.writer import ProgressReporter, Writer
from vindex.models.backbone import DEFAULT_MODEL
from vindex.models.defining import Choice, Plan, define
from vindex.models.space import Models
from vindex.records import Progress
from vindex.store import Snapshot
from vindex.store.content import contents
from vindex.store.db.database import Database, WriteAccess
from vindex.store.vectors import compaction, embeddings, frames, spaces
from vindex.store.vectors.spaces import StoredSpace

log = logging.getLogger(__name__)


def bring_up_to_date(
    database: Database, models: Models, reporter: ProgressReporter | None = None
) -> None:
    """Makes an older format's space searchable, or waits while another process does."""
    reporter = reporter or ProgressReporter()

    def is_due() -> bool:
        with database.snapshot() as snapshot:
            return not spaces.current(snapshot).definition.is_searchable

    def update(access: WriteAccess) -> None:
        prepare(access, database.folder, models, reporter, Choice(), DEFAULT_MODEL)

    notice = "Bringing the index's vectors up to date, once. No footage is read."
    database.update_once(is_due, notice, update, reporter.check_cancelled)


def prepare(
    access: WriteAccess,
    folder: Path,
    models: Models,
    reporter: ProgressReporter,
    choice: Choice,
    default_model: str,
) -> Writer:
    """A writer for the current space.

    If the grounder or the reference has changed, events are first found again from the stored
    features. Another backbone or detail needs the footage, so it is refused: that is `upgrade`.
    """
    with access.snapshot() as snapshot:
        current = next(iter(spaces.at_stage(snapshot, "current")), None)
        current_plan = plan_of(snapshot, current) if current else None
    if current and older_formats.is_format_0001(current) and choice != Choice():
        # The choice can only be compared with the index's backbone once its digest is recorded.
        prepare(access, folder, models, reporter, Choice(), default_model)
        return prepare(access, folder, models, reporter, choice, default_model)
    plan = define(models, choice, current_plan, default_model)
    if current and not current.definition.shares_features_with(plan.definition):
        old, new = current.definition, plan.definition
        flag = f"--model {new.model}" if old.backbone != new.backbone else f"--detail {new.detail}"
        raise VindexError(
            f"This index was built with {old.model} at {old.detail} detail. Leave out {flag}, "
            f"use another --index, or move this one: vindex upgrade {flag}"
        )
    if current and current.definition == plan.definition:
        return writer_for(access, folder, models, reporter, current)
    writer = writer_for(access, folder, models, reporter, begin(access, models, plan))
    if current:
        copy_features(writer, current)
        writer.compact()
    change_over(writer)
    return writer


def plan_of(snapshot: Snapshot, space: StoredSpace) -> Plan:
    return Plan(space.definition, *spaces.read_models(snapshot, space))


def writer_for(
    access: WriteAccess,
    folder: Path,
    models: Models,
    reporter: ProgressReporter,
    stored: StoredSpace,
) -> Writer:
    with access.snapshot() as snapshot:
        return Writer(access, folder, models.space(snapshot, stored), reporter)


def begin(access: WriteAccess, models: Models, plan: Plan) -> StoredSpace:
    """The space for a plan: a new one, or the one that an interrupted run was filling."""
    plan.prepare(models)
    with access.transaction() as transaction:
        for space in spaces.at_stage(transaction, "next"):
            if space.definition == plan.definition:
                return space
        return spaces.add(transaction, plan.definition, plan.reference, plan.grounder)


def copy_features(writer: Writer, source: StoredSpace) -> None:
    """Fills the writer's space from one with the same backbone and detail, without any footage.

    A video whose features are damaged is skipped. The next build embeds it from its file.
    """
    with writer.snapshot() as snapshot:
        copied = {video.content for video in embeddings.in_space(snapshot, writer.space.stored)}
        due = [
            video for video in embeddings.in_space(snapshot, source) if video.content not in copied
        ]
    log.info("Finding the events of %d videos again, from their stored features", len(due))
    for done, video in enumerate(due):
        writer.reporter.report(Progress("optimising", done, len(due), done / len(due)))
        with contextlib.suppress(DamagedError):
            with writer.snapshot() as snapshot:
                stored = frames.read(snapshot, source, video.id, 0, video.frame_count)
            if older_formats.is_format_0001(source):
                stored = older_formats.with_estimated_cuts(stored, writer.space.reference)
            analysis = writer.space.analyse(stored, writer.reporter.check_cancelled)
            with writer.transaction() as transaction:
                require_live(transaction, writer.space.stored)
                if contents.exists(transaction, video.content):
                    writer.publish(transaction, video.content, analysis)


def change_over(writer: Writer) -> None:
    """Searches that begin after this use the writer's space."""
    stored = writer.space.stored
    with writer.transaction() as transaction:
        require_live(transaction, stored)
        spaces.make_current(transaction, stored)
        for other in spaces.at_stage(transaction, "next"):
            if other.definition.shares_features_with(stored.definition):
                spaces.retire(transaction, other)
    free_retired(writer)


def require_live(snapshot: Snapshot, space: StoredSpace) -> None:
    """An upgrade and a build that each change the models retire each other's unfinished space."""
    if not spaces.find(snapshot, space.id):
        raise VindexError("Another process changed the index's models meanwhile. Run this again.")


def free_retired(writer: Writer) -> None:
    """Deletes the spaces that have been replaced, and gives their room back to the disk."""
    with writer.snapshot() as snapshot:
        retired = [
            (space, embeddings.in_space(snapshot, space))
            for space in spaces.at_stage(snapshot, "retired")
        ]
    for space, videos in retired:
        compaction.remove_files(writer.folder, space)
        writer.access.each(videos, embeddings.remove)
        writer.access.each([space], spaces.remove)
    if retired:
        writer.access.shrink()
