"""Traces the image tower to TorchScript, which only a GPU runs. Runs in a child process.

TorchScript loads without open_clip, whose import takes longer than most builds on a GPU.
"""

import sys
from pathlib import Path

import torch

from vindex.errors import VindexError
from vindex.models import compiled
from vindex.models.backbone import pretrained, stills
from vindex.models.backbone.runtime import TRACED_FILE
from vindex.models.backbone.towers import ImageTower


def trace(tower: ImageTower, size: tuple[int, int], folder: Path) -> None:
    """Leaves the tower in half precision."""
    example = torch.from_numpy(stills.views(*size, crops=1)[:1])
    traced = torch.jit.trace(tower.half(), example, check_trace=False)
    with (folder / TRACED_FILE).open("wb") as file:  # On Windows, torch opens only ASCII paths.
        torch.jit.save(traced, file)


@torch.no_grad()
def compile_into(name: str, folder: Path) -> None:
    """Standard input has the digest of the weights that were compiled for the CPU."""
    loaded = pretrained.load(name)
    if loaded.digest != sys.stdin.read():
        raise VindexError(f"The weights of {name} have changed since it was prepared here.")
    trace(loaded.image_tower(), loaded.size, folder)


if __name__ == "__main__":
    compiled.run_compiler(compile_into)
