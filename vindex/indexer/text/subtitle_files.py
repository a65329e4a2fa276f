"""Keeps the words of the subtitle files beside each video current."""

import contextlib
import os
from typing import TYPE_CHECKING

from vindex.errors import UnreachableError, UnreadableError
from vindex.indexer.scan.subtitle_pairing import is_forced
from vindex.indexer.scan.walk import File
from vindex.indexer.writer import Writer
from vindex.media.types import Subtitles, VideoInfo
from vindex.records import Problem, Report
from vindex.store.assets import assets
from vindex.store.text import speech
from vindex.system.workers import Unloaded, WorkerPool

if TYPE_CHECKING:
    from vindex.media.text import sidecar
else:
    sidecar = Unloaded("vindex.media.text.sidecar")


def read_subtitles(writer: Writer, report: Report, files: list[File]) -> None:
    with contextlib.closing(WorkerPool(1)) as reader:
        for file in files:
            writer.observer.check_cancelled()
            with writer.snapshot() as snapshot:
                entry = assets.at_path(snapshot, file.path)
            if not entry or not entry.content or entry.subtitle_stamp == file.subtitle_stamp:
                continue
            video = VideoInfo(
                entry.asset.duration or 0, entry.asset.frame_rate, entry.asset.timecode
            )
            tracks, faults = [], dict[str, UnreadableError]()
            for path in file.subtitles:
                name = repr(os.path.relpath(path, os.path.dirname(file.path)))
                try:
                    cues = reader.call(sidecar.read_file, path, video)
                    tracks.append(Subtitles(name, cues, is_forced(path, file.path)))
                except UnreadableError as error:
                    faults[name] = error
                    report.warnings.append(Problem(path, f"subtitles not read: {error}"))
            if any(isinstance(error, UnreachableError) for error in faults.values()):
                continue  # The words that it had stay, and the next build tries again.
            problem = "; ".join(
                f"the subtitles in {name} were not read: {error}" for name, error in faults.items()
            )
            with writer.transaction() as transaction:
                if entry := assets.at_path(transaction, file.path):  # It may have been removed.
                    speech.remove_subtitle_files(transaction, entry.number)
                    for track in tracks:
                        speech.add_subtitles(transaction, track, asset=entry.number)
                    assets.update(
                        transaction,
                        entry.number,
                        subtitle_stamp=file.subtitle_stamp,
                        subtitle_problem=problem or None,
                    )


def unused_warnings(paths: list[str]) -> list[Problem]:
    return [
        Problem(path, "subtitles not used: no video beside them has their name") for path in paths
    ]
