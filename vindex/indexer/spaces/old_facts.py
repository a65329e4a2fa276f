"""Reads again the videos of the first format, for what that did not keep or misread.

The start of a file tells its dates and timecode. Only a file with captions, text tracks or
field-coded pictures is read to its end.
"""

import contextlib
from collections.abc import Collection
from dataclasses import replace

from vindex.errors import NotFoundError, UnreadableError
from vindex.indexer.writer import Writer
from vindex.media import tasks
from vindex.records import Progress
from vindex.store.assets import assets
from vindex.store.assets.filters import Filter
from vindex.store.content import contents, surveys
from vindex.system.workers import WorkerPool


def complete_facts(writer: Writer, paths: Collection[str]) -> None:
    """Of the videos at these paths. `fill` must follow, to embed those that were misread."""
    with writer.snapshot() as snapshot:
        holders = assets.holding(snapshot, contents.incomplete(snapshot), Filter())
    due = {content: one for content, own in holders.items() for one in own if one.file in paths}
    with contextlib.closing(
        WorkerPool(1, check_cancelled=writer.observer.check_cancelled)
    ) as reader:
        for done, (content, entry) in enumerate(due.items()):
            progress = Progress("scanning", done, len(due), done / len(due), path=entry.file)
            writer.observer.report(progress)
            with contextlib.suppress(NotFoundError, UnreadableError):
                _complete(writer, reader, content, entry.file_as_indexed())


def _complete(writer: Writer, reader: WorkerPool, content: int, path: str) -> None:
    with writer.snapshot() as snapshot:
        known = contents.read(snapshot, content)
    footage = reader.call(tasks.probe.reread, path, known)
    has_words = has_fields = False
    if known.specs is None:  # The second format lacks only the time zone.
        has_words, has_fields = reader.call(tasks.probe.words_and_fields, path)
    survey = reader.call(tasks.survey.survey, path) if has_words or has_fields else None
    with writer.transaction() as transaction:
        if survey:
            if contents.find(transaction, survey.digest) != content:
                return  # The file has changed, or the video was removed, meanwhile.
            surveys.replace(transaction, content, survey)
            if has_fields and known.damage:  # Each field was taken for a damaged picture.
                surveys.forget_pictures(transaction, content)
                footage = replace(survey.footage, duration=round(survey.footage.duration, 3))
        contents.replace(transaction, content, footage)
