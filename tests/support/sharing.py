"""Lets libraries share what is slow to start: loaded models, their answers, and decoding processes.

A test opens a library for a second or two, and most of that would go on starting them. They are
the real ones. A test that runs vindex in another process shares nothing.
"""

import contextlib
import functools
import hashlib
import os
from unittest import mock

from vindex.indexer.embed import extraction
from vindex.indexer.reconcile import observe
from vindex.indexer.text import subtitle_files
from vindex.library import base
from vindex.models import space
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL
from vindex.models.backbone.runtime import Backbone
from vindex.system.workers import WorkerPool

_MOST_SPARE_WORKERS = 4
_DIFFERS_IN_EVERY_TEST = ("PYTEST_CURRENT_TEST", "VINDEX_INDEX")


@contextlib.contextmanager
def between_libraries():
    with contextlib.ExitStack() as patches:
        patches.enter_context(mock.patch.object(space, "Backbone", _backbone))
        for module in (base, extraction, observe, subtitle_files):
            patches.enter_context(mock.patch.object(module, "WorkerPool", _SharingPool))
        yield


def _backbone(name, models):
    """The files of any other model may change during a test."""
    return (_shared_backbone if name in (CLIP_MODEL, DEFAULT_MODEL) else Backbone)(name, models)


@functools.lru_cache(8)
def _shared_backbone(name, models):
    """Most tests index the same few photographs, so each picture is embedded only once."""
    backbone, known = Backbone(name, models), {}
    embed = backbone.embed_views

    def embed_once(views):
        if (key := hashlib.sha256(views.tobytes()).digest()) not in known:
            known[key] = embed(views)
        return known[key].copy()

    backbone.embed_views = embed_once
    return backbone


class _SharingPool(WorkerPool):
    """When it closes, it leaves its idle workers to the next pool."""

    spare = []  # noqa: RUF012

    def _take(self):
        with self._lock, contextlib.suppress(IndexError):
            while not self._idle and not self._closed.is_set():
                if (worker := self.spare.pop()).surroundings == _surroundings():
                    self._idle.append(worker)
                else:
                    worker.stop()
        worker = super()._take()
        vars(worker).setdefault("surroundings", _surroundings())
        return worker

    def close(self):
        with self._lock:
            while self._idle and len(self.spare) < _MOST_SPARE_WORKERS:
                self.spare.append(self._idle.pop())
        super().close()


def _surroundings():
    """What a new process would inherit."""
    return os.getcwd(), os.environ | dict.fromkeys(_DIFFERS_IN_EVERY_TEST)
