"""Decodes and embeds files on this machine. In a cluster, each worker has its own extractor."""

import contextlib
import queue
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Protocol

import numpy as np

from vindex.errors import UnreadableError
from vindex.indexer.embed.batching import Batcher
from vindex.media import tasks
from vindex.media.types import Segment, Survey
from vindex.models.backbone import devices
from vindex.models.backbone.runtime import Backbone
from vindex.records import Detail, Problem
from vindex.store.content.checkpoints import Checkpoint
from vindex.system.cores import usable_cores
from vindex.system.workers import WorkerPool
from vindex.vectors import packing
from vindex.vectors.floats import Vectors
from vindex.vectors.frames import Frames

_CPU_BACKLOG, _GPU_BACKLOG = 8, 64  # frames for each core that may wait for the image tower
_MOST_THREADS = 4096  # They start only as tasks need them, and `capacity` bounds those.


class Extractor(Protocol):
    warnings: list[Problem]
    is_local: bool  # It decodes on this machine.

    @property
    def capacity(self) -> int:
        """How many tasks should be in flight to keep it busy."""

    def survey(self, path: str) -> "Future[Survey | None]":
        """None for a file that is no video."""

    def features(self, path: str, segment: Segment) -> "Future[Checkpoint]": ...

    def check(self) -> None:
        """Called often. Raises if it can no longer work."""

    def close(self) -> None: ...


class LocalExtractor:
    is_local = True

    def __init__(
        self, backbone: Backbone, detail: Detail, device: str | None, cores: int | None = None
    ) -> None:
        self._detail = detail
        self._backbone, self._cores = backbone, cores or usable_cores()
        self._decoders = WorkerPool(self._cores)
        self._nvdec: dict[int, WorkerPool] = {}
        self._idle_gpus: queue.SimpleQueue[int] = queue.SimpleQueue()
        # Twice the decoders: a task waits for its last vectors after its decoder has moved on.
        self.capacity = 2 * self._cores
        self.warnings: list[Problem] = []
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "vindex-extract")
        is_cpu = (device or devices.best_guess()) == "cpu"
        self._batcher = Batcher(self._cores * (_CPU_BACKLOG if is_cpu else _GPU_BACKLOG))
        self._started = self._threads.submit(self._start, device)

    def survey(self, path: str) -> "Future[Survey | None]":
        return self._threads.submit(lambda: self._decoders.call(tasks.survey.survey, path) or None)

    def features(self, path: str, segment: Segment) -> "Future[Checkpoint]":
        return self._threads.submit(self._features, path, segment)

    def check(self) -> None:
        if self._started.done():
            self._started.result()

    def wait_until_started(self) -> None:
        self._started.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False)
        self._decoders.close()
        wait([self._started])
        for pool in self._nvdec.values():
            pool.close()
        self._batcher.close()
        self._threads.shutdown()

    def _start(self, device: str | None) -> None:
        """Runs in the background, so that decoding begins while a GPU takes seconds to start."""
        lanes, chosen = devices.start(
            self._backbone,
            device,
            self._cores,
            lambda reason: self.warnings.append(Problem("GPU", reason)),
        )
        self._batcher.start(lanes)
        sessions = devices.nvdec_sessions(chosen, self._cores)
        self._nvdec = {gpu: WorkerPool(count) for gpu, count in Counter(sessions).items()}
        for gpu in sessions:  # They work beside the CPU's decoders, not in place of them.
            self._idle_gpus.put(gpu)
        self.capacity += len(sessions)

    def _features(self, path: str, segment: Segment) -> Checkpoint:
        try:
            gpu = self._idle_gpus.get_nowait()
        except queue.Empty:
            return self._decode_and_embed(path, segment, None)
        with contextlib.suppress(UnreadableError):
            checkpoint = self._decode_and_embed(path, segment, gpu)
            if checkpoint.damaged_at is None:
                self._idle_gpus.put(gpu)
                return checkpoint
        # NVDEC failed or saw damage, so the CPU decodes it again. If the file proves sound, the
        # NVDEC session was at fault, and is not used again.
        is_to_blame = False
        try:
            checkpoint = self._decode_and_embed(path, segment, None)
            is_to_blame = checkpoint.damaged_at is None
        finally:
            if is_to_blame:
                self.warnings[:] = self.warnings or [
                    Problem(path, "NVDEC failed, so the CPU decoded in its place")
                ]
            else:
                self._idle_gpus.put(gpu)
        return checkpoint

    def _decode_and_embed(self, path: str, segment: Segment, gpu: int | None) -> Checkpoint:
        pool = self._decoders if gpu is None else self._nvdec[gpu]
        size, vectors = self._backbone.size, list[Future[Vectors]]()
        lengths, edges, cuts, damaged_at = [], [float(segment.edges[0])], [], None
        album = b""
        for run in pool.stream(tasks.split.runs, path, segment, size, self._detail, gpu):
            if isinstance(run, bytes):
                album = run
                continue
            vectors.append(vectors[-1] if run.views is None else self._batcher.submit(run.views))
            lengths.append(len(run.ends))
            edges += run.ends
            cuts += [False] * (len(run.ends) - 1) + [run.ends_at_cut]
            damaged_at = run.damaged_at if damaged_at is None else damaged_at
        results = map(self._batcher.result, vectors)
        packed = np.concatenate([packing.pack(vector[None]) for vector in results])
        frames = Frames(np.repeat(packed, lengths), np.array(edges), np.array(cuts))
        return Checkpoint(segment.number, frames, album, damaged_at)
