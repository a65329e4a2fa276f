"""Chooses an export's format from the target's name, and writes it."""

import contextlib
import errno
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from vindex.errors import NotFoundError, UnavailableError, UnreadableError, VindexError
from vindex.export import paths
from vindex.export.clips import write_clips, write_reel
from vindex.export.formats import csv, edl, fcpxml, otio, xmeml
from vindex.export.timeline.model import Clip, plain
from vindex.export.timeline.variable_rate import with_frame_edges
from vindex.export.warnings import of_editor, of_mapping, of_points, of_sources
from vindex.media import tasks
from vindex.media.types import VideoInfo
from vindex.records import Exported
from vindex.system import atomic
from vindex.system.workers import WorkerPool

FORMATS = (".edl", ".xml", ".fcpxml", ".otio", ".csv")
_EDITORS = {"premiere": ".xml", "resolve": ".xml", "final-cut": ".fcpxml"}  # and what each imports
Form = Literal["clips", "reel", "table", "timeline"]


def form_of(target: Path) -> Form:
    if os.path.isdir(target) or not (target.suffix or os.path.exists(target)):
        return "clips"
    forms: dict[str, Form] = {".csv": "table", ".mp4": "reel"}
    return forms.get(target.suffix.lower(), "timeline")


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
    if editor is not None and editor not in list(_EDITORS):
        raise VindexError(f"There is no editor {editor!r}. There are: {', '.join(_EDITORS)}.")
    clips = [with_frame_edges(workers, clip) for clip in clips]
    with _plain_errors(target):
        if form_of(target) == "clips":
            return Exported(write_clips(workers, clips, target), of_points(clips))
        if form_of(target) == "reel":
            write_reel(workers, clips, target)
            return Exported([target], of_points(clips))
        kind = _kind(target, editor)
        clips = _described(workers, clips)
        relinked = [
            clip.at_path(paths.mapped(clip.asset.path, mapping)) if clip.asset.path else clip
            for clip in clips
        ]
        text = _render(kind, relinked, plain(title or target.stem), editor == "resolve")
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic.replacing(target) as draft:
            draft.write_bytes(text.encode())
    warnings = [
        *of_mapping(clips, mapping),
        *of_editor(clips, target, editor),
        *of_points(clips),
        *of_sources(clips, kind == ".xml" and editor != "resolve"),
    ]
    return Exported([target], warnings)


def _kind(target: Path, editor: str | None) -> str:
    kind = target.suffix.lower()
    if kind not in FORMATS:
        raise VindexError(
            f"Cannot export to {target.name}. Use {', '.join(FORMATS)}, .mp4, or a folder."
        )
    if editor in ("premiere", "final-cut") and kind in {*_EDITORS.values()} - {_EDITORS[editor]}:
        raise VindexError(f"{editor} does not import {kind}. Export {_EDITORS[editor]} for it.")
    return kind


def _render(kind: str, clips: Sequence[Clip], title: str, for_resolve: bool) -> str:
    match kind:
        case ".xml":
            return xmeml.render(clips, title, for_resolve)
        case ".fcpxml":
            return fcpxml.render(clips, title, for_resolve)
        case ".edl":
            return edl.render(clips, title)
        case ".otio":
            return otio.render(clips, title)
    return csv.render(clips)


def _described(workers: WorkerPool, clips: Sequence[Clip]) -> list[Clip]:
    """An index of the first format lacks some facts until its next build. The file has them."""
    read: dict[str, VideoInfo] = {}
    for name, clip in {clip.asset.asset_id: clip for clip in clips}.items():
        if clip.footage.frame_rate and not clip.footage.specs:
            with contextlib.suppress(NotFoundError, UnreadableError):
                read[name] = workers.call(tasks.probe.reread, clip.file(), clip.footage)
    return [clip.with_footage(read.get(clip.asset.asset_id, clip.footage)) for clip in clips]


@contextlib.contextmanager
def _plain_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = UnavailableError if error.errno in (errno.ENOSPC, errno.EDQUOT) else VindexError
        raise kind(f"Cannot write {target}: {error.strerror}.") from None
