"""Sends a footage file, or the range of it that a player asks for."""

import itertools
import re
from collections.abc import Iterator

from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse

from vindex.errors import NotFoundError
from vindex.storage import stores
from vindex.storage.types import Status
from vindex.system import disk
from vindex.system.disk import File

_RANGE = re.compile(r"bytes=(?:(\d{1,19})-(\d{0,19})|-(\d{1,19}))")
# A player asks for "the rest", and hangs up when it has enough. Stores charge for what they sent.
_FIRST_PART_BYTES, _LARGEST_PART_BYTES = 1 << 20, 16 << 20


def send(file: File, request: Request, media_type: str, etag: str) -> Response:
    if not file.status:
        return FileResponse(file.path, media_type=media_type, headers={"ETag": etag})
    is_current = request.headers.get("If-Range", etag) == etag
    wanted = _wanted(request.headers.get("Range", ""), file.size) if is_current else None
    if wanted is not None and not wanted:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{file.size}"})
    span = wanted or range(file.size)
    headers = {"Accept-Ranges": "bytes", "Content-Length": str(len(span))}
    if wanted:
        headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{file.size}"
    chunks = _chunks(file.path, file.status, span)
    try:
        first = next(chunks, b"")  # now, while a failure can still be told
    except OSError as error:
        raise NotFoundError(f"{file.path} cannot be read: {disk.reason_of(error)}.") from None
    body = itertools.chain([first], chunks)
    return StreamingResponse(body, 206 if wanted else 200, headers, media_type)


def _wanted(header: str, size: int) -> range | None:
    """None for several ranges or a malformed one. HTTP lets a server send the whole file then."""
    if not (match := _RANGE.fullmatch(header)):
        return None
    first, last, suffix = match.groups()
    if suffix:
        return range(max(0, size - int(suffix)), size)
    return range(int(first), min(size, int(last or size) + 1))


def _chunks(url: str, status: Status, span: range) -> Iterator[bytes]:
    start, length = span.start, _FIRST_PART_BYTES if status.has_ranges else len(span)
    while start < span.stop:
        yield from stores.read(url, status, start, min(start + length, span.stop))
        start, length = start + length, min(2 * length, _LARGEST_PART_BYTES)
