"""Streams bytes that a thread produces slowly, such as a video that is being converted.

The parts are queued, so a slow client never holds up the producer. A client that leaves stops it.
"""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Generator

from starlette.responses import StreamingResponse
from starlette.types import Receive

Producer = Callable[[threading.Event], Generator[bytes, None, None]]


async def streamed(producer: Producer, media_type: str, receive: Receive) -> StreamingResponse:
    """An error before the first part is raised here, where it can still become a status.

    `producer` is given an event that is set when the client leaves, even before the first part.
    """
    loop, unwanted = asyncio.get_running_loop(), threading.Event()
    queued: asyncio.Queue[bytes | Exception | None] = asyncio.Queue()

    def produce() -> None:
        ending = None
        try:
            with contextlib.closing(producer(unwanted)) as parts:
                for part in parts:
                    if unwanted.is_set():
                        return
                    loop.call_soon_threadsafe(queued.put_nowait, part)
        except Exception as error:
            ending = error
        with contextlib.suppress(RuntimeError):  # The server has stopped.
            loop.call_soon_threadsafe(queued.put_nowait, ending)

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        unwanted.set()
        queued.put_nowait(None)

    async def send(part: object) -> AsyncIterator[bytes]:
        try:
            while isinstance(part, bytes):
                yield part
                part = await queued.get()
            if isinstance(part, Exception):
                raise part  # This breaks the connection, so the client knows the body is cut short.
        finally:
            unwanted.set()

    threading.Thread(target=produce, name="vindex-stream", daemon=True).start()
    watching = asyncio.create_task(watch())
    try:
        first = await queued.get()
    finally:
        watching.cancel()
    if isinstance(first, Exception):
        raise first
    return StreamingResponse(send(first), media_type=media_type)
