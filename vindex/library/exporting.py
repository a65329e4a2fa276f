"""Handing moments on to an editor."""

import contextlib
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from vindex.errors import NotFoundError, VindexError
from vindex.export import resolve, write
from vindex.export.formats import table
from vindex.export.keeping import Keepable
from vindex.export.lengths import Lengths
from vindex.library.base import LibraryBase
from vindex.records import CollectionSummary, Exported, PathLike, Select
from vindex.store.assets import assets, collections
from vindex.system import arguments, limits


class Exporter(LibraryBase):
    def export(
        self,
        moments: Iterable[Keepable] | CollectionSummary,
        output: PathLike,
        *,
        handles: float = 0.0,
        clip_seconds: float | None = None,
        total_seconds: float | None = None,
        map_path: Mapping[str, str] | None = None,
        editor: str | None = None,
        title: str | None = None,
    ) -> Exported:
        """Write a timeline (.edl, .xml, .fcpxml, .otio), a .csv, one .mp4, or clips into a folder.

        Search results move onto the frames of their cuts; (asset id, start, end) is taken as it is.
        A collection is taken as it is now, and selects in their JSON form get the same checks. A
        moment that has lost its footage is left out, with a warning.

        `clip_seconds` keeps at most so much of each moment, around its peak. `handles` then adds
        seconds at both ends. `total_seconds` stops at that running time.

        `map_path` replaces the start of each path. An .xml is for Premiere Pro and an .fcpxml for
        Final Cut Pro, unless `editor` is "resolve". `title` names the timeline.
        """
        target = Path(arguments.path(output))
        lengths = Lengths(
            arguments.number("handles", handles, 0, 3600),
            _limit("clip_seconds", clip_seconds),
            _limit("total_seconds", total_seconds),
        )
        pairs = arguments.mapping("map_path", map_path or {}).items()
        mapping = {arguments.name(old): arguments.name(new) for old, new in pairs}
        chosen = table.format_of(target)
        title = title and arguments.prose("title", title, limits.COLLECTION_NAME_CHARACTERS)
        spans = [] if isinstance(moments, CollectionSummary) else resolve.several(moments)
        is_kept = any(isinstance(given, CollectionSummary | Select) for given in (moments, *spans))
        with (self._database.whole if is_kept else self._database).snapshot() as snapshot:
            if isinstance(moments, CollectionSummary):
                title = title or collections.require(snapshot, moments.id).name
                picks, left_out = resolve.of_collection(snapshot, moments.id, chosen)
            elif any(isinstance(span, Mapping) for span in spans):
                picks, left_out = resolve.of_unsaved(snapshot, spans, chosen)
            else:
                picks, left_out = resolve.of_spans(snapshot, spans, chosen)
            clips = resolve.clips(snapshot, self._workers, picks, lengths)
        if chosen is table.REEL:
            self._refuse_to_replace_footage(target)
        written = write.write(self._encoders, clips, target, mapping, editor, title)
        return Exported(written, [*left_out, *written.warnings], len(clips))

    def _refuse_to_replace_footage(self, target: Path) -> None:
        with self._database.database.snapshot() as snapshot:  # whoever is asking
            for path in (str(target), os.path.realpath(target)) if target.exists() else ():
                with contextlib.suppress(NotFoundError):
                    assets.require(snapshot, path)
                    raise VindexError(f"{target} is footage in the index. Choose another name.")


def _limit(label: str, seconds: float | None) -> float:
    return math.inf if seconds is None else arguments.number(label, seconds, 0.1)
