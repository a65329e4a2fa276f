"""Runs a compiled grounder, without torch."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vindex.errors import NotFoundError, VindexError
from vindex.models import compiled
from vindex.models.grounder import CLUES, FULL_LENGTH, LEAST_BELIEF
from vindex.models.grounder.reference import RANKING, Reference
from vindex.models.vectors import Vectors
from vindex.system import limits

DEFAULT_FOLDER = Path(__file__).parent / "default"
WEIGHTS_FILE, REFERENCE_FILE = "model.safetensors", "reference.safetensors"
Mask = NDArray[np.bool_]

_BIAS_SCALE = 0.05  # keeps the bias as small as the other dimensions, for clustering and rounding


def weights_file(given: Path) -> Path:
    """Users name a grounder by its folder, or by the file in it."""
    return given if given.suffix == ".safetensors" else given / WEIGHTS_FILE


def read_weights(folder: Path) -> bytes:
    path = weights_file(folder)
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


def worth_keeping(belief: Vectors) -> Mask:
    """Of (window, proposal), best first."""
    return np.asarray(np.logical_or(belief > LEAST_BELIEF, np.arange(belief.shape[1]) == 0))


@dataclass(frozen=True)
class Proposals:
    window: NDArray[np.int64]  # an index into the batch
    first: NDArray[np.int64]
    stop: NDArray[np.int64]
    looks: Vectors  # the pooled frames of each
    beliefs: Vectors  # the overlap with a true moment that the decoder expects
    logits: Vectors


class Grounder:
    """Safe to call from many threads. Frames come as (window, frame, dimension), with a mask."""

    def __init__(self, weights: bytes, reference: Reference, models: compiled.ModelFolder) -> None:
        self.reference = reference
        folder = models.compiled(
            "vindex.models.grounder.compile",
            "grounder",
            "Preparing the grounder for this machine, once.",
            weights,
        )
        notes = json.loads((folder / "notes.json").read_bytes())
        self._graph = functools.cache(
            lambda name: compiled.session(folder / f"{name}.onnx", threads=1)
        )
        self._bank = {"bank": reference.bank, "spread": reference.spread}
        self._slots = notes["slots"]
        *ranker, self._offset = notes["ranker"]
        self._ranker = np.array(ranker, np.float32)
        self._weight = dict(zip(CLUES, ranker, strict=True))
        # Logits for each deviation of evidence.
        self.gain: float = self._weight["pooled"] + self._weight["peak"]

    def find_slots(self, distances: Vectors, mask: Mask) -> tuple[Vectors, Vectors]:
        """Slots, and the (first, stop) frames of their events."""
        slots, spans = self._graph("events").run(None, {"distances": distances, "mask": mask})
        return slots, spans

    def ground(
        self, frames: NDArray[np.int8], mask: Mask, slots: Vectors, probes: Vectors
    ) -> Proposals:
        """On one core, so that threads can share a shortlist. Frames may have any scale."""
        inputs = {
            "stored": frames,
            "mask": mask,
            "slots": slots.reshape(-1, *self._slots),
            "probes": probes,
            "mean": self.reference.mean,
        }
        first, stop, belief, looks, clues = self._graph("moments").run(None, inputs | self._bank)
        kept = worth_keeping(belief)
        return Proposals(
            kept.nonzero()[0],
            first[kept],
            stop[kept],
            looks[kept],
            belief[kept],
            clues[kept] @ self._ranker + self._offset,
        )

    def event_vectors(self, looks: Vectors) -> Vectors:
        """Vectors whose product with `event_probe` orders events as the ranker would."""
        centred, dimension = looks - self.reference.mean, looks.shape[1]
        hubness, distinctness = (
            self._graph("plainness").run(None, {"centred": centred} | self._bank)
            if len(looks)
            else (0, 0)
        )
        bias = self._weight["hubness"] * hubness + self._weight["distinctness"] * (distinctness - 1)
        vectors = np.zeros((len(looks), event_dimension(dimension)), np.float32)
        vectors[:, :dimension], vectors[:, dimension] = centred, bias * _BIAS_SCALE
        return vectors

    def event_looks(self, vectors: Vectors) -> Vectors:
        """The inverse of `event_vectors`."""
        return vectors[:, : len(self.reference.mean)] + self.reference.mean

    def event_probe(self, probes: Vectors) -> Vectors:
        probe = probes[RANKING]
        padded = np.zeros(event_dimension(len(probe)), np.float32)
        padded[: len(probe)] = self.gain * probe
        padded[len(probe)] = 1 / _BIAS_SCALE
        return padded

    def event_logits(self, products: Vectors, lengths: NDArray[np.int64]) -> Vectors:
        """What events would score, were they surely moments."""
        fixed = self._offset + self._weight["distinctness"]
        return np.asarray(
            products + fixed + self._weight["length"] * np.log(lengths.clip(max=FULL_LENGTH)),
            np.float32,
        )
