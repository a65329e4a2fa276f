"""What every part of `Library` shares: the index, the models and the workers."""

import contextlib
import copy
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self, Unpack

from vindex.errors import VindexError
from vindex.indexer.spaces import opening
from vindex.models.compiled import ModelFolder
from vindex.models.space import Models, Space
from vindex.query.filters import filter_of
from vindex.records import Filters, PathLike
from vindex.store import Snapshot
from vindex.store.assets import assets
from vindex.store.assets.assets import StoredAsset
from vindex.store.db.database import Database, View
from vindex.store.vectors import spaces
from vindex.store.vectors.nearest import Nearest
from vindex.system import arguments, folders
from vindex.system.cores import usable_cores
from vindex.system.workers import WorkerPool


class LibraryBase:
    def __init__(
        self,
        index: PathLike | None = None,
        *,
        models: PathLike | None = None,
        wait: float = math.inf,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        self.folder = Path(arguments.path(folders.default_index() if index is None else index))
        self._database = View(Database(self.folder, arguments.number("wait", wait, 0), notify))
        self._models = Models(
            ModelFolder(Path(arguments.path(models or folders.default_models())), notify)
        )
        self._workers = WorkerPool(usable_cores())
        self._encoders = WorkerPool(usable_cores())  # separate, so no thumbnail waits for a clip
        self._nearest = Nearest(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._database.allowed is not None:
            return  # A restricted library shares everything with the one that it was made from.
        self._nearest.close()
        self._workers.close()
        self._encoders.close()
        self._database.whole.close()

    def restricted(self, **filters: Unpack[Filters]) -> Self:
        """This library as one user may see it: read-only, and with only the assets allowed.

        It costs nothing to make, sees changes of metadata at once, and closes with this library.
        A filter that is None or {} is refused, so that a failed look-up cannot allow everything.
        """
        for name, value in filters.items():
            if value is None or value == {}:
                raise VindexError(f"{name} has no value. To allow every asset, leave it out.")
        view = copy.copy(self)
        view._database = self._database.narrowed(filter_of(filters))
        return view

    @contextlib.contextmanager
    def _reading(self) -> Iterator[tuple[Snapshot, Space]]:
        """A snapshot, and the models that read its vectors."""
        while True:
            with self._database.snapshot() as snapshot:
                if (current := spaces.current(snapshot)).definition.is_searchable:
                    yield snapshot, self._models.space(snapshot, current)
                    return
            # This writes even for a restricted user, who could not search otherwise.
            opening.bring_up_to_date(self._database.database, self._models)

    @contextlib.contextmanager
    def _entry(self, asset: PathLike) -> Iterator[tuple[Snapshot, StoredAsset]]:
        with self._database.snapshot() as snapshot:
            yield snapshot, entry_of(snapshot, asset)


def entry_of(snapshot: Snapshot, asset: PathLike) -> StoredAsset:
    return assets.require(snapshot, arguments.name(asset))
