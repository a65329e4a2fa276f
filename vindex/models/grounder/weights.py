"""The file that holds a trained model: safetensors, with its settings in the header."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch

from vindex.eatr.config import ModelConfig
from vindex.eatr.model import EaTR
from vindex.errors import VindexError
from vindex.system import atomic


def save(model: EaTR, path: Path, ranker: Sequence[float] = (), **details: Any) -> None:
    notes = {"model": dataclasses.asdict(model.config), "ranker": list(ranker), **details}
    with atomic.replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(model.state_dict(), {"vindex": json.dumps(notes)}))


def load(data: bytes) -> tuple[EaTR, dict[str, Any]]:
    """The model, and everything else that was saved with it."""
    try:
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        notes = json.loads(header["__metadata__"]["vindex"])
        model = EaTR(ModelConfig(**notes["model"]))
        model.load_state_dict(safetensors.torch.load(data))
    except (ValueError, KeyError, TypeError, RuntimeError, safetensors.SafetensorError):
        raise VindexError(
            "These weights were not written by `vindex train`, or are damaged."
        ) from None
    return model.eval(), notes
