"""Files on web servers, whose URLs may be signed. Signatures are kept only in memory."""

import contextlib
import errno
import functools
import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING

from vindex.storage import types, urls
from vindex.storage.types import CutShortError, OutageError, Status

if TYPE_CHECKING:
    import httpx

# A server may make its ETags from dates and sizes, so they say nothing of another file.
lists_in_depth = etag_identifies_bytes = False

_MOST_REDIRECTS = 5
_is_sending = ContextVar("vindex.storage.is_sending", default=False)
signed: dict[str, str] = {}  # for a public URL, the latest full URL that a caller gave
targets: dict[str, str] = {}  # for a public URL, where its redirects led when it was indexed


def remember(text: str) -> str:
    """Keeps a URL's secret for as long as this process runs, and returns the URL without it."""
    url = urls.public(text)
    if url != text and urls.is_web(url):
        signed[url] = text
        targets.pop(url, None)
    return url


def address_of(url: str) -> str:
    return targets.get(url) or signed.get(url, url)


class RedirectError(OSError):
    def __init__(self, target: str) -> None:
        super().__init__(
            errno.EACCES, "it redirects elsewhere, which is followed only while it is being added"
        )
        self.target = target


def status(url: str) -> Status:
    """A 404 is an error and no proof of deletion: servers also give it for a bad signature."""
    if "#" in url and address_of(url) == url:
        raise PermissionError(errno.EACCES, "part of its address was not stored, so add it again")
    with _get(address_of(url), 0, 1) as response:  # A signature for GET does not allow HEAD.
        return _status(response)


def follow(url: str, may_read: Callable[[str], bool]) -> Status:
    """As `status`, through redirects. Later reads go straight to where they led."""
    targets.pop(url, None)
    for _ in range(_MOST_REDIRECTS):
        try:
            return status(url)
        except RedirectError as redirect:
            is_web = re.match("https?://[^/]", redirect.target)
            if not (is_web and may_read(urls.public(redirect.target))):
                targets.pop(url, None)
                raise PermissionError(
                    errno.EACCES, "it redirects out of the places that may be read"
                ) from None
            targets[url] = redirect.target
    raise OSError(errno.ELOOP, "it redirects too many times")


def pages(prefix: str, is_deep: bool) -> Iterator[dict[str, Status | None]]:
    return iter(())


def read(url: str, status: Status, start: int, end: int) -> Iterator[bytes]:
    with _get(address_of(url), start, end) as response:
        now = _status(response)
        if (now.size, now.etag, now.modified) != (status.size, status.etag, status.modified):
            raise types.changed()
        sent = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
        position = int(sent[1]) if sent else 0
        if position > start:
            raise OSError(errno.EIO, "its server sent another range than was asked for")
        for chunk in response.iter_raw():
            yield chunk[max(0, start - position) : end - position]
            position += len(chunk)
            if position >= end and not sent:
                return


def _status(response: "httpx.Response") -> Status:
    from email.utils import mktime_tz, parsedate_tz

    headers, has_ranges = response.headers, response.status_code != 200
    size = headers.get("Content-Range" if has_ranges else "Content-Length", "").rpartition("/")[2]
    if not size.isdecimal() or headers.get("Content-Encoding", "identity") != "identity":
        raise OSError(errno.EIO, "its server does not say how large it is, as for a live stream")
    date = parsedate_tz(headers.get("Last-Modified"))
    modified = mktime_tz(date) if date else 0
    return Status(int(size), headers.get("ETag", ""), modified, has_ranges=has_ranges)


@contextlib.contextmanager
def _get(address: str, start: int, end: int) -> Iterator["httpx.Response"]:
    """Turns httpx's errors into OSErrors. Their messages are not passed on: they quote the URL."""
    import httpx

    headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
    has_begun = False
    try:
        for attempt in range(1, types.ATTEMPTS + 1):
            with contextlib.closing(_send(address, headers)) as response:
                if not _is_busy(response.status_code) or attempt == types.ATTEMPTS:
                    _check(response)
                    has_begun = True
                    yield response
                    return
            time.sleep(attempt / 2)
    except (httpx.HTTPError, httpx.InvalidURL):
        raise (
            CutShortError() if has_begun else OutageError("its server cannot be reached")
        ) from None


def _send(address: str, headers: dict[str, str]) -> "httpx.Response":
    client, token = _client(os.getpid()), _is_sending.set(True)
    try:
        return client.send(client.build_request("GET", address, headers=headers), stream=True)
    finally:
        _is_sending.reset(token)


def _is_busy(code: int) -> bool:
    return code == 429 or code >= 500


def _check(response: "httpx.Response") -> None:
    code = response.status_code
    if code in (200, 206, 416):  # 416 is the answer for an empty file.
        return
    if response.next_request:
        raise RedirectError(str(response.next_request.url))
    if code in (404, 410):
        raise FileNotFoundError(errno.ENOENT, f"its server does not have it, or hides it ({code})")
    if _is_busy(code):
        raise OutageError(f"its server is overloaded or failing ({code})")
    if b"InvalidObjectState" in next(response.iter_bytes(1024), b""):
        raise OSError(errno.EACCES, types.ARCHIVED)
    reason = f"its server refused access ({code}); if its address is signed, add it again"
    raise PermissionError(errno.EACCES, f"{reason} with a fresh signature")


@functools.lru_cache(maxsize=1)
def _client(process: int) -> "httpx.Client":
    """The argument only keys the cache, since a fork must not share connections."""
    import httpx

    # httpx logs each request's full URL, and the host program may keep that log.
    logging.getLogger("httpx").addFilter(lambda _: not _is_sending.get())
    return httpx.Client(timeout=httpx.Timeout(types.READ_SECONDS, connect=types.CONNECT_SECONDS))
