import threading

import anyio
import pytest

from vindex import VindexError
from vindex.server.http import limits

pytestmark = pytest.mark.quick


def test_a_crowd_of_searches_is_embedded_in_batches_and_a_bad_text_costs_no_other(monkeypatch):
    monkeypatch.setattr(limits, "usable_cores", lambda: 1)
    load, release, batches, answered = limits.Load(), threading.Event(), [], []

    def embed_ahead(texts):
        batches.append(texts)
        raise VindexError("One of these is too long.")

    async def crowd():
        async with anyio.create_task_group() as group:
            group.start_soon(load.search, release.wait)
            for text in "abcdefghijklmnop":
                group.start_soon(
                    load.text_search, lambda t=text: answered.append(t), text, embed_ahead
                )
            await anyio.wait_all_tasks_blocked()
            release.set()

    anyio.run(crowd)
    assert ["".join(batch) for batch in batches] == ["ponmlk", "jihgfe"]
    assert "".join(answered) == "abcdefghijklmnop"
