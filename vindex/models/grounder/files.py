"""The folder that `vindex train` writes: weights, and a reference for each backbone it used."""

import json
from pathlib import Path
from typing import Any

from vindex.errors import NotFoundError, VindexError
from vindex.models.backbone import CLIP_MODEL
from vindex.system import limits

DEFAULT_FOLDER = Path(__file__).with_name("default")
WEIGHTS_FILE = "model.safetensors"


def weights_file(given: Path) -> Path:
    """Users name a grounder by its folder, or by the file in it."""
    return given if given.suffix == ".safetensors" else given / WEIGHTS_FILE


def reference_file(given: Path, backbone_digest: str) -> Path:
    return weights_file(given).with_name(f"reference-{backbone_digest[:12]}.safetensors")


def read_weights(given: Path) -> bytes:
    path = weights_file(given)
    if not path.is_file():
        raise NotFoundError(
            f"There is no {WEIGHTS_FILE} in {given}. Give a folder that `vindex train` wrote."
        )
    if path.stat().st_size > limits.WEIGHTS_BYTES:
        raise VindexError(f"{path} is over the limit of {limits.WEIGHTS_BYTES >> 20} MB.")
    return path.read_bytes()


def notes_of(weights: bytes) -> dict[str, Any]:
    try:
        header = json.loads(weights[8 : 8 + int.from_bytes(weights[:8], "little")])
        return dict(json.loads(header["__metadata__"]["vindex"]))
    except (ValueError, KeyError, TypeError):
        raise not_weights() from None


def trained_on(weights: bytes) -> str:
    """The backbone's name. Weights that do not say were trained on CLIP."""
    return str(notes_of(weights).get("backbone", CLIP_MODEL))


def default_backbone() -> str:
    """The digest of the model that the shipped weights were first of all trained for."""
    with weights_file(DEFAULT_FOLDER).open("rb") as file:
        return str(notes_of(file.read(1 << 16))["backbone_digest"])


def not_weights() -> VindexError:
    return VindexError("These weights were not written by `vindex train`, or are damaged.")
