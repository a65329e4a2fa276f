"""Chooses where the image tower runs, without importing torch on a machine that has no GPU."""

import ctypes
import functools
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.errors import VindexError
from vindex.models.backbone import GPU_BATCH
from vindex.models.backbone.runtime import Backbone
from vindex.vectors.floats import Vectors

_CPU_BATCH = 4
_GPU_PATIENCE = 0.1  # seconds to wait for a full batch, which takes a GPU no longer than one frame
_NVDEC_SESSION_BYTES, _MOST_NVDEC_SESSIONS = 3 << 30, 12  # on one GPU
_CUDA_BUILD = "cu130"
_told: set[str] = set()  # warnings given, which a server or `watch` must not repeat every build


@dataclass(frozen=True)
class Lane:
    """Embeds batches of pictures on one CPU core or one GPU stream, in parallel with others."""

    embed: Callable[[NDArray[np.uint8]], Vectors]
    batch: int
    patience: float = 0.0  # seconds that it waits for a batch to fill


def best_guess() -> str:
    """The kind of device that seems to be here. MPS has never run, so it must be asked for."""
    return "cuda" if _driver() else "cpu"


def _driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None


def card_count() -> int:
    """How many NVIDIA cards the driver has, whether or not any library can use them."""
    driver, cards = _driver(), ctypes.c_int()
    if driver is None or driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(cards)):
        return 0
    return cards.value


def _why_unused() -> str | None:
    """If there is an NVIDIA card that torch does not find, what to do about it."""
    import torch

    if not card_count() or torch.cuda.is_available():
        return None
    if torch.version.cuda:
        return f"The NVIDIA driver must be updated to one for CUDA {torch.version.cuda}"
    return (
        f'This torch has no CUDA. To use the NVIDIA card, run: pip --python "{sys.executable}" '
        f"install torch=={torch.__version__.partition('+')[0]}+{_CUDA_BUILD} "
        f"--extra-index-url https://download.pytorch.org/whl/{_CUDA_BUILD}"
    )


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
    chosen = [found for found in present if name in (found, found.partition(":")[0])]
    if device and not chosen:
        raise VindexError(
            f"torch finds no {device} device here. Use one of: {', '.join(['cpu', *present])}. "
            f"{_why_unused() or ''}".strip()
        )
    return chosen


def start(
    backbone: Backbone, device: str | None, cores: int, warn: Callable[[str], None]
) -> tuple[list[Lane], list[str]]:
    """The lanes for a build, and their torch devices.

    If a GPU that vindex chose fails, the CPU takes over. One that the user named raises an error.
    """
    if device or best_guess() == "cpu":
        chosen = resolve(device)
        return lanes(backbone, chosen, cores), chosen
    try:
        if chosen := resolve(None):
            found = lanes(backbone, chosen, cores)
            for lane in found[: len(chosen)]:  # torch may list a card that it has no code for.
                lane.embed(np.zeros((1, *backbone.size[::-1], 3), np.uint8))
            warn_once = functools.cache(warn)
            return [_with_cpu_fallback(lane, backbone, warn_once) for lane in found], chosen
        reason = _why_unused()
    except Exception as error:  # Even importing torch may fail, on a library of the driver's.
        reason = str(error)
    if reason and reason not in _told:
        _told.add(reason)
        warn(f"the CPU was used. {reason}")
    return lanes(backbone, [], cores), []


def _with_cpu_fallback(lane: Lane, backbone: Backbone, warn: Callable[[str], None]) -> Lane:
    def embed(views: NDArray[np.uint8]) -> Vectors:
        try:
            return lane.embed(views)
        except VindexError:
            warn("it failed during the build, so the CPU embedded in its place")
            return backbone.embed_views(views)

    return Lane(embed, lane.batch, lane.patience)


def lanes(backbone: Backbone, devices: list[str], cores: int) -> list[Lane]:
    if not devices:
        return [Lane(backbone.embed_views, _CPU_BATCH)] * cores
    from vindex.models.backbone.accelerated import AcceleratedTower

    # Two lanes for each device: one copies its batch over while the other computes.
    towers = [AcceleratedTower(backbone, device) for device in devices]
    return [Lane(tower.embed, GPU_BATCH, _GPU_PATIENCE) for tower in towers] * 2


def nvdec_sessions(devices: list[str], cores: int) -> list[int]:
    """The GPU of each hardware decoder to run. Each decoder takes memory and part of a core."""
    gpus = [int(name.removeprefix("cuda:")) for name in devices if name.startswith("cuda:")]
    if not gpus:
        return []
    import torch

    memory = min(torch.cuda.get_device_properties(gpu).total_memory for gpu in gpus)
    room = memory // _NVDEC_SESSION_BYTES
    return gpus * max(1, min(room, cores // len(gpus), _MOST_NVDEC_SESSIONS))
