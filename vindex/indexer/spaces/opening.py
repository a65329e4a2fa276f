"""Gives a write its space: a new index's first, or an old one's, with its models up to date.

A space is never changed. Another is filled beside it, and takes its place in one transaction.
"""

import contextlib
import dataclasses
from pathlib import Path

from vindex.errors import DamagedError, VindexError
from vindex.indexer.writer import ProgressReporter, Writer
from vindex.models.backbone import DEFAULT_MODEL
from vindex.models.defining import Choice, Plan, define
from vindex.models.grounder.segmentation import likely_cuts, steps_between
from vindex.models.space import Models
from vindex.records import Progress
from vindex.store import Snapshot
from vindex.store.content import contents
from vindex.store.db.database import Database, WriteAccess
from vindex.store.vectors import compaction, embeddings, frames, spaces
from vindex.store.vectors.spaces import StoredSpace


def bring_up_to_date(database: Database, models: Models) -> None:
    """Finds an outdated index's events from its stored features, or waits while another does."""

    def is_due() -> bool:
        with database.snapshot() as snapshot:
            return not spaces.current(snapshot).definition.is_searchable

    def update(access: WriteAccess) -> None:
        prepare(access, database.folder, models, ProgressReporter(), Choice(), DEFAULT_MODEL)

    database.update_once(is_due, update)


def prepare(
    access: WriteAccess,
    folder: Path,
    models: Models,
    observer: ProgressReporter,
    choice: Choice,
    default_model: str,
) -> Writer:
    """With another grounder or reference, events are found again from the stored features."""
    with access.snapshot() as snapshot:
        current = next(iter(spaces.at_stage(snapshot, "current")), None)
        had = plan_of(snapshot, current) if current else None
    if current and current.definition.backbone is None and choice != Choice():
        prepare(access, folder, models, observer, Choice(), default_model)  # to learn what it has
        return prepare(access, folder, models, observer, choice, default_model)
    plan = define(models, choice, had, default_model)
    if current and not (was := current.definition).shares_features_with(now := plan.definition):
        wanted = (
            f"--model {now.model}" if was.backbone != now.backbone else f"--detail {now.detail}"
        )
        raise VindexError(
            f"This index was built with {was.model} at {was.detail} detail. Leave out {wanted}, "
            f"use another --index, or move this one: vindex upgrade {wanted}"
        )
    if current and current.definition == plan.definition:
        return writer_for(access, folder, models, observer, current)
    writer = writer_for(access, folder, models, observer, begin(access, models, plan))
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
    observer: ProgressReporter,
    stored: StoredSpace,
) -> Writer:
    with access.snapshot() as snapshot:
        return Writer(access, folder, models.space(snapshot, stored), observer)


def begin(access: WriteAccess, models: Models, plan: Plan) -> StoredSpace:
    """The space for a plan: a new one, or the one that an interrupted run was filling."""
    plan.prepare(models)
    with access.transaction() as transaction:
        for space in spaces.at_stage(transaction, "next"):
            if space.definition == plan.definition:
                return space
        return spaces.add(transaction, plan.definition, plan.reference, plan.grounder)


def copy_features(writer: Writer, source: StoredSpace) -> None:
    """From a space with the same backbone and detail. Damaged videos are left for their files."""
    with writer.snapshot() as snapshot:
        done = {one.content for one in embeddings.in_space(snapshot, writer.space.stored)}
        due = [one for one in embeddings.in_space(snapshot, source) if one.content not in done]
    for number, one in enumerate(due):
        writer.observer.report(Progress("optimising", number, len(due), number / len(due)))
        with contextlib.suppress(DamagedError):
            with writer.snapshot() as snapshot:
                found = frames.read(snapshot, source, one.id, 0, one.frame_count)
            if source.definition.backbone is None:  # The first format kept no cuts.
                steps = steps_between(found.features, writer.space.reference.spread)
                found = dataclasses.replace(found, cuts=likely_cuts(steps))
            analysis = writer.space.analyse(found, writer.observer.check_cancelled)
            with writer.transaction() as transaction:
                if contents.exists(transaction, one.content):
                    writer.publish(transaction, one.content, analysis)


def change_over(writer: Writer) -> None:
    """Searches that begin after this use the writer's space."""
    stored = writer.space.stored
    with writer.transaction() as transaction:
        spaces.make_current(transaction, stored)
        for other in spaces.at_stage(transaction, "next"):
            if other.definition.shares_features_with(stored.definition):
                spaces.retire(transaction, other)
    free_retired(writer)


def free_retired(writer: Writer) -> None:
    with writer.snapshot() as snapshot:
        retired = [
            (one, embeddings.in_space(snapshot, one))
            for one in spaces.at_stage(snapshot, "retired")
        ]
    for space, held in retired:
        compaction.remove_files(writer.folder, space)
        writer.access.each(held, embeddings.remove)
        writer.access.each([space], spaces.remove)
    if retired:
        writer.access.shrink()
