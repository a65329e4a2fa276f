"""Puts a backbone's similarities on one scale: deviations from what unrelated footage scores.

The reference is fixed when an index is made. Were it taken from the user's library, scores would
drift with every import, and a small library would match anything.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_GENERIC_SHARE = 0.5  # of the mean sentence, taken off a query so that bland footage stops winning
_WHITENING, _WHITENING_FLOOR = 0.25, 3.0
_DEVIATION_POWER = 0.75
_PICTURE_EVIDENCE = 6.0  # what a frame scores against itself, as a perfect caption might
# How the estimate from text and six stills compares with real footage, for the default backbone.
_STILLS_TO_FOOTAGE_SPREAD, _STILLS_TO_FOOTAGE_VARIANCE = 1.37, 1.6


def generic_sentences() -> list[str]:
    return Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(
        vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12), np.float32
    )


@dataclass(frozen=True)
class Reference:
    mean: Vectors  # of footage
    covariance: Vectors
    spread: Vectors  # a scalar: one minus the similarity of two unrelated frames
    whitening: Vectors
    mean_sentence: Vectors
    usual_deviation: Vectors  # a scalar
    bank: Vectors  # generic sentences, as probes

    @classmethod
    def of_footage(cls, frames: Vectors, sentences: Vectors) -> "Reference":
        covariance = np.cov(frames.T)
        return cls._of(frames.mean(axis=0), covariance, np.trace(covariance), sentences)

    @classmethod
    def of_stills(cls, stills: Vectors, sentences: Vectors) -> "Reference":
        """Without reference footage, take it to vary as sentences do, around the stills' mean."""
        shape, seen = np.cov(sentences.T), np.cov(stills.T)
        scale = _STILLS_TO_FOOTAGE_VARIANCE * (seen * shape).sum() / (shape * shape).sum()
        spread = _STILLS_TO_FOOTAGE_SPREAD * np.trace(seen)
        return cls._of(stills.mean(axis=0), scale * shape, spread, sentences)

    @classmethod
    def _of(cls, mean: Any, covariance: Any, spread: float, sentences: Vectors) -> "Reference":
        variances, axes = np.linalg.eigh(covariance)
        whitening = (
            axes * (1 + variances / (_WHITENING_FLOOR * variances.mean())) ** -_WHITENING @ axes.T
        )
        directions = (sentences - _GENERIC_SHARE * sentences.mean(axis=0)) @ whitening
        usual = _deviations(directions, covariance).mean()
        parts = (
            mean,
            covariance,
            spread,
            whitening,
            sentences.mean(axis=0),
            usual,
            _scaled(directions, covariance, usual),
        )
        return cls(*(np.asarray(part, np.float32) for part in parts))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Reference":
        return cls(**safetensors.numpy.load(data))

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(
            {name: value.copy(order="C") for name, value in vars(self).items()}
        )

    def sentence_probes(self, sentences: Vectors) -> Vectors:
        """A probe's product with a centred frame is the evidence that the frame shows it."""
        directions = _times(sentences - _GENERIC_SHARE * self.mean_sentence, self.whitening)
        return _scaled(directions, self.covariance, self.usual_deviation)

    def picture_probe(self, picture: Vectors) -> Vectors:
        centred = unit(picture) - self.mean
        direction = centred @ self.whitening @ self.whitening
        return np.asarray(_PICTURE_EVIDENCE * direction / (direction @ centred), np.float32)

    def distances(self, frames: Vectors) -> Vectors:
        """Between all frames of each window, where 1 is the distance between unrelated frames."""
        return np.asarray((1 - frames @ frames.swapaxes(-1, -2)) / self.spread, np.float32)


def _times(vectors: Vectors, symmetric: Vectors) -> Vectors:
    """For one query, `@` would wake BLAS threads that then spin for longer than a search takes."""
    result: Vectors = np.vecdot(vectors[:, None], symmetric)
    return result


def _deviations(directions: Vectors, covariance: Vectors) -> Vectors:
    result: Vectors = np.sqrt(
        (_times(directions, covariance) * directions).sum(axis=-1, keepdims=True)
    )
    return result


def _scaled(directions: Vectors, covariance: Vectors, usual: Vectors) -> Vectors:
    scale = _deviations(directions, covariance) ** _DEVIATION_POWER * usual ** (
        1 - _DEVIATION_POWER
    )
    return np.asarray(directions / scale, np.float32)
