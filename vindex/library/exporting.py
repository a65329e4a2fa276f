"""Handing moments on to an editor."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from vindex.export import resolve, write
from vindex.library.base import LibraryBase
from vindex.query.examples import Span
from vindex.records import CollectionSummary, Exported, PathLike, Select
from vindex.store.assets import collections
from vindex.system import arguments


class Exporter(LibraryBase):
    def export(
        self,
        moments: Iterable[Span] | CollectionSummary,
        output: PathLike,
        *,
        handles: float = 0.0,
        map_path: Mapping[str, str] | None = None,
        editor: str | None = None,
    ) -> Exported:
        """Write a timeline (.edl, .xml, .fcpxml, .otio), a .csv, or clips into a folder.

        Search results move onto the frames of their cuts; (asset id, start, end) is taken as it is.
        A collection is taken as it is now. What has lost its footage is left out, with a warning.
        `handles` adds seconds at both ends. `map_path` replaces the start of each path. An .xml is
        for Premiere Pro and an .fcpxml for Final Cut Pro, unless `editor` is "resolve".
        """
        target = Path(arguments.path(output))
        margin = arguments.number("handles", handles, 0, 3600)
        pairs = arguments.mapping("map_path", map_path or {}).items()
        mapping = {arguments.name(old): arguments.name(new) for old, new in pairs}
        title, form = None, write.form_of(target)
        spans = [] if isinstance(moments, CollectionSummary) else resolve.several(moments)
        is_kept = any(isinstance(one, CollectionSummary | Select) for one in (moments, *spans))
        with (self._database.whole if is_kept else self._database).snapshot() as snapshot:
            if isinstance(moments, CollectionSummary):
                title = collections.require(snapshot, moments.id).name
                picks, left_out = resolve.of_collection(snapshot, moments.id, form)
            else:
                picks, left_out = resolve.of_spans(snapshot, spans, form)
            clips = resolve.clips(snapshot, self._workers, picks, margin)
        written = write.write(self._encoders, clips, target, mapping, editor, title)
        return Exported(written, [*left_out, *written.warnings], len(clips))
