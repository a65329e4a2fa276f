"""Where Whisper and OCR run on a machine with GPUs. The runtimes' answers are simulated."""

import contextlib

import pytest

from vindex.errors import UnreadableError, VindexError
from vindex.indexer.text import ocr
from vindex.indexer.text.recogniser import Stretch
from vindex.indexer.text.workers import Workers
from vindex.models.backbone import devices

pytestmark = pytest.mark.quick
CORES = 12


class Reader(ocr.TextReader):
    """Its result is the GPU that it was given."""

    def __init__(self, gpus, fails_on=()):
        self._gpus, self._fails_on = gpus, fails_on

    def count_gpus(self, child):
        return self._gpus

    def recognise(self, child, gpu, stretch):
        if gpu in self._fails_on:
            raise UnreadableError("out of memory")
        return gpu


@pytest.fixture(autouse=True)
def two_cards(monkeypatch):
    monkeypatch.setattr(devices, "card_count", lambda: 2)
    monkeypatch.setattr(ocr, "usable_cores", lambda: CORES)


def run(reader, device):
    """The GPU that was used, the number of workers afterwards, and the warnings."""
    warnings = []
    with contextlib.closing(Workers(reader, device, warnings)) as workers:
        *_, gpu = (workers.start(Stretch("a.mp4", None, 0, 1, True)).result() for _ in range(2))
        return gpu, (workers.capacity + 1) // 2, [warning.reason for warning in warnings]


def test_workers_use_the_gpus_that_their_runtime_has_and_that_were_asked_for():
    assert run(Reader(2), None)[1:] == (8, [])
    assert run(Reader(2), "cuda:1") == (1, 4, [])
    assert run(Reader(2), "cpu") == (None, CORES, [])
    with pytest.raises(VindexError, match="no device called 'gpu'"):
        run(Reader(2), "gpu")


@pytest.mark.parametrize(
    ("reader", "reason"), [(Reader(0), "finds no device"), (Reader(1, [0]), "out of memory")]
)
def test_on_the_cpu_every_core_is_used_and_the_user_is_told_once(reader, reason):
    gpu, size, [warning] = run(reader, None)
    assert (gpu, size) == (None, CORES)
    assert reason in warning


def test_a_file_that_fails_on_the_cpu_too_is_not_blamed_on_the_gpu():
    warnings = []
    with contextlib.closing(Workers(Reader(1, [0, None]), None, warnings)) as workers:
        assert workers.start(Stretch("a.mp4", None, 0, 1, True)).exception()
        assert (workers.capacity, warnings) == (7, [])
