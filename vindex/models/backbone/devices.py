"""Chooses where the image tower runs, without importing torch on a machine that has no GPU."""

import ctypes
import platform
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.errors import VindexError
from vindex.models.backbone import GPU_BATCH
from vindex.models.backbone.runtime import Backbone
from vindex.models.vectors import Vectors

_CPU_BATCH = 4
_GPU_PATIENCE = 0.1  # A GPU takes as long over one frame as over a full batch.
_SESSION_ROOM, _MOST_SESSIONS = 3 << 30, 12  # bytes of a GPU's memory for each; for each GPU


@dataclass(frozen=True)
class Lane:
    """Something that embeds a batch of views while other lanes do the same."""

    embed: Callable[[NDArray[np.uint8]], Vectors]
    batch: int
    patience: float = 0.0  # seconds that it waits for a batch to fill


def best_guess() -> str:
    """The kind of device that seems to be here. Only torch can say whether it works."""
    if sys.platform == "darwin":
        return "mps" if platform.machine() == "arm64" else "cpu"
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "cpu"
    return "cuda"


def resolve(device: str | None) -> list[str]:
    """The torch devices that a name stands for; none for the CPU. `cuda` is every GPU."""
    if device and not re.fullmatch(r"cpu|mps|cuda(:\d+)?", device):
        raise VindexError(f"There is no device called {device!r}. Use cpu, cuda, cuda:N or mps.")
    name = device or best_guess()
    if name == "cpu":
        return []
    import torch

    present = [
        f"cuda:{n}" for n in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    ]
    present += ["mps"] * torch.backends.mps.is_available()
    chosen = [one for one in present if name in (one, one.partition(":")[0])]
    if device and not chosen:
        raise VindexError(
            f"torch finds no {device} device here. Use one of: {', '.join(['cpu', *present])}."
        )
    return chosen


def lanes(backbone: Backbone, devices: list[str], cores: int) -> list[Lane]:
    if not devices:
        return [Lane(backbone.embed_views, _CPU_BATCH)] * cores
    from vindex.models.backbone.accelerated import AcceleratedTower

    # Two lanes for each device: one copies its batch over while the other computes.
    towers = [AcceleratedTower(backbone, device) for device in devices]
    return [Lane(tower.embed, GPU_BATCH, _GPU_PATIENCE) for tower in towers] * 2


def nvdec_sessions(devices: list[str], cores: int) -> list[int]:
    """A GPU's number for each session that it should run. Each takes memory and part of a core."""
    gpus = [int(name.removeprefix("cuda:")) for name in devices if name.startswith("cuda:")]
    if not gpus:
        return []
    import torch

    room = min(torch.cuda.get_device_properties(gpu).total_memory for gpu in gpus) // _SESSION_ROOM
    return gpus * max(1, min(room, cores // len(gpus), _MOST_SESSIONS))
