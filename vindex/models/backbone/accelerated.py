"""The image tower in half precision on a GPU. Any torch device will do, so CPU tests cover it."""

import contextlib
import threading
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vindex.errors import VindexError
from vindex.models.backbone import GPU_BATCH
from vindex.models.backbone.runtime import Backbone
from vindex.vectors.floats import Vectors


class AcceleratedTower:
    def __init__(self, backbone: Backbone, device: str) -> None:
        self._device = torch.device(device)
        try:
            self.tower = _loaded(backbone.traced_tower(), self._device)
        except (RuntimeError, TypeError) as error:
            raise self._unusable(error) from None
        self._batch = GPU_BATCH
        self._thread = threading.local()
        self._one_at_a_time = threading.Lock()

    def embed(self, views: NDArray[np.uint8]) -> Vectors:
        while True:
            batch = self._batch
            try:
                parts = range(0, len(views), batch)
                return np.concatenate([self._run(views[at : at + batch], batch) for at in parts])
            except RuntimeError as error:
                # TorchScript turns torch.OutOfMemoryError into a plain error with the same words.
                if "out of memory" not in str(error) or batch == 1:
                    raise self._unusable(error) from None
                self._batch = batch // 2

    @torch.inference_mode()
    def _run(self, views: NDArray[np.uint8], batch: int) -> Vectors:
        """Pads to a whole batch: cuDNN takes as long to plan for a new size as to run ten."""
        context: contextlib.AbstractContextManager[Any] = self._one_at_a_time
        is_cuda = self._device.type == "cuda"
        if is_cuda:  # A stream for each thread lets copying overlap computing.
            if not hasattr(self._thread, "stream"):
                self._thread.stream = torch.Stream(self._device)
            context = self._thread.stream
        pixels = torch.empty((batch, *views.shape[1:]), dtype=torch.uint8, pin_memory=is_cuda)
        pixels.numpy()[: len(views)] = views
        # TorchScript's operator fusion takes longer than it saves.
        with context, torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            vectors: Vectors = self.tower(pixels.to(self._device, non_blocking=True)).cpu().numpy()
        return vectors[: len(views)]

    def _unusable(self, error: Exception) -> VindexError:
        cause = "it has no memory to spare" if "out of memory" in str(error) else error
        return VindexError(f"Cannot use {self._device}: {cause}. Fix that, or use --device cpu.")


def _loaded(path: Path, device: torch.device) -> Any:
    """The trace was made on the CPU, so its constants are moved too. MPS has no float64."""
    # On Windows, torch itself opens only ASCII paths. It warns that TorchScript is deprecated.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        tower = torch.jit.load(file, device if device.type == "cuda" else "cpu").to(device)
    for part in tower.modules():
        with contextlib.suppress(RuntimeError):  # A mere list of layers has no graph.
            for node in part.graph.findAllNodes("prim::Constant"):
                kind = node.output().type().kind()
                if kind == "DeviceObjType":
                    node.s_("value", str(device))
                elif kind == "TensorType":
                    value = node.t("value")
                    value = value.float() if value.dtype == torch.float64 else value
                    node.t_("value", value.to(device))
    return tower
