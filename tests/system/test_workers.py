import contextlib
import os
import pickle

import pytest

from vindex.errors import UnreadableError
from vindex.system import workers


class Unloadable:
    def __init__(self, function, argument):
        self.call = function, (argument,)

    def __reduce__(self):
        return self.call


def unloadable_reply(function, argument):
    yield Unloadable(function, argument)


def process_id():
    yield os.getpid()


@pytest.mark.parametrize("call", [(pickle.loads, b"garbage"), (pickle.loads, b""), (int, "x")])
def test_a_reply_that_cannot_be_unpickled_fails_its_task_alone(monkeypatch, call):
    monkeypatch.setattr(workers, "_EXIT_SECONDS", 0.01)
    with contextlib.closing(workers.WorkerPool(1)) as pool:
        first = pool.call(process_id)
        with pytest.raises(UnreadableError, match="reply could not be read"):
            pool.call(unloadable_reply, *call)
        assert pool.call(process_id) != first
