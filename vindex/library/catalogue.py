"""Listing, describing and removing assets."""

import contextlib
from collections.abc import Mapping
from typing import Any, Unpack

from vindex.errors import BusyError
from vindex.indexer import editing
from vindex.library.base import LibraryBase
from vindex.query.filters import asset_query, filter_of, folders, selection, with_file_names
from vindex.records import SORT_ORDERS, Asset, Facets, Filters, Names, PathLike, SortOrder, State
from vindex.store.assets import assets, browsing, facets
from vindex.store.vectors import compaction, spaces
from vindex.system import arguments


class Catalogue(LibraryBase):
    def assets(
        self,
        state: State | None = None,
        offset: int = 0,
        limit: int | None = None,
        *,
        name: str | None = None,
        order: SortOrder = "path",
        **filters: Unpack[Filters],
    ) -> list[Asset]:
        """`name` is part of a path or an id, in any case. By date, undated assets come last."""
        arguments.known([str(order)], SORT_ORDERS, "order")
        offset = arguments.whole("offset", offset, 0, 2**62)
        limit = None if limit is None else arguments.whole("limit", limit, 0, 2**62)
        with self._database.snapshot() as snapshot:
            query = asset_query(snapshot, state, name, filters)
            return [entry.asset for entry in browsing.page(snapshot, query, order, offset, limit)]

    def facets(
        self, state: State | None = None, *, name: str | None = None, **filters: Unpack[Filters]
    ) -> Facets:
        """Counts what `assets` would list: in all, by month, by metadata and by folder.

        The folders are those just under `folder` or, without it, the library's top ones.
        """
        above = None
        if (folder := filters.get("folder")) is not None:
            above = filters["folder"] = folders(folder)
        with self._database.snapshot() as snapshot:
            return facets.of(snapshot, asset_query(snapshot, state, name, filters), above)

    def added_since(self, when: float, **filters: Unpack[Filters]) -> list[str]:
        """The ids of the assets that builds have made of new files since this `time.time()`."""
        since = arguments.number("when", when, 0)
        with self._database.snapshot() as snapshot:
            allowed = with_file_names(snapshot, filter_of(filters))
            return assets.added_since(snapshot, since, allowed)

    def asset(self, asset: PathLike) -> Asset:
        """By id or by path, as wherever a method takes an asset."""
        with self._entry(asset) as (_, entry):
            return entry.asset

    def update(
        self,
        asset: PathLike,
        *,
        metadata: Mapping[str, Any] | None = None,
        merge: Mapping[str, Any] | None = None,
        path: PathLike | None = None,
        master: PathLike | None = None,
        timecode: str | None = None,
    ) -> Asset:
        """Replace what is given, without indexing again. An empty master or timecode clears it.

        `merge` changes only some keys of the metadata, at any depth, and None deletes one.
        """
        details = editing.details_of(metadata, master, timecode, merge, path)
        with self._database.editor() as access, access.transaction() as transaction:
            entry = assets.require(transaction, arguments.name(asset))
            editing.update(transaction, entry, details)
            return assets.require(transaction, entry.asset.asset_id).asset

    def remove(self, names: Names) -> int:
        """Forget assets, by id, file or folder, and say how many. No footage is touched."""
        given = [
            (arguments.name(name), selection("names", name))
            for name in arguments.several("names", names)
        ]
        with self._database.editor() as access:
            removed = editing.remove(access, given)
        # If a build is under way, it frees the space.
        with contextlib.suppress(BusyError), self._database.writer(wait=0) as access:
            editing.reclaim(access)
            with access.snapshot() as snapshot:
                current = spaces.current(snapshot)
            compaction.compact_if_due(access, self.folder, current, check_cancelled=lambda: None)
        return removed
