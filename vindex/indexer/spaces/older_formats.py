"""Completes an index that an older vindex made, with what a database migration cannot supply.

- When an index of format 0001 is first opened, its cuts are estimated from its stored features.
- In its next build, the files give it their specs, dates, embedded subtitles and thumbnails.
- In the next build of an index of format 0002, the files give it their time zones.
- A dry run must change nothing, so it migrates a copy.
"""

import collections
import contextlib
import dataclasses
import itertools
import math
import sqlite3
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from vindex import migrations
from vindex.errors import DamagedError, NotFoundError, UnreachableError, UnreadableError
from vindex.indexer.writer import Writer
from vindex.media import tasks
from vindex.media.shots import album
from vindex.models.grounder.segmentation import likely_cuts, steps_between
from vindex.models.reference import Reference
from vindex.records import Progress
from vindex.store import Snapshot
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.filters import Filter
from vindex.store.content import contents, surveys, thumbnails
from vindex.store.db import failures
from vindex.store.db.database import FILE, Database
from vindex.store.vectors import embeddings, frames
from vindex.store.vectors.spaces import StoredSpace
from vindex.system.cores import usable_cores
from vindex.system.workers import WorkerPool
from vindex.vectors.frames import Frames

_SECONDS_PER_THUMBNAIL = 16  # at most, within a long shot
_THUMBNAILS_PER_ALBUM = 16


def is_format_0001(space: StoredSpace) -> bool:
    """That format did not record the digest of its backbone's weights."""
    return space.definition.backbone is None


def is_up_to_date(database: Database) -> bool:
    """Whether there is an index, and it can be read without migrating it."""
    with contextlib.suppress(NotFoundError), database.unmigrated() as (_, version):
        return version == migrations.revisions()[-1]
    return False


def copy_unmigrated(database: Database, folder: Path) -> None:
    """Copies the index's SQLite file as it is, if there is one."""
    with (
        contextlib.suppress(NotFoundError),
        database.unmigrated() as (connection, _),
        failures.explained(folder),
        contextlib.closing(sqlite3.connect(folder / FILE)) as copy,
    ):
        Snapshot(connection).driver.backup(copy)


def with_estimated_cuts(stored: Frames, reference: Reference) -> Frames:
    steps = steps_between(stored.features, reference.spread)
    return dataclasses.replace(stored, cuts=likely_cuts(steps))


def reread_facts(writer: Writer, paths: Collection[str]) -> None:
    """For the videos at these paths. `fill` must follow, to embed any that were misread."""
    due = _due(writer, contents.incomplete, paths)
    pool = WorkerPool(1, check_cancelled=writer.reporter.check_cancelled)
    with contextlib.closing(pool):
        for done, (content, entry) in enumerate(due.items()):
            _report(writer, entry, done, len(due))
            with contextlib.suppress(NotFoundError, UnreadableError):  # The next build tries again.
                _reread(writer, pool, content, entry)


def _reread(writer: Writer, pool: WorkerPool, content: int, entry: StoredAsset) -> None:
    """Only a file with captions, text tracks or field-coded pictures is read to its end."""
    path, survey = entry.file_as_indexed(), None
    with writer.snapshot() as snapshot:
        known = contents.read(snapshot, content)
    footage = pool.call(tasks.probe.reread, path, known)
    has_words = has_fields = False
    if known.specs is None:  # format 0001
        has_words, has_fields = pool.call(tasks.probe.words_and_fields, path)
    if has_words or has_fields:
        survey = pool.call(tasks.survey.survey, path)
    with writer.storing(path, entry.stamp) as transaction:
        if survey:
            if contents.find(transaction, survey.digest) != content:
                return  # The video was removed meanwhile.
            surveys.replace(transaction, content, survey)
            if has_fields and known.damage:  # Format 0001 took each field for a damaged picture.
                surveys.forget_pictures(transaction, content)
                duration = round(survey.footage.duration, 3)
                footage = dataclasses.replace(survey.footage, duration=duration)
        contents.replace(transaction, content, footage)


def make_thumbnails(writer: Writer, paths: Collection[str]) -> None:
    """For the videos at these paths, one on each core. It decodes as little as it can."""
    due, cores = _due(writer, thumbnails.lacking, paths), usable_cores()
    with ThreadPoolExecutor(cores) as threads, contextlib.closing(WorkerPool(cores)) as pool:
        started = (threads.submit(_albums, writer, pool, *video) for video in due.items())
        under_way = collections.deque(itertools.islice(started, cores))
        for done, (content, entry) in enumerate(due.items()):
            under_way.extend(itertools.islice(started, 1))
            _report(writer, entry, done, len(due))
            # If the file is out of reach or the vectors are damaged, the next build tries again.
            with contextlib.suppress(DamagedError, NotFoundError, UnreachableError):
                if albums := under_way.popleft().result():
                    with writer.storing(entry.file_as_indexed(), entry.stamp) as transaction:
                        thumbnails.replace(transaction, content, albums)


def _albums(
    writer: Writer, pool: WorkerPool, content: int, entry: StoredAsset
) -> dict[float, bytes]:
    """Packed thumbnails, by the second at which they begin."""
    with writer.snapshot() as snapshot:
        if not (embedding := embeddings.find(snapshot, writer.space.stored, content)):
            return {}
        shot_edges = frames.shot_edges(snapshot, embedding).tolist()
        landmarks = contents.read_landmarks(snapshot, content)
    edges = shot_edges[:1]
    for start, end in itertools.pairwise(shot_edges):
        count = math.ceil((end - start) / _SECONDS_PER_THUMBNAIL)
        edges += np.linspace(start, end, count + 1)[1:].tolist()
    albums = {}
    for first in range(0, len(edges) - 1, _THUMBNAILS_PER_ALBUM):
        writer.reporter.check_cancelled()
        path, spans = entry.file_as_indexed(), edges[first : first + _THUMBNAILS_PER_ALBUM + 1]
        try:
            albums[spans[0]] = pool.call(tasks.thumbnails.of_spans, path, landmarks, spans)
        except UnreachableError:
            raise
        except UnreadableError:  # This stretch does not decode, and never will.
            albums[spans[0]] = album.pack({})
    return albums


def _due(
    writer: Writer, lacking: Callable[[Snapshot], Iterable[int]], paths: Collection[str]
) -> dict[int, StoredAsset]:
    """For each video that lacks something, one of its assets at these paths."""
    with writer.snapshot() as snapshot:
        holders = assets.holding(snapshot, list(lacking(snapshot)), Filter())
    return {
        content: entry
        for content, entries in holders.items()
        for entry in entries
        if entry.file in paths
    }


def _report(writer: Writer, entry: StoredAsset, done: int, total: int) -> None:
    writer.reporter.report(Progress("scanning", done, total, done / total, path=entry.file))
