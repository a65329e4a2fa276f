"""Finds an open_clip model by name, downloads it, and loads it in torch."""

import hashlib
import importlib.util
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
from tokenizers import Tokenizer

from vindex.errors import VindexError
from vindex.models import hub
from vindex.models.backbone.tokenizer import portable_tokenizer
from vindex.models.backbone.towers import ImageTower

_WEIGHTS_FILE = "open_clip_model.safetensors"


@dataclass(frozen=True)
class Pretrained:
    model: Any
    digest: str  # of the weights
    tokenizer: Tokenizer
    padding: int  # the padding token's id
    context: int  # the most tokens in a sentence

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the image tower's input."""
        height, width = np.broadcast_to(self.model.visual.preprocess_cfg["size"], 2).tolist()
        return width, height

    def image_tower(self) -> ImageTower:
        preprocess = self.model.visual.preprocess_cfg
        return ImageTower(self.model.visual, preprocess["mean"], preprocess["std"]).eval()


def load(name: str) -> Pretrained:
    logging.disable(logging.CRITICAL)  # open_clip logs what it then raises.
    architecture, weights = _resolve(name)
    is_local = architecture.startswith("local-dir:") or Path(weights or "").is_file()
    if not is_local:
        hub.stay_offline_if_unreachable()
    try:
        config = open_clip.get_model_config(architecture)
        text_config = config.get("text_cfg") or config.get("multimodal_cfg", {})
        if "audio_cfg" in config:
            raise VindexError(f"{name} is a model of sound. Choose one of pictures.")
        if text_config.get("hf_model_name") and not importlib.util.find_spec("transformers"):
            raise VindexError(f"The text tower of {name} needs: pip install transformers")
        tokenizer, padding = portable_tokenizer(architecture, text_config)
        model = _create(architecture, weights)
    except (OSError, RuntimeError) as error:
        if is_local:
            raise VindexError(f"Cannot load the model {name}: {error}") from None
        raise VindexError(
            f"Could not download the model {name} from huggingface.co. Check its name, the "
            "connection and the space on the disk, or run `vindex fetch` elsewhere and point "
            "VINDEX_MODELS at a copy."
        ) from None
    digest = hashlib.sha256()
    for _, value in sorted(model.state_dict().items()):
        digest.update(value.half().flatten().numpy())
    context = text_config.get("context_length", 77)
    return Pretrained(model, digest.hexdigest(), tokenizer, padding, context)


def _resolve(name: str) -> tuple[str, str | None]:
    """open_clip's two names for a model: its architecture, and a tag or a file of weights."""
    if name.startswith(("hf-hub:", "local-dir:")):
        return name, None
    architecture, _, weights = name.partition("/")
    tags = open_clip.list_pretrained_tags_by_model(architecture)
    if architecture not in open_clip.list_models() or not (tags or weights):
        raise VindexError(
            f"open_clip has no trained model called {architecture}. Give a name from "
            "open_clip.list_pretrained() as NAME or NAME/WEIGHTS, or hf-hub:REPO, or "
            "local-dir:FOLDER."
        )
    if weights and weights not in tags and not Path(weights).is_file():
        raise VindexError(
            f"{architecture} has no weights called {weights}. It has: {', '.join(tags)}."
        )
    # Weights trained with QuickGELU load under the plain name too, and give worse vectors there.
    if open_clip.get_pretrained_cfg(architecture, weights or tags[0]).get("quick_gelu"):
        architecture = architecture.removesuffix("-quickgelu") + "-quickgelu"
    return architecture, weights or tags[0]


def _create(architecture: str, weights: str | None) -> Any:
    """open_clip would download the main branch, so a pinned model is handed to it as a file."""
    published = open_clip.get_pretrained_cfg(architecture, weights) if weights else {}
    repository, preprocess = published.get("hf_hub", "").rstrip("/"), None
    if repository in hub.PINS:
        weights = str(hub.download(repository, _WEIGHTS_FILE) / _WEIGHTS_FILE)
        preprocess = {name: published[name] for name in ("mean", "std")}
    return open_clip.create_model(
        architecture, weights, force_preprocess_cfg=preprocess, require_pretrained=True
    ).eval()
