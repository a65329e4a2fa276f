"""The files that wait to be embedded. Objects among them are downloaded ahead of their turn."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future

from vindex.storage.downloads import Downloads, finished
from vindex.system.disk import File

_FILES_AHEAD = 4


class FileQueue:
    """Unless `is_local`, other machines decode the files, so a copy here would be of no use."""

    def __init__(self, downloads: Downloads, is_local: bool) -> None:
        self._downloads, self._is_local = downloads, is_local
        self._waiting = deque[File]()
        self._started = deque[tuple[File, Future[None]]]()

    def __bool__(self) -> bool:
        return bool(self._waiting or self._started)

    def extend(self, files: Iterable[File]) -> None:
        self._waiting.extend(files)

    def take(self) -> "tuple[File, Future[None]] | None":
        """The next file and its download. None if there is none, or no room for it yet."""
        while self._waiting and len(self._started) <= _FILES_AHEAD:
            if not (download := self._start(self._waiting[0])):
                break
            self._started.append((self._waiting.popleft(), download))
        return self._started.popleft() if self._started else None

    def release(self, file: File) -> None:
        self._downloads.release(file.path)

    def _start(self, file: File) -> "Future[None] | None":
        if file.status and self._is_local:
            return self._downloads.start(file.path, file.status)
        if file.status:
            self._downloads.pin(file.path, file.status)
        return finished()
