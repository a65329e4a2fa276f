"""Sends what a slow maker yields, without letting a slow or vanished client hold the maker up."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Generator

from starlette.responses import StreamingResponse


async def streamed(parts: Generator[bytes, None, None], media_type: str) -> StreamingResponse:
    """An error before the first part is raised here, where it can still become a status."""
    loop, unwanted = asyncio.get_running_loop(), threading.Event()
    made: asyncio.Queue[bytes | Exception | None] = asyncio.Queue()

    def make() -> None:
        ending = None
        try:
            with contextlib.closing(parts):
                for part in parts:
                    if unwanted.is_set():
                        return
                    loop.call_soon_threadsafe(made.put_nowait, part)
        except Exception as error:
            ending = error
        with contextlib.suppress(RuntimeError):  # The server has stopped.
            loop.call_soon_threadsafe(made.put_nowait, ending)

    async def send(part: object) -> AsyncIterator[bytes]:
        try:
            while isinstance(part, bytes):
                yield part
                part = await made.get()
            if isinstance(part, Exception):
                raise part  # which breaks the connection, so that the body is not taken for whole
        finally:
            unwanted.set()

    threading.Thread(target=make, name="vindex-stream", daemon=True).start()
    if isinstance(first := await made.get(), Exception):
        raise first
    return StreamingResponse(send(first), media_type=media_type)
