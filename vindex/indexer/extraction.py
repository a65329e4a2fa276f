"""Files to features, on this machine. A cluster runs one of these in each of its workers."""

import contextlib
import queue
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import numpy as np

from vindex.backbone import devices
from vindex.backbone.runtime import Backbone, Vectors
from vindex.cores import usable_cores
from vindex.errors import UnreadableError
from vindex.indexer.batching import Batcher
from vindex.media.records import Segment, Survey
from vindex.records import Problem
from vindex.store import packing
from vindex.store.contents import Piece
from vindex.workers import WorkerPool

_NVDEC_SESSIONS = 2  # for each GPU; they work beside the CPU's decoders, not in place of them


class Extractor(Protocol):
    warnings: list[Problem]

    @property
    def capacity(self) -> int:
        """How many tasks should be in flight to keep it busy."""

    def survey(self, path: str) -> "Future[Survey | None]":
        """None for a file that is no video."""

    def features(self, path: str, segment: Segment) -> "Future[Piece]": ...

    def check(self) -> None:
        """Called often. Raises if it can no longer work."""

    def close(self) -> None: ...


class LocalExtractor:
    def __init__(self, backbone: Backbone, device: str | None, cores: int | None = None) -> None:
        self._backbone, self._cores = backbone, cores or usable_cores()
        self._devices = devices.resolve(device)
        gpus = [
            int(name.removeprefix("cuda:")) for name in self._devices if name.startswith("cuda:")
        ]
        self._decoders = WorkerPool(self._cores)
        self._nvdec = {gpu: WorkerPool(_NVDEC_SESSIONS) for gpu in gpus}
        self._idle_gpus: queue.SimpleQueue[int] = queue.SimpleQueue()
        for gpu in gpus * _NVDEC_SESSIONS:
            self._idle_gpus.put(gpu)
        # Twice the decoders: a task waits for its last vectors after its decoder has moved on.
        self.capacity = 2 * self._cores + len(gpus) * _NVDEC_SESSIONS
        self.warnings: list[Problem] = []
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
        for pool in (self._decoders, *self._nvdec.values()):
            pool.close()
        if self._batcher:
            self._batcher.close()
        self._threads.shutdown()

    def _features(self, path: str, segment: Segment, batcher: Batcher) -> Piece:
        try:
            gpu = self._idle_gpus.get_nowait()
        except queue.Empty:
            return self._decode_and_embed(path, segment, batcher, None)
        with contextlib.suppress(UnreadableError):
            piece = self._decode_and_embed(path, segment, batcher, gpu)
            if piece.damaged_frame is None:
                self._idle_gpus.put(gpu)
                return piece
        # Only the CPU's verdict on a file counts. If it finds no fault, this session is retired.
        is_to_blame = False
        try:
            piece = self._decode_and_embed(path, segment, batcher, None)
            is_to_blame = piece.damaged_frame is None
        finally:
            if is_to_blame:
                self.warnings[:] = self.warnings or [
                    Problem(path, "NVDEC failed, so the CPU decoded in its place")
                ]
            else:
                self._idle_gpus.put(gpu)
        return piece

    def _decode_and_embed(
        self, path: str, segment: Segment, batcher: Batcher, gpu: int | None
    ) -> Piece:
        vectors, damaged = list[Future[Vectors]](), None
        pool = self._decoders if gpu is None else self._nvdec[gpu]
        for sample in pool.stream(
            "vindex.media.decode:samples", path, segment, self._backbone.size, gpu
        ):
            if sample.damaged and damaged is None:
                damaged = segment.first + len(vectors)
            vectors.append(vectors[-1] if sample.views is None else batcher.submit(sample.views))
        parts = [
            packing.pack(np.stack([batcher.result(vector) for vector in vectors[at : at + 256]]))
            for at in range(0, len(vectors), 256)
        ]
        return Piece(segment.first, np.concatenate(parts), damaged)
