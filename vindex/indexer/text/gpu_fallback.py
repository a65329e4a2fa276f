"""Lets the CPU take over from GPUs that cannot run Whisper or OCR."""

from collections.abc import Callable
from typing import TypeVar

from vindex.errors import UnreadableError
from vindex.models.backbone import devices
from vindex.records import Problem, Report

Result = TypeVar("Result")


class GpuFallback:
    """A GPU is to blame only if the CPU then succeeds. The report is told once."""

    def __init__(self, model: str, device: str | None, report: Report) -> None:
        self._model, self._report = model, report
        names = (name for name in devices.resolve(device) if name.startswith("cuda:"))
        self.gpus = [int(name.removeprefix("cuda:")) for name in names]

    def run(self, work: Callable[[int | None], Result], path: str, worker: int = 0) -> Result:
        """`work` is given a GPU's number, or None. Workers are spread over the GPUs."""
        if not (gpus := self.gpus):
            return work(None)
        try:
            return work(gpus[worker % len(gpus)])
        except UnreadableError as error:
            result = work(None)
            if self.gpus:
                self.gpus = []
                reason = f"{self._model} failed on the GPU, so the CPU took its place ({error})"
                self._report.warnings.append(Problem(path, reason))
            return result
