"""Runs a compiled grounder, without torch."""

import functools
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vindex import compiled, limits
from vindex.errors import NotFoundError, VindexError
from vindex.grounder import proposals
from vindex.grounder.reference import Reference, Vectors

DEFAULT_FOLDER = Path(__file__).parent / "default"
WEIGHTS_FILE, REFERENCE_FILE = "model.safetensors", "reference.safetensors"
Mask = NDArray[np.bool_]

_BIAS_SCALE = 0.05  # keeps the bias as small as the other dimensions, for clustering and rounding


def read_weights(folder: Path) -> bytes:
    path = folder if folder.suffix == ".safetensors" else folder / WEIGHTS_FILE
    if not path.is_file():
        raise NotFoundError(
            f"There is no {WEIGHTS_FILE} in {folder}. Give a folder that `vindex train` wrote."
        )
    if path.stat().st_size > limits.WEIGHTS_BYTES:
        raise VindexError(f"{path} is over the limit of {limits.WEIGHTS_BYTES >> 20} MB.")
    return path.read_bytes()


def event_dimension(dimension: int) -> int:
    """An event's vector is its centred look and a bias, padded to suit vector instructions."""
    return (dimension // 16 + 1) * 16


class Grounder:
    """Safe to call from many threads. Frames come as (window, frame, dimension), with a mask."""

    def __init__(self, weights: bytes, reference: Reference, models: compiled.ModelFolder) -> None:
        self.reference = reference
        self._folder = models.compiled(
            "vindex.grounder.compile",
            "grounder",
            "Preparing the grounder for this machine, once.",
            weights,
        )
        notes = json.loads((self._folder / "notes.json").read_bytes())
        self._slots = notes["slots"]
        *ranker, self._offset = notes["ranker"]
        self._ranker = np.array(ranker, np.float32)
        self._weight = dict(zip(proposals.CLUES, ranker, strict=True))
        # Logits for each deviation of evidence.
        self.gain: float = self._weight["pooled"] + self._weight["peak"]

    @functools.cached_property
    def _events(self) -> Any:
        return compiled.session(self._folder / "events.onnx", threads=1)

    @functools.cached_property
    def _moments(self) -> Any:
        return compiled.session(self._folder / "moments.onnx", threads=1)

    def find_slots(self, distances: Vectors, mask: Mask) -> tuple[Vectors, Vectors]:
        """Slots, and the (first, stop) frames of their events."""
        slots, spans = self._events.run(None, {"distances": distances, "mask": mask})
        return slots, spans

    def ground(
        self, frames: Vectors, mask: Mask, slots: Vectors, probe: Vectors
    ) -> tuple[proposals.Proposals, Vectors]:
        """Moments, and the logit of each one's score."""
        evidence = (frames @ probe - self.reference.mean @ probe) * mask
        inputs = {
            "distances": self.reference.distances(frames),
            "mask": mask,
            "slots": slots.reshape(-1, *self._slots),
        }
        [beliefs] = self._moments.run(None, inputs | {"evidence": evidence})
        found = proposals.propose(beliefs, frames, evidence, mask, probe, self.reference)
        return found, found.clues @ self._ranker + self._offset

    def event_vectors(self, looks: Vectors) -> Vectors:
        """Their product with `event_probe` is the logit of each, were it surely a moment."""
        centred, dimension = looks - self.reference.mean, looks.shape[1]
        bias = self._weight["hubness"] * self.reference.hubness(centred) + self._weight[
            "distinctness"
        ] * (self.reference.distinctness(centred) - 1)
        vectors = np.zeros((len(looks), event_dimension(dimension)), np.float32)
        vectors[:, :dimension], vectors[:, dimension] = centred, bias * _BIAS_SCALE
        return vectors

    def event_probe(self, probe: Vectors) -> tuple[Vectors, float]:
        """The probe for event vectors, and what to add to its products."""
        padded = np.zeros(event_dimension(len(probe)), np.float32)
        padded[: len(probe)], padded[len(probe)] = self.gain * probe, 1 / _BIAS_SCALE
        return padded, self._offset + self._weight["distinctness"] + self._weight[
            "length"
        ] * np.log(8)
