"""The image tower in half precision on a GPU. Any torch device will do, so CPU tests cover it."""

import contextlib
import threading
from typing import Any

import numpy as np
import open_clip
import safetensors.torch
import torch
from numpy.typing import NDArray

from vindex.backbone.runtime import Backbone, Vectors
from vindex.backbone.towers import ImageTower
from vindex.errors import VindexError


class AcceleratedTower:
    def __init__(self, backbone: Backbone, device: str) -> None:
        self._device = torch.device(device)
        with torch.random.fork_rng(devices=[]):  # The host's random state stays as it was.
            model = open_clip.create_model(
                f"local-dir:{backbone.folder}", load_weights=False, pretrained_text=False
            )
        model.visual.load_state_dict(
            safetensors.torch.load_file(backbone.folder / "visual.weights")
        )
        tower = ImageTower(model.visual, backbone.manifest.mean, backbone.manifest.std)
        self.tower = tower.to(
            self._device, torch.float32 if device == "cpu" else torch.float16
        ).eval()
        self._most = 1 << 30  # the largest batch that is not known to run out of memory
        self._thread = threading.local()
        self._one_at_a_time = threading.Lock()

    def embed(self, views: NDArray[np.uint8]) -> Vectors:
        if len(views) > self._most:
            return np.concatenate([self.embed(half) for half in np.array_split(views, 2)])
        try:
            return self._run(torch.from_numpy(views))
        except torch.OutOfMemoryError:
            if len(views) == 1:
                raise VindexError(
                    f"{self._device} has no memory to spare. Free it, or use --device cpu."
                ) from None
            self._most = len(views) // 2
        return self.embed(views)

    @torch.inference_mode()
    def _run(self, pixels: torch.Tensor) -> Vectors:
        turn: contextlib.AbstractContextManager[Any] = self._one_at_a_time
        if self._device.type == "cuda":  # A stream for each thread lets copying overlap computing.
            if not hasattr(self._thread, "stream"):
                self._thread.stream = torch.Stream(self._device)
            pixels, turn = pixels.pin_memory(), self._thread.stream
        with turn:
            vectors: Vectors = self.tower(pixels.to(self._device, non_blocking=True)).cpu().numpy()
        return vectors
