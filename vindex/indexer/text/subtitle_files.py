"""Indexes the subtitle files that lie beside each video, and again whenever they change."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vindex.errors import UnreachableError, UnreadableError
from vindex.indexer.scan.subtitle_pairing import is_forced
from vindex.indexer.writer import Writer
from vindex.media.types import Cue, Subtitles, VideoInfo
from vindex.records import Asset, Problem, Report
from vindex.storage.session import session
from vindex.store.assets import assets
from vindex.store.text import speech
from vindex.system import disk, limits
from vindex.system.disk import File
from vindex.system.workers import Unloaded, WorkerPool

if TYPE_CHECKING:
    from vindex.media.text import sidecar
else:
    sidecar = Unloaded("vindex.media.text.sidecar")

_STALL_SECONDS = 900  # A file at the size limit can take minutes, and reports no progress.


def read_subtitles(writer: Writer, report: Report, files: list[File]) -> None:
    """For each of these videos whose subtitle files have changed, been added or been deleted."""
    with contextlib.closing(WorkerPool(1, _STALL_SECONDS)) as reader:
        for file in files:
            writer.reporter.check_cancelled()
            with writer.snapshot() as snapshot:
                entry = assets.at_path(snapshot, file.path)
            if entry and entry.content and entry.subtitle_stamp != file.subtitle_stamp:
                # The video keeps the words that it had, and the next build tries again.
                with contextlib.suppress(UnreachableError):
                    _replace(writer, report, reader, file, entry.asset)


def _replace(writer: Writer, report: Report, reader: WorkerPool, file: File, asset: Asset) -> None:
    video = VideoInfo(asset.duration or 0, asset.frame_rate, asset.timecode)
    tracks, problems = [], []
    for path in file.subtitles:
        name = repr(os.path.relpath(path, os.path.dirname(file.path)))
        try:
            for number, cues in enumerate(_tracks(writer, reader, path, video)):
                tracks.append(Subtitles(f"{name} {number}", cues, is_forced(path, file.path)))
        except UnreadableError as error:
            report.warnings.append(Problem(path, f"subtitles not read: {error}"))
            if isinstance(error, UnreachableError):
                raise
            problems.append(f"the subtitles in {name} were not read: {error}")
    with writer.storing(file.path, file.stamp) as transaction:
        if entry := assets.at_path(transaction, file.path):  # It may have been removed meanwhile.
            speech.remove_subtitle_files(transaction, entry.number)
            for track in tracks:
                speech.add_subtitles(transaction, track, asset=entry.number)
            assets.update(
                transaction,
                entry.number,
                subtitle_stamp=file.subtitle_stamp,
                subtitle_problem="; ".join(problems) or None,
            )


def _tracks(
    writer: Writer, reader: WorkerPool, path: str, video: VideoInfo
) -> Iterator[tuple[Cue, ...]]:
    with session() as running, contextlib.ExitStack() as cleanup:
        file = disk.look(path)
        if isinstance(file, File) and file.size <= limits.SUBTITLE_FILE_BYTES:
            check_cancelled = writer.reporter.check_cancelled
            try:
                cleanup.enter_context(disk.downloaded(file, running.downloads, check_cancelled))
            except OSError as error:
                raise UnreachableError(disk.reason_of(error)) from None
        yield from reader.stream(sidecar.read_file, path, video)


def unused_warnings(paths: list[str]) -> list[Problem]:
    return [
        Problem(path, "subtitles not used: no video beside them has their name") for path in paths
    ]
