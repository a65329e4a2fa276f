"""Writes clips in the format that the target's name asks for."""

import contextlib
import errno
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from vindex.errors import NotFoundError, UnavailableError, UnreadableError, VindexError
from vindex.export import paths
from vindex.export.clips import write_clips, write_reel
from vindex.export.formats.table import CLIPS, check_editor, format_of
from vindex.export.timeline.model import Clip, plain
from vindex.export.timeline.variable_rate import with_frame_edges
from vindex.export.warnings import of_editor, of_mapping, of_points, of_sources
from vindex.media import tasks
from vindex.media.types import VideoInfo
from vindex.records import Exported
from vindex.system import atomic
from vindex.system.workers import WorkerPool


def write(
    workers: WorkerPool,
    clips: Sequence[Clip],
    target: Path,
    mapping: Mapping[str, str],
    editor: str | None = None,
    title: str | None = None,
) -> Exported:
    if not clips:
        raise VindexError("There are no moments to export.")
    check_editor(target, editor)
    chosen, for_resolve = format_of(target), editor == "resolve"
    clips = [with_frame_edges(workers, clip) for clip in clips]
    with _plain_errors(target):
        if chosen is CLIPS:
            return Exported(write_clips(workers, clips, target), of_points(clips))
        if not chosen.render:
            write_reel(workers, clips, target)
            return Exported([target], of_points(clips))
        clips = _with_specs(workers, clips)
        relinked = [_relinked(clip, mapping) for clip in clips] if mapping else clips
        text = chosen.render(relinked, plain(title or target.stem), for_resolve)
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic.replacing(target) as draft:
            draft.write_bytes(text.encode())
    warnings = [
        *of_mapping(clips, mapping),
        *of_editor(clips, target, editor),
        *of_points(clips),
        *of_sources(clips, for_premiere=chosen.made_for == "premiere" and not for_resolve),
    ]
    return Exported([target], warnings)


def _relinked(clip: Clip, mapping: Mapping[str, str]) -> Clip:
    return clip.at_path(paths.mapped(clip.asset.path, mapping)) if clip.asset.path else clip


def _with_specs(workers: WorkerPool, clips: Sequence[Clip]) -> list[Clip]:
    """Where the index lacks a video's specs, such as its rotation, they are read from the file."""
    read: dict[str, VideoInfo] = {}
    for name, clip in {clip.asset.asset_id: clip for clip in clips if clip.lacks_specs}.items():
        with contextlib.suppress(NotFoundError, UnreadableError):
            read[name] = workers.call(tasks.probe.reread, clip.file(), clip.footage)
    return [
        clip.with_footage(footage) if (footage := read.get(clip.asset.asset_id)) else clip
        for clip in clips
    ]


@contextlib.contextmanager
def _plain_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = UnavailableError if error.errno in (errno.ENOSPC, errno.EDQUOT) else VindexError
        raise kind(f"Cannot write {target}: {error.strerror}.") from None
