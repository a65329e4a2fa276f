"""Keeps the words of the subtitle files beside each video current."""

import contextlib
import os

from vindex.errors import UnreadableError
from vindex.indexer.scan import File
from vindex.indexer.writer import Writer
from vindex.media import tasks
from vindex.records import Problem, Report
from vindex.store import assets, speech
from vindex.system.workers import WorkerPool


def read_subtitles(writer: Writer, report: Report, files: list[File]) -> None:
    with contextlib.closing(WorkerPool(1)) as reader:
        for file in files:
            writer.observer.pause()
            with writer.transaction() as transaction:
                entry = assets.at_path(transaction, file.path)
                if entry is None or entry.subtitle_stamp == file.subtitle_stamp:
                    continue
                speech.remove_subtitle_files(transaction, entry.number)
                problem = None
                for path in file.subtitles:
                    name = ascii(os.path.basename(path))
                    try:
                        cues = reader.call(tasks.subtitles.read_file, path)
                        speech.add(transaction, name, cues, asset=entry.number)
                    except UnreadableError as error:
                        problem = f"the subtitles in {name} were not read: {error}"
                        report.warnings.append(Problem(path, f"subtitles not read: {error}"))
                assets.update(
                    transaction,
                    entry.number,
                    subtitle_stamp=file.subtitle_stamp,
                    subtitle_problem=problem,
                )
