"""Reads features and models out of an index, to train on."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vindex.errors import NotFoundError
from vindex.models.compiled import ModelFolder
from vindex.models.grounder.reference import Reference
from vindex.models.loaded import Models
from vindex.models.vectors import Vectors, unit
from vindex.query.engine import content_of
from vindex.store import Snapshot, assets, contents, packing, settings
from vindex.store.assets import Entry
from vindex.store.database import Database
from vindex.store.filters import Filter
from vindex.system import arguments, folders


class IndexReader:
    def __init__(self, snapshot: Snapshot, models: Models) -> None:
        self._snapshot, self._settings = snapshot, settings.read(snapshot)
        self.backbone = models.backbone(self._settings.model)
        self.reference = Reference.from_bytes(settings.read_blob(snapshot, "reference"))
        self.weights = settings.read_blob(snapshot, "grounder")

    @classmethod
    @contextlib.contextmanager
    def open(cls, folder: str | None, say: Callable[[str], None]) -> Iterator["IndexReader"]:
        database = Database(Path(arguments.path(folder or folders.default_index())), wait=math.inf)
        with contextlib.closing(database), database.snapshot() as snapshot:
            yield cls(snapshot, Models(ModelFolder.default(say)))

    def frames(self, name: str) -> tuple[Vectors, NDArray[np.float64]]:
        """The features and edges of a video, named by id, by path, or by a unique file name."""
        try:
            entry = assets.require(self._snapshot, name)
        except NotFoundError:
            if len(self._by_name.get(name, ())) != 1:
                raise
            [entry] = self._by_name[name]
        features, edges = contents.read_frames(
            self._snapshot, content_of(entry), self._settings.dimension
        )
        return unit(packing.unpack(features)), edges

    @functools.cached_property
    def _by_name(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in assets.listing(self._snapshot, Filter()):
            path = Path(entry.asset.path or "")
            for name in {path.name, path.stem}:
                found.setdefault(name, []).append(entry)
        return found
