"""Puts a backbone's similarities on one scale: deviations from what unrelated footage scores.

The reference comes with the models. Were it taken from the user's library, scores would drift with
every import, and a small library would match anything.
"""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from vindex.errors import VindexError
from vindex.models.vectors import Vectors, unit

# A query has two probes. The learnt correction tells scenes apart better, but not the moments
# within one, so the decoder goes without it.
PLACING, RANKING = 0, 1

_GENERIC_SHARE = 0.5  # of the mean sentence, taken off a query so that bland footage stops winning
_WHITENING, _WHITENING_FLOOR = 0.25, 3.0
_DEVIATION_POWER = 0.75
_PICTURE_EVIDENCE = 6.0  # what a frame scores against itself, as a perfect caption might
# How the estimate from text and six stills compares with real footage, for the default backbone.
_STILLS_TO_FOOTAGE_SPREAD, _STILLS_TO_FOOTAGE_VARIANCE = 1.37, 1.6


def generic_sentences() -> list[str]:
    return Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()


@dataclass(frozen=True)
class Reference:
    mean: Vectors  # of footage
    covariance: Vectors
    spread: Vectors  # a scalar: one minus the similarity of two unrelated frames
    whitening: Vectors
    correction: Vectors  # learnt for the default backbone, and zero for others
    mean_sentence: Vectors
    usual_deviation: Vectors  # a scalar
    bank: Vectors  # generic sentences, as probes for ranking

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
        none = np.zeros_like(whitening)
        parts = (mean, covariance, spread, whitening, none, sentences.mean(axis=0), 1, ())
        rough = cls(*(np.asarray(part, np.float32) for part in parts))
        usual = np.asarray(rough._deviations(rough.directions(sentences)).mean())
        return dataclasses.replace(rough, usual_deviation=usual).corrected(
            rough.correction, sentences
        )

    def corrected(self, correction: Vectors, sentences: Vectors) -> "Reference":
        changed = dataclasses.replace(self, correction=correction)
        return dataclasses.replace(changed, bank=changed.sentence_probes(sentences)[:, RANKING])

    @classmethod
    def from_bytes(cls, data: bytes) -> "Reference":
        try:
            return cls(**safetensors.numpy.load(data))
        except (TypeError, safetensors.SafetensorError):
            raise VindexError(
                "The reference statistics were not written by `vindex train`, or are damaged."
            ) from None

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(
            {name: value.copy(order="C") for name, value in vars(self).items()}
        )

    def directions(self, sentences: Vectors) -> Vectors:
        return _times(self.whitening, sentences - _GENERIC_SHARE * self.mean_sentence)

    def sentence_probes(self, sentences: Vectors) -> Vectors:
        """(sentence, use, dimension). A probe's product with a centred frame is its evidence."""
        plain = self.directions(sentences)
        probes = [
            scaled(directions, self._deviations(directions), self.usual_deviation)
            for directions in (plain, plain + _times(self.correction, plain))
        ]
        return np.stack(probes, axis=1, dtype=np.float32)

    def picture_probes(self, picture: Vectors) -> Vectors:
        centred = unit(picture) - self.mean
        direction = centred @ self.whitening @ self.whitening
        return np.stack(
            [_PICTURE_EVIDENCE * direction / (direction @ centred)] * 2, dtype=np.float32
        )

    def distances(self, frames: Vectors) -> Vectors:
        """Between all frames of each window, where 1 is the distance between unrelated frames."""
        return np.asarray((1 - frames @ frames.swapaxes(-1, -2)) / self.spread, np.float32)

    def _deviations(self, directions: Vectors) -> Vectors:
        """Of reference footage, along each."""
        variances = np.vecdot(_times(self.covariance, directions), directions)
        return np.asarray(np.sqrt(variances)[:, None])


def scaled(directions: Any, deviations: Any, usual: Any) -> Any:
    """Arrays or tensors. A sentence's own deviation is trusted only in part."""
    return directions / (deviations**_DEVIATION_POWER * usual ** (1 - _DEVIATION_POWER))


def _times(matrix: Vectors, vectors: Vectors) -> Vectors:
    """For one query, `@` would wake BLAS threads that then spin for longer than a search takes."""
    result: Vectors = np.vecdot(vectors[:, None], matrix)
    return result
