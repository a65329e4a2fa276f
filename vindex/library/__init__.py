"""`Library`: the one public entry. It checks arguments and hands the work to the layers below."""

from vindex.library.catalogue import Catalogue
from vindex.library.collections import Collections, SelectChecker
from vindex.library.exporting import Exporter
from vindex.library.indexing import Indexer
from vindex.library.searching import Searcher
from vindex.library.sheets import Sheets
from vindex.library.upkeep import Upkeep


class Library(Indexer, Searcher, Exporter, SelectChecker, Catalogue, Sheets, Upkeep):
    """An index of videos, in one folder. Any number of threads and processes may search it.

    `index` defaults to VINDEX_INDEX, else a per-user folder. `models` is where models are kept:
    VINDEX_MODELS, else a per-user cache. A write waits up to `wait` seconds for another writer and
    then raises `BusyError`. `notify` hears of slow one-off steps, such as a download.
    """

    @property
    def collections(self) -> Collections:
        """Named lists of selects. A restricted library has none: it raises `ForbiddenError`."""
        return Collections(self._database.whole)
