"""What an editor should know about an export before trusting it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from vindex.export import paths
from vindex.export.formats.table import format_of
from vindex.export.timeline.model import Clip
from vindex.records import Problem
from vindex.storage import urls


def of_mapping(clips: Sequence[Clip], mapping: Mapping[str, str]) -> Iterator[Problem]:
    known = [clip.asset.path for clip in clips if clip.asset.path]
    example = f"; the first is {known[0]}" if known else ""
    for old in mapping:
        if not any(paths.is_under(path, old) for path in known):
            yield Problem(old, f"this mapping changed nothing, since no clip is under it{example}")


def of_editor(clips: Sequence[Clip], target: Path, editor: str | None) -> Iterator[Problem]:
    if editor is None and (reason := format_of(target).differs_in_resolve(clips)):
        yield Problem(str(target), f"{reason}; for Resolve, export with --editor resolve")


def of_points(clips: Sequence[Clip]) -> Iterator[Problem]:
    for number, clip in enumerate(clips, 1):
        if clip.caveat:
            yield Problem(clip.asset.path or clip.asset.asset_id, f"clip {number}: {clip.caveat}")


def of_sources(clips: Sequence[Clip], for_premiere: bool) -> Iterator[Problem]:
    for path, clip in {clip.asset.path: clip for clip in clips if clip.asset.path}.items():
        if clip.lacks_specs:
            yield Problem(
                path,
                "an earlier version indexed it and it cannot be read now, so its timecode, "
                "rotation and pixel shape may be wrong; build once with its drive connected",
            )
        if urls.is_url(path):
            yield Problem(path, "editors cannot open a URL; say where a copy is with --map-path")
        if for_premiere and clip.asset.proxy_path:
            yield Problem(path, "its size is its proxy's; if they differ, use Set to Frame Size")
        if for_premiere and clip.specs.is_mirrored:
            yield Problem(path, "it is stored mirrored; in Premiere Pro, add Vertical Flip")
