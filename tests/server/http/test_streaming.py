import asyncio
import itertools
import queue
import threading
import time

import pytest

import vindex
from vindex.errors import CancelledError
from vindex.server.http.limits import Load
from vindex.server.http.streaming import streamed


async def staying():
    await asyncio.Event().wait()


async def leaving():
    return {"type": "http.disconnect"}


def test_clients_that_left_while_waiting_keep_no_place_in_the_queue():
    load, ended = Load(), queue.SimpleQueue()

    def waiting(unwanted):
        try:
            with load.transcoding(unwanted):
                yield b"part"
        except Exception as error:
            ended.put(error)

    async def ask_and_leave():
        for _ in range(20):
            await streamed(waiting, "video/mp4", leaving)
            assert isinstance(await asyncio.to_thread(ended.get), CancelledError)

    with load.transcoding(), load.transcoding():
        asyncio.run(ask_and_leave())


def test_the_maker_stops_when_its_client_leaves():
    stopped = threading.Event()

    def endless(_):
        try:
            for _ in itertools.count():
                yield b"part"
                time.sleep(0.01)
        finally:
            stopped.set()

    async def leave_early():
        body = (await streamed(endless, "video/mp4", staying)).body_iterator
        assert await anext(body) == b"part"
        await body.aclose()
        assert await asyncio.to_thread(stopped.wait, 30)

    asyncio.run(leave_early())


@pytest.mark.parametrize("parts", [0, 2])
def test_a_failure_never_passes_for_the_end(parts):
    def failing(_):
        yield from [b"part"] * parts
        raise vindex.UnreadableError("the decoder crashed")

    async def read():
        async for _ in (await streamed(failing, "video/mp4", staying)).body_iterator:
            pass

    with pytest.raises(vindex.UnreadableError):
        asyncio.run(read())
