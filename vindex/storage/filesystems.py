"""Google Cloud Storage, Azure Blob Storage and SFTP, through fsspec. Each needs its extra.

fsspec is only ever given a path within one store, and never a URL. It would read a URL such as
`gs://in/a::file:///etc/passwd` as a chain of stores, which could lead out of a server's roots.
"""

import errno
import functools
import importlib
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from vindex.storage import types
from vindex.storage.types import OutageError, Status

# fsspec's own deep listing skips the folders that it fails to read, as if they were empty.
lists_in_depth = etag_identifies_bytes = False

# For each scheme, the module and the class of its fsspec file system, which must be asynchronous
# for threads to share it. The scheme is also the name of the extra that installs it.
SCHEMES = {
    "gs": ("gcsfs", "GCSFileSystem"),
    "az": ("adlfs", "AzureBlobFileSystem"),
    "sftp": ("vindex.storage.sftp", "SftpServer"),
}
_READ_BYTES = 4 << 20
_PART_SECONDS = types.ATTEMPTS * types.READ_SECONDS  # The libraries retry by themselves.
_lock = threading.Lock()
Answer = TypeVar("Answer")


def status(url: str) -> Status | None:
    try:
        details = _ask(url, lambda files, path: files.info(path, timeout=types.READ_SECONDS))
    except FileNotFoundError:
        return None
    return _status(details) if details["type"] == "file" else None


def pages(prefix: str, is_deep: bool) -> Iterator[dict[str, Status | None]]:
    """One page, since fsspec gives a folder's listing whole."""
    folder = prefix.rpartition("/")[0]
    # A long listing can have no deadline, and the libraries retry for minutes in an outage. So a
    # request that does have one goes first. Any name will do.
    status(f"{folder}/-")
    try:
        listing = _ask(folder, lambda files, path: files.ls(path, detail=True))
    except FileNotFoundError:
        listing = []
    found = dict[str, Status | None]()
    for details in listing:
        above, _, name = details["name"].rstrip("/").rpartition("/")
        # A bucket may list the folder itself too. Links are left out.
        is_inside = above == _host_and_path(folder)[1].rstrip("/")
        if is_inside and details["type"] in ("file", "directory"):
            found[f"{folder}/{name}"] = _status(details) if details["type"] == "file" else None
    yield {url: listed for url, listed in found.items() if url.startswith(prefix)}


def read(url: str, version: Status, start: int, end: int) -> Iterator[bytes]:
    """fsspec cannot ask for one version, so the version is checked after each part is read."""

    def read_part(files: Any, path: str) -> bytes:
        stop = min(start + _READ_BYTES, end)
        return bytes(files.cat_file(path, start=start, end=stop, timeout=_PART_SECONDS))

    while start < end:
        part = _ask(url, read_part)
        if status(url) != version:
            raise types.changed()
        if not part:
            return
        yield part
        start += len(part)


def _status(details: dict[str, Any]) -> Status:
    modified = details.get("mtime") or details.get("last_modified")  # The second is Azure's.
    etag = (details.get("etag") or "").strip('"')
    return Status(details["size"], etag, int(modified.timestamp()) if modified else 0)


def _host_and_path(url: str) -> tuple[str | None, str]:
    """`sftp://nas/a.mov` is ("nas", "/a.mov"), and `gs://bucket/a.mov` (None, "bucket/a.mov")."""
    scheme, _, rest = url.partition("://")
    host, _, path = rest.partition("/")
    return (host, f"/{path}") if scheme == "sftp" else (None, rest)


def _ask(url: str, request: Callable[[Any, str], Answer], may_retry: bool = True) -> Answer:
    """Turns a library's errors into OSErrors. Their messages are not passed on: some quote keys."""
    host, path = _host_and_path(url)
    with _lock:
        files = _connect(os.getpid(), url.partition(":")[0], host)
    try:
        return request(files, path)
    except types.LinkError:
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(errno.ENOENT, "its store does not have it") from None
    except PermissionError:
        raise PermissionError(errno.EACCES, "its store refused access") from None
    except TimeoutError:
        _connect.cache_clear()
        raise OutageError("its store does not answer") from None
    except Exception as error:
        if getattr(error, "error_code", None) == "BlobArchived":
            raise OSError(errno.EACCES, types.ARCHIVED) from None
        _connect.cache_clear()  # A server closes idle connections, and credentials expire.
        if not may_retry:
            reason = f"its store failed, or refused the credentials ({type(error).__name__})"
            raise OSError(errno.EIO, reason) from None
    return _ask(url, request, may_retry=False)


@functools.cache
def _connect(process: int, scheme: str, host: str | None) -> Any:
    """`process` only keys the cache, since a fork must not share connections."""
    module, name = SCHEMES[scheme]
    try:
        filesystem = getattr(importlib.import_module(module), name)
        if host:
            return filesystem(host, skip_instance_cache=True)
        return filesystem(skip_instance_cache=True, use_listings_cache=False)
    except ImportError:
        reason = f"reading {scheme}:// needs an extra: pip install 'vindex-video[{scheme}]'"
        raise OutageError(reason) from None
    except OutageError:
        raise
    except Exception as error:
        reason = f"its store cannot be reached, or is not set up ({type(error).__name__})"
        raise OutageError(reason) from None
