"""Sends what a slow maker yields, without letting a slow or vanished client hold the maker up."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Generator

from starlette.responses import StreamingResponse
from starlette.types import Receive

Maker = Callable[[threading.Event], Generator[bytes, None, None]]


async def streamed(maker: Maker, media_type: str, receive: Receive) -> StreamingResponse:
    """An error before the first part is raised here, where it can still become a status.

    `maker` is given an event that is set when the client leaves, even before the first part.
    """
    loop, unwanted = asyncio.get_running_loop(), threading.Event()
    made: asyncio.Queue[bytes | Exception | None] = asyncio.Queue()

    def make() -> None:
        ending = None
        try:
            with contextlib.closing(maker(unwanted)) as parts:
                for part in parts:
                    if unwanted.is_set():
                        return
                    loop.call_soon_threadsafe(made.put_nowait, part)
        except Exception as error:
            ending = error
        with contextlib.suppress(RuntimeError):  # The server has stopped.
            loop.call_soon_threadsafe(made.put_nowait, ending)

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        unwanted.set()
        made.put_nowait(None)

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
    watching = asyncio.create_task(watch())
    try:
        first = await made.get()
    finally:
        watching.cancel()
    if isinstance(first, Exception):
        raise first
    return StreamingResponse(send(first), media_type=media_type)
