"""Handing moments on to an editor."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from vindex.export import resolve, write
from vindex.export.keeping import Keepable
from vindex.library.base import LibraryBase
from vindex.records import CollectionSummary, Exported, PathLike, Select
from vindex.store.assets import collections
from vindex.system import arguments, limits


class Exporter(LibraryBase):
    def export(
        self,
        moments: Iterable[Keepable] | CollectionSummary,
        output: PathLike,
        *,
        handles: float = 0.0,
        map_path: Mapping[str, str] | None = None,
        editor: str | None = None,
        title: str | None = None,
    ) -> Exported:
        """Write a timeline (.edl, .xml, .fcpxml, .otio), a .csv, or clips into a folder.

        Search results move onto the frames of their cuts; (asset id, start, end) is taken as it is.
        A collection is taken as it is now. What has lost its footage is left out, with a warning.
        `handles` adds seconds at both ends. `map_path` replaces the start of each path. An .xml is
        for Premiere Pro and an .fcpxml for Final Cut Pro, unless `editor` is "resolve". `title`
        names the timeline. Selects in their JSON form are checked as a collection's are.
        """
        target = Path(arguments.path(output))
        margin = arguments.number("handles", handles, 0, 3600)
        pairs = arguments.mapping("map_path", map_path or {}).items()
        mapping = {arguments.name(old): arguments.name(new) for old, new in pairs}
        form = write.form_of(target)
        title = title and arguments.prose("title", title, limits.COLLECTION_NAME_CHARACTERS)
        spans = [] if isinstance(moments, CollectionSummary) else resolve.several(moments)
        is_kept = any(isinstance(one, CollectionSummary | Select) for one in (moments, *spans))
        with (self._database.whole if is_kept else self._database).snapshot() as snapshot:
            if isinstance(moments, CollectionSummary):
                title = title or collections.require(snapshot, moments.id).name
                picks, left_out = resolve.of_collection(snapshot, moments.id, form)
            elif any(isinstance(span, Mapping) for span in spans):
                picks, left_out = resolve.of_unsaved(snapshot, spans, form)
            else:
                picks, left_out = resolve.of_spans(snapshot, spans, form)
            clips = resolve.clips(snapshot, self._workers, picks, margin)
        written = write.write(self._encoders, clips, target, mapping, editor, title)
        return Exported(written, [*left_out, *written.warnings], len(clips))
