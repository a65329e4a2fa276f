"""Turns a backbone's similarities into scores, on one scale for every query and every backbone.

The *reference* is a set of statistics of fixed footage and a fixed vocabulary, which comes with the
models. Were it taken from the user's library, scores would drift with every import, and a small
library would match anything.
"""

import dataclasses
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from vindex.errors import VindexError
from vindex.vectors.floats import Vectors, unit

# Some pictures are similar to every text, so each picture's similarities are standardised over the
# vocabulary. This goes only halfway: in full, a picture that fits nothing well would still match
# the words that it fits best.
_STANDARDISED = 0.5
# Texts in one language share an offset from English ones, which some pictures match whatever the
# text says. This share of it is removed.
_LANGUAGE_REMOVED = 0.7
# Non-English queries get lower similarities even on the right pictures. So their cut-off falls by
# this much for each unit by which their offset is longer than an English text's usually is.
_RELIEF_PER_OFFSET, _ENGLISH_OFFSET = 2.5, 0.12
RANK = 128  # how many axes of a covariance are kept
# An embedding flickers from one frame of a shot to the next, mostly along a few axes, and that
# gives false peaks. A query loses half of its part along an axis that flickers this many times as
# much as the mean one.
_FLICKER_HALVED = 30
_OWN_DEVIATION = 0.75  # how far a query's own deviation is trusted over the usual one
_BLANK_DISTANCE = 0.25  # from a blank picture, where 1 lies between unrelated frames
_PROMPT = "a photo of {}"  # A word or two are embedded alone and also in this.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\s\u0e00-\u0eff\u3040-\u9fff]+")
_WORDS_UP_TO, _SENTENCE_FROM = 2, 5  # A query between these lengths is scored as partly each.
# Scenes that are easily mistaken for a blank picture, which must score under the cut-off for each.
_PLAIN_SCENES = (
    *("night", "a street at night", "a dark room", "the night sky", "a cave", "outer space"),
    *("a shadow", "fog", "snow", "a blue sky", "underwater", "a wall", "smoke"),
)

Embed = Callable[[Sequence[str]], Vectors]


def vocabulary() -> list[str]:
    """General words, phrases and sentences, which stand for all that might be asked."""
    return Path(__file__).with_name("vocabulary.txt").read_text(encoding="utf-8").splitlines()


def language_axes(embed: Embed) -> Vectors:
    """The directions in which the same texts move when they are translated from English."""
    lines = Path(__file__).with_name("translations.tsv").read_text(encoding="utf-8").splitlines()
    columns = zip(*(line.split("\t") for line in lines), strict=True)
    english, *others = (Texts.of(texts, embed).vectors.mean(axis=0) for texts in columns)
    return np.asarray(np.linalg.qr(np.subtract(others, english).T).Q.T, np.float32)


@dataclass(frozen=True)
class Texts:
    vectors: Vectors
    fullness: Vectors  # from 0 for a word or two, to 1 for a sentence

    @classmethod
    def of(cls, texts: Sequence[str], embed: Embed) -> "Texts":
        words = np.array([len(_WORD.findall(text)) for text in texts], np.float32)
        brief = np.flatnonzero(words <= _WORDS_UP_TO).tolist()
        vectors = embed([*texts, *(_PROMPT.format(texts[at].strip()) for at in brief)])
        vectors[brief] += vectors[len(texts) :]
        fullness = (words - _WORDS_UP_TO) / (_SENTENCE_FROM - _WORDS_UP_TO)
        return cls(unit(vectors[: len(texts)]), fullness.clip(0, 1))


@dataclass(frozen=True)
class ChangeQuery:
    """A change that a query names. Its product with a frame's change is the *change evidence*."""

    direction: Vectors
    is_required: bool  # Footage in which it is not seen is at most a guess.


@dataclass(frozen=True)
class Query:
    """What a search looks for.

    A picture's *evidence* is its product with `direction`, less `unrelated`: about 0 for unrelated
    footage, in units of the usual deviation.
    """

    direction: Vectors
    unrelated: float
    deviation: float  # of its evidence over the reference footage
    cut_off: float  # the evidence that scores 0.5
    fullness: float  # from 0 for a word or two, to 1 for a sentence
    change: ChangeQuery | None = None
    is_brief: bool = False  # It names an action that is over in a moment, such as a jump.

    def own_scale(self, evidence: Vectors | np.float32) -> Vectors:
        """Evidence in this query's own deviations, as the grounder reads it."""
        return np.asarray(evidence / self.deviation**_OWN_DEVIATION, np.float32)


@dataclass(frozen=True)
class Calibration:
    """The evidence that scores 0.5, and the logits that each unit beyond it adds.

    A single word must reach a fixed raw similarity, so that a common thing such as "man" needs no
    more than a rare one. A sentence that is similar to much of the reference footage, or whose
    similarity varies much over it, must reach more.
    """

    gain: float
    word: float
    sentence: float
    per_unrelated: float  # what a sentence's cut-off gains for each unit of `Query.unrelated`
    per_log_deviation: float  # and for each unit of the logarithm of `Query.deviation`


@dataclass(frozen=True)
class Reference:
    centre: Vectors  # the mean of standardised footage
    # The length of `footage_axes @ direction` is the deviation of footage along that direction.
    footage_axes: Vectors
    mean_text: Vectors
    text_axes: Vectors  # likewise for the vocabulary, scaled to give 1 for a usual picture
    languages: Vectors  # from `language_axes`
    blanks: Vectors  # pictures of nothing
    blank_penalty: float  # the evidence that they lose, so that no scene matches them
    spread: float  # one minus the similarity of two unrelated frames
    usual_deviation: float
    calibration: Calibration
    flicker_axes: Vectors | None = None  # for `steadied`; None if no moving footage was measured

    @classmethod
    def of_footage(
        cls, shots: Sequence[Vectors], texts: Vectors, languages: Vectors, blanks: Vectors
    ) -> "Reference":
        """Not yet calibrated. `shots` has each shot's frames, and `texts` is the vocabulary."""
        frames = np.concatenate(shots)
        mean_text, text_axes = texts.mean(axis=0), _axes(texts)
        text_axes /= np.linalg.norm(frames @ text_axes.T, axis=1).mean()
        standard = _standardised(frames, text_axes)
        steps = np.concatenate([np.diff(_standardised(shot, text_axes), axis=0) for shot in shots])
        footage_axes, flicker_axes = _axes(standard), _flicker_axes(steps) if len(steps) else None
        directions = _steadied(texts - _STANDARDISED * mean_text, flicker_axes)
        return cls(
            centre=standard.mean(axis=0),
            footage_axes=footage_axes,
            mean_text=mean_text,
            text_axes=text_axes,
            languages=languages,
            blanks=blanks,
            blank_penalty=0,
            spread=float(frames.var(axis=0).sum()),
            usual_deviation=float(np.linalg.norm(directions @ footage_axes.T, axis=1).mean()),
            calibration=Calibration(1, 0, 0, 0, 0),
            flicker_axes=flicker_axes,
        )

    def calibrated(self, calibration: Calibration, embed: Embed) -> "Reference":
        done = dataclasses.replace(self, calibration=calibration)
        blanks = self.standardised(self.blanks)
        margins = [
            (blanks @ query.direction).max() - query.unrelated - query.cut_off
            for query in done.queries(Texts.of(_PLAIN_SCENES, embed))
        ]
        return dataclasses.replace(done, blank_penalty=max(0.0, float(max(margins))) + 1)

    def standardised(self, pictures: Vectors) -> Vectors:
        return _standardised(pictures, self.text_axes)

    def steadied(self, directions: Vectors) -> Vectors:
        """With less of the parts along which embeddings flicker."""
        return _steadied(directions, self.flicker_axes)

    def are_blank(self, pictures: Vectors) -> NDArray[np.bool_]:
        nearest = (unit(pictures) @ self.blanks.T).max(axis=1)
        return np.asarray(1 - nearest < _BLANK_DISTANCE * self.spread)

    def distances(self, frames: Vectors) -> Vectors:
        """Between all frames of each window, where 1 is the distance between unrelated frames."""
        frames = unit(frames)
        return np.asarray((1 - frames @ frames.swapaxes(-1, -2)) / self.spread, np.float32)

    def queries(self, texts: Texts) -> list[Query]:
        offsets = (texts.vectors - self.mean_text) @ self.languages.T @ self.languages
        centred = unit(texts.vectors - _LANGUAGE_REMOVED * offsets) - _STANDARDISED * self.mean_text
        directions = np.asarray(self.steadied(centred) / self.usual_deviation, np.float32)
        # For one query, `@` would wake BLAS threads that then spin for longer than a search takes.
        deviations = np.linalg.norm(np.vecdot(directions[:, None], self.footage_axes), axis=1)
        unrelated, fitted = np.vecdot(directions, self.centre), self.calibration
        as_sentences = (
            fitted.sentence
            + fitted.per_unrelated * unrelated
            + fitted.per_log_deviation * np.log(deviations)
        )
        cut_offs = texts.fullness * as_sentences + (1 - texts.fullness) * (fitted.word - unrelated)
        cut_offs -= _RELIEF_PER_OFFSET * (np.linalg.norm(offsets, axis=1) - _ENGLISH_OFFSET).clip(0)
        numbers = np.stack([unrelated, deviations, cut_offs, texts.fullness], axis=1).tolist()
        return [Query(direction, *own) for direction, own in zip(directions, numbers, strict=True)]

    @classmethod
    def from_bytes(cls, data: bytes) -> "Reference":
        try:
            arrays: dict[str, Any] = safetensors.numpy.load(data)
            numbers = json.loads(arrays.pop("numbers").tobytes())
            numbers["calibration"] = Calibration(**numbers["calibration"])
            return cls(
                **{name: array.astype(np.float32) for name, array in arrays.items()}, **numbers
            )
        except (KeyError, TypeError, ValueError, safetensors.SafetensorError):
            raise VindexError(
                "The reference statistics were not written by `vindex train`, or are damaged."
            ) from None

    def to_bytes(self) -> bytes:
        values = dataclasses.asdict(self)
        arrays = {
            name: np.ascontiguousarray(values.pop(name), np.float16)
            for name in list(values)
            if isinstance(values[name], np.ndarray)
        }
        numbers = np.frombuffer(json.dumps(values).encode(), np.uint8)
        return safetensors.numpy.save({**arrays, "numbers": numbers})


def _standardised(pictures: Vectors, text_axes: Vectors) -> Vectors:
    """Shortens the pictures whose similarities vary most over the vocabulary."""
    pictures = unit(pictures)
    deviations = np.linalg.norm(pictures @ text_axes.T, axis=-1, keepdims=True)
    return np.asarray(pictures / deviations.clip(0.25) ** _STANDARDISED, np.float32)


def _flicker_axes(steps: Vectors) -> Vectors:
    """The main axes of steps within shots. Each one's squared length is the share to remove."""
    axes = _axes(steps)
    variances = np.vecdot(axes, axes)[:, None]
    return np.asarray(axes / np.sqrt(variances + _FLICKER_HALVED * steps.var(axis=0).mean()))


def _steadied(directions: Vectors, axes: Vectors | None) -> Vectors:
    if axes is None:
        return directions
    along = np.vecdot(directions[..., None, :], axes)
    return np.asarray(directions - np.einsum("...a,ad->...d", along, axes), np.float32)


def _axes(vectors: Vectors) -> Vectors:
    """The main axes of their covariance, each as long as the deviation along it."""
    variances, axes = np.linalg.eigh(np.cov(vectors.T))
    return np.asarray((axes * np.sqrt(variances.clip(0)))[:, -RANK:].T, np.float32)
