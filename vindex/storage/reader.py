"""Opens an object as a file, which reads only the ranges that are asked of it."""

import contextlib
import errno
import io
import threading
from collections import OrderedDict
from typing import Any, BinaryIO, cast

from vindex.storage import downloads, stores
from vindex.storage.types import Status

_BLOCK_BYTES = 64 << 10
_MOST_BLOCKS_AHEAD = 64
_CACHED_BLOCKS = 512

# The blocks that this process read last. With them, hashing and demuxing a file side by side
# fetch it once, and a second thumbnail does not fetch the header again.
_blocks = OrderedDict[tuple[str, Status, int], bytes]()
_lock = threading.Lock()


def open_object(url: str) -> BinaryIO:
    """Reads the version that a build has pinned, from its local copy if there is one."""
    pin = downloads.pins.get(url)
    if pin and pin.copy:
        with contextlib.suppress(FileNotFoundError):  # It was deleted to make room.
            copy = io.FileIO(pin.copy)
            copy.name = url
            return io.BufferedReader(copy)
    if status := pin.status if pin else stores.store_of(url).status(url):
        return cast(BinaryIO, _Ranges(url, status))
    raise FileNotFoundError(errno.ENOENT, "it is no longer in its store")


class _Ranges(io.BufferedIOBase):
    """After a failed read, leaving its `with` block raises that error again.

    FFmpeg may take a failed read for the end of the file or for damage. Without this, half of a
    video could pass for all of it.
    """

    def __init__(self, url: str, status: Status) -> None:
        self.name, self._status = url, status
        self._position = 0
        self._run = range(0)  # the blocks that were last fetched one after another
        self._failure: OSError | None = None

    def __exit__(self, *_: Any) -> None:
        self.close()
        if self._failure:
            raise self._failure

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._status.size)[whence] + offset)
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        whole = self._status.size
        end = whole if size is None or size < 0 else min(whole, self._position + size)
        parts = []
        while self._position < end:
            number, offset = divmod(self._position, _BLOCK_BYTES)
            block = self._block(number, (end - 1) // _BLOCK_BYTES)
            parts.append(block[offset : offset + end - self._position])
            self._position += len(parts[-1])
        return b"".join(parts)

    def _block(self, number: int, last_needed: int) -> bytes:
        with _lock:
            if block := _blocks.get(self._key(number)):
                _blocks.move_to_end(self._key(number))
                return block
        # Read ahead by half of the run so far: few requests for a long read, little waste after
        # a short one.
        first = self._run.start if number in self._run or number == self._run.stop else number
        count = min(max(last_needed + 1 - number, (number - first) // 2), _MOST_BLOCKS_AHEAD)
        ahead = range(number + 1, number + count)
        stop = next((later for later in ahead if self._key(later) in _blocks), number + count)
        self._run = range(first, stop)
        data = self._fetch(number * _BLOCK_BYTES, min(stop * _BLOCK_BYTES, self._status.size))
        with _lock:
            for later, start in enumerate(range(0, len(data), _BLOCK_BYTES), number):
                _blocks[self._key(later)] = data[start : start + _BLOCK_BYTES]
            while len(_blocks) > _CACHED_BLOCKS:
                _blocks.popitem(last=False)
        return data[:_BLOCK_BYTES]

    def _key(self, number: int) -> tuple[str, Status, int]:
        return self.name, self._status, number

    def _fetch(self, start: int, end: int) -> bytes:
        if not self._failure:
            try:
                return b"".join(stores.read(self.name, self._status, start, end))
            except OSError as error:
                self._failure = error
        raise self._failure
