"""Reads frames and models out of an index, to train on."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from pathlib import Path

from vindex.errors import NotFoundError
from vindex.library import Library
from vindex.models.compiled import ModelFolder
from vindex.models.space import Models
from vindex.query.visual.embedding import embedding_of
from vindex.store import Snapshot
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.assets.filters import Filter
from vindex.store.db.database import Database
from vindex.store.vectors import frames, spaces
from vindex.vectors.frames import Frames


class IndexReader:
    def __init__(self, snapshot: Snapshot, models: Models) -> None:
        self._snapshot, self.space = snapshot, models.space(snapshot, spaces.current(snapshot))
        _, self.weights = spaces.read_models(snapshot, self.space.stored)

    @classmethod
    @contextlib.contextmanager
    def open(cls, folder: str | Path | None, say: Callable[[str], None]) -> Iterator["IndexReader"]:
        with Library(folder, notify=say) as library:
            library.status()  # which brings it to today's format
        database = Database(library.folder, wait=math.inf)
        with contextlib.closing(database), database.snapshot() as snapshot:
            yield cls(snapshot, Models(ModelFolder.default(say)))

    def frames(self, name: str) -> Frames:
        """Those of a video, named by id, by path, or by a unique file name."""
        try:
            entry = assets.require(self._snapshot, name)
        except NotFoundError:
            if len(self._by_name.get(name, ())) != 1:
                raise
            [entry] = self._by_name[name]
        video = embedding_of(self._snapshot, self.space.stored, entry)
        return frames.read(self._snapshot, self.space.stored, video.id, 0, video.frame_count)

    @functools.cached_property
    def _by_name(self) -> dict[str, list[StoredAsset]]:
        found: dict[str, list[StoredAsset]] = {}
        for entry in assets.listing(self._snapshot, Filter()):
            path = Path(entry.asset.path or "")
            for name in {path.name, path.stem}:
                found.setdefault(name, []).append(entry)
        return found
