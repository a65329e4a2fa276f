"""Files to features, on this machine. A cluster runs one of these in each of its workers."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import numpy as np

from vindex.backbone import devices
from vindex.backbone.runtime import Backbone, Vectors
from vindex.cores import usable_cores
from vindex.indexer.batching import Batcher
from vindex.media.records import Segment, Survey
from vindex.store import packing
from vindex.store.contents import Piece
from vindex.workers import WorkerPool


class Extractor(Protocol):
    @property
    def capacity(self) -> int:
        """How many tasks should be in flight to keep it busy."""

    def survey(self, path: str) -> "Future[Survey | None]":
        """None for a file that is no video."""

    def features(self, path: str, segment: Segment) -> "Future[Piece]": ...

    def check(self) -> None:
        """Raise if it can no longer work."""

    def close(self) -> None: ...


class LocalExtractor:
    def __init__(self, backbone: Backbone, device: str | None, cores: int | None = None) -> None:
        self._backbone, self._cores = backbone, cores or usable_cores()
        self._devices = devices.resolve(device)
        self._decoders = WorkerPool(self._cores)
        # Twice the decoders: a task waits for its last vectors after its decoder has moved on.
        self.capacity = 2 * self._cores
        self._threads = ThreadPoolExecutor(self.capacity, "vindex-extract")
        self._lock = threading.Lock()
        self._batcher: Batcher | None = None

    def survey(self, path: str) -> "Future[Survey | None]":
        return self._threads.submit(
            lambda: self._decoders.call("vindex.media.survey:survey", path) or None
        )

    def features(self, path: str, segment: Segment) -> "Future[Piece]":
        with self._lock:
            if self._batcher is None:
                self._batcher = Batcher(devices.lanes(self._backbone, self._devices, self._cores))
        return self._threads.submit(self._features, path, segment, self._batcher)

    def check(self) -> None:
        pass

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._decoders.close()
        if self._batcher:
            self._batcher.close()
        self._threads.shutdown()

    def _features(self, path: str, segment: Segment, batcher: Batcher) -> Piece:
        vectors, damaged = list[Future[Vectors]](), None
        for sample in self._decoders.stream(
            "vindex.media.decode:samples", path, segment, self._backbone.size
        ):
            if sample.damaged and damaged is None:
                damaged = segment.first + len(vectors)
            vectors.append(vectors[-1] if sample.views is None else batcher.submit(sample.views))
        parts = [
            packing.pack(np.stack([batcher.result(vector) for vector in vectors[at : at + 256]]))
            for at in range(0, len(vectors), 256)
        ]
        return Piece(segment.first, np.concatenate(parts), damaged)
