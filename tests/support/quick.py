"""For tests that build hundreds of times, and care only which file is which."""

import contextlib
import itertools
import tempfile
from unittest import mock

from tests.support.programs import ffmpeg
from vindex.indexer import build
from vindex.models.backbone import CLIP_MODEL


class Clips:
    """Any number of tiny videos, each with bytes of its own. All of a length have one size."""

    def __init__(self, folder):
        self._count = itertools.count()
        self._films = [
            ffmpeg(f"-f lavfi -i color=red:s=32x32:r=5:d={seconds}", folder / f"{seconds}.mp4")
            for seconds in (0.4, 0.8)
        ]

    def new(self, longer=False):
        return self._films[longer].read_bytes() + b"\0\0\0\x10free%08d" % next(self._count)


def with_small_model(library):
    """Makes its index, which is empty, with a model that costs a fifth of the default one."""
    with tempfile.TemporaryDirectory() as nothing:
        library.build(nothing, model=CLIP_MODEL)
    return library


@contextlib.contextmanager
def one_extractor():
    """Every build uses the first one's decoders and model, instead of starting its own."""
    make, closers = build.extractor_for, []

    def shared(*arguments):
        if not closers:
            shared.extractor = make(*arguments)
            closers.append(shared.extractor.close)
            shared.extractor.close = lambda: None
        return shared.extractor

    with mock.patch.object(build, "extractor_for", shared):
        yield
    for close in closers:
        close()
