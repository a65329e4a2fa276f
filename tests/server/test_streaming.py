import asyncio
import itertools
import threading
import time

import pytest

import vindex
from vindex.server.streaming import streamed


def test_the_maker_stops_when_its_client_leaves():
    stopped = threading.Event()

    def endless():
        try:
            for _ in itertools.count():
                yield b"part"
                time.sleep(0.01)
        finally:
            stopped.set()

    async def leave_early():
        body = (await streamed(endless(), "video/mp4")).body_iterator
        assert await anext(body) == b"part"
        await body.aclose()
        assert await asyncio.to_thread(stopped.wait, 30)

    asyncio.run(leave_early())


@pytest.mark.parametrize("parts", [0, 2])
def test_a_failure_never_passes_for_the_end(parts):
    def failing():
        yield from [b"part"] * parts
        raise vindex.UnreadableError("the decoder crashed")

    async def read():
        async for _ in (await streamed(failing(), "video/mp4")).body_iterator:
            pass

    with pytest.raises(vindex.UnreadableError):
        asyncio.run(read())
