"""Chooses the store for a URL, and reads exact ranges from it."""

import contextlib
from collections.abc import Iterator

from vindex.storage import filesystems, s3, types, urls, web
from vindex.storage.types import CutShortError, Status, Store


def store_of(url: str) -> Store:
    if urls.is_web(url):
        return web
    return s3 if url.startswith("s3:") else filesystems


def read(url: str, status: Status, start: int, end: int) -> Iterator[bytes]:
    """Every byte from `start` up to `end`, or an OSError. A broken transfer is resumed."""
    for _ in range(types.ATTEMPTS):
        with contextlib.suppress(CutShortError):
            for chunk in store_of(url).read(url, status, start, end) if start < end else ():
                start += len(chunk)
                yield chunk
        if start == end:
            return
    raise CutShortError
