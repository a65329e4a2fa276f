"""What one build knows of its stores: their listings, and its downloads.

Inside `session()`, questions about objects are answered from listings that were already made, so an
unchanged library costs one request for each thousand objects. A session belongs to its thread: a
server's other requests still ask the store.
"""

import contextlib
import itertools
import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass

from vindex.storage import urls, web
from vindex.storage.downloads import Downloads
from vindex.storage.stores import store_of
from vindex.storage.types import Status


@dataclass(frozen=True, slots=True)
class Entry:
    """An object or a folder in a listing. It answers as `os.DirEntry` does."""

    name: str
    path: str
    status: Status | None

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self.status is None

    def is_file(self) -> bool:
        return self.status is not None

    def is_symlink(self) -> bool:
        return False


class Session:
    """`confine` are the roots that a redirect may not leave. None allows any."""

    def __init__(self, confine: Sequence[str] | None, keep_copies: bool = False) -> None:
        self._confine = confine
        self.downloads = Downloads(keep_copies)
        self._objects: dict[str, Status | OSError | None] = {}
        self._folders: dict[str, list[Entry]] = {}
        self._crowded: set[str] = set()  # folders of more than a page
        self._roots: dict[str, OSError | None] = {}  # listed in depth, or why a listing failed

    def status(self, url: str) -> Status | None:
        if url not in self._objects:
            if self._folders.get(url):
                return None
            if self._is_listed(urls.parent(url)):
                return None
            try:
                store = store_of(url)
                found = web.follow(url, self._may_read) if store is web else store.status(url)
                self._objects[url] = found
            except OSError as error:
                self._objects[url] = error
        if isinstance(known := self._objects[url], OSError):
            raise known.with_traceback(None)
        return known

    def entries(self, folder: str) -> list[Entry]:
        if folder not in self._folders and not self._is_listed(folder):
            try:
                self._folders[folder] = self._noted(store_of(folder).pages(f"{folder}/", False))
            except PermissionError:  # Its files may still be readable.
                raise
            except OSError as error:  # Asking after each of its files would time out for each.
                self._roots[folder] = error
                raise
        return self._folders.get(folder, [])

    def namesakes(self, url: str) -> list[Entry] | None:
        """If an object's folder is too large to list for one object: those that begin as it does.

        Asset managers keep millions of objects in one folder, and add them one at a time.
        """
        folder, store = urls.parent(url), store_of(url)
        if folder not in self._crowded:
            if folder in self._folders or self._is_listed(folder):
                return None
            pages = list(itertools.islice(store.pages(f"{folder}/", False), 2))
            if len(pages) < 2:
                self._folders[folder] = self._noted(pages)
                return None
            self._crowded.add(folder)
        return self._noted(store.pages(posixpath.splitext(url)[0], False))

    def _noted(self, pages: Iterable[dict[str, Status | None]]) -> list[Entry]:
        found = [item for page in pages for item in page.items()]
        for url, status in found:
            if status:
                self._objects.setdefault(url, status)
        return [Entry(url.rpartition("/")[2], url, status) for url, status in found]

    def list_in_depth(self, root: str, check_cancelled: Callable[[], None]) -> None:
        """A listing that fails halfway counts for nothing: all under the root has its error."""
        if root in self._roots or not store_of(root).lists_in_depth:
            return
        found = dict[str, Status | None]()
        try:
            for page in store_of(root).pages(f"{root}/", is_deep=True):
                found |= page
                check_cancelled()
        except OSError as error:
            self._roots[root] = error
            return
        folders: dict[str, list[Entry]] = {root: []}
        for path, status in found.items():
            is_known = False
            while not is_known:  # Enter it in its folder, and each new folder in the one above.
                folder, _, name = path.rpartition("/")
                is_known = folder in folders
                folders.setdefault(folder, []).append(Entry(name, path, status))
                path, status = folder, None
        self._folders |= folders
        self._objects |= found
        self._roots[root] = None

    def has_entries(self, folder: str) -> bool:
        """It asks for one page at most."""
        if folder in self._folders or self._is_listed(folder):
            return bool(self.entries(folder))
        return bool(next(store_of(folder).pages(f"{folder}/", is_deep=False), None))

    def _is_listed(self, folder: str) -> bool:
        while folder and folder not in self._roots:
            folder = folder.rpartition("/")[0]
        if error := self._roots.get(folder):
            raise error.with_traceback(None)
        return bool(folder)

    def _may_read(self, url: str) -> bool:
        return self._confine is None or any(urls.is_under(url, root) for root in self._confine)


_current = ContextVar[Session | None]("vindex.storage.session", default=None)


@contextlib.contextmanager
def session(confine: Sequence[str] | None = (), keep_copies: bool = False) -> Iterator[Session]:
    """This thread's session. If it has none, one is begun with these settings."""
    if running := _current.get():
        yield running
        return
    begun = Session(confine, keep_copies)
    token = _current.set(begun)
    try:
        yield begun
    finally:
        _current.reset(token)
        begun.downloads.close()


def status(url: str) -> Status | None:
    running = _current.get()
    return (running or store_of(url)).status(url)


def entries(folder: str) -> list[Entry]:
    with session() as running:
        return running.entries(folder)


def namesakes(url: str) -> list[Entry] | None:
    with session() as running:
        return running.namesakes(url)


def has_entries(folder: str) -> bool:
    with session() as running:
        return running.has_entries(folder)
