"""The file that holds a trained model: safetensors, with its settings in the header."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import safetensors.torch
from torch.nn import functional

from vindex.eatr.config import ModelConfig
from vindex.eatr.cues import TEXT_DIMENSION, VIDEO_DIMENSION
from vindex.eatr.model import EaTR
from vindex.models.grounder.files import not_weights, notes_of
from vindex.system import atomic


def save(model: EaTR, path: Path, **details: Any) -> None:
    notes = {"model": dataclasses.asdict(model.config), **details}
    with atomic.replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(model.state_dict(), {"vindex": json.dumps(notes)}))


def load(data: bytes) -> tuple[EaTR, dict[str, Any]]:
    """The model, and everything else that was saved with it."""
    notes = notes_of(data)
    try:
        config, state = ModelConfig(**notes["model"]), safetensors.torch.load(data)
        if config.aligned:  # A cue that it was trained without has no weight.
            config = with_cues(config)
            for side, size in (("video", config.video_dimension), ("text", config.text_dimension)):
                first = state[name := f"{side}_projection.0.weight"]
                state[name] = functional.pad(first, (0, size - first.shape[1]))
        model = EaTR(config)
        model.load_state_dict(state)
    except (ValueError, KeyError, TypeError, RuntimeError, safetensors.SafetensorError):
        raise not_weights() from None
    return model.eval(), notes


def with_cues(config: ModelConfig) -> ModelConfig:
    """As the default grounder's variant."""
    return dataclasses.replace(
        config, aligned=True, video_dimension=VIDEO_DIMENSION, text_dimension=TEXT_DIMENSION
    )
