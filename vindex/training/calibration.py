"""Fits the cut-off and the slope of scores, on simulated libraries of the training clips."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from vindex.models.pooling import bias_weights, pool
from vindex.models.reference import Calibration, Query, Reference
from vindex.training.simulate import Asked
from vindex.training.timelines import Clip, Timeline
from vindex.vectors import packing

_LIBRARIES, _LIBRARY_SHARE = 20, 0.4
_EVENT_FRAMES = 5
# Of right first hits, these shares score 0.5 or more.
_KEPT_WORDS, _KEPT_SENTENCES = 0.935, 0.92
# Web captions repeat a few generic sentences, so the fitted slopes are too hard on a common
# sentence. They are moved only this far from those of raw similarity.
_TRUSTED = 0.7

Array = NDArray[np.float64]


def calibrate(
    clips: Sequence[Clip], asked: Sequence[Asked], reference: Reference, seed: int
) -> Calibration:
    random = np.random.default_rng(seed)
    queries = [question.query for question in asked]
    evidence = _best_evidence(clips, queries, reference, random)
    shown, mentioned = np.zeros((2, *evidence.shape), bool)
    for row, question in enumerate(asked):
        shown[row, list(question.clips)] = mentioned[
            row, list(question.clips | question.unsure)
        ] = True

    # A trial is a query's best evidence in a random library. It counts if that hit is right, or if
    # the library holds no answer.
    trials = []
    for _ in range(_LIBRARIES):
        library = random.permutation(len(clips))[: round(_LIBRARY_SHARE * len(clips))]
        rows, first = np.arange(len(asked)), library[evidence[:, library].argmax(axis=1)]
        is_right = mentioned[rows, first] & shown[:, library].any(axis=1)
        counts = is_right | ~mentioned[:, library].any(axis=1)
        trials.append((rows[counts], evidence[rows, first][counts], is_right[counts]))
    rows, best, is_right = (np.concatenate(column) for column in zip(*trials, strict=True))
    unrelated, deviation, fullness = np.array(
        [(query.unrelated, query.deviation, query.fullness) for query in queries]
    )[rows].T

    terms = np.stack([best, unrelated, np.log(deviation)], axis=1)
    gain, *others = _logistic(terms[fullness == 1], is_right[fullness == 1])
    raw = np.array([-1, 0])  # the slopes that would score a sentence by raw similarity, as a word
    slopes = raw + _TRUSTED * (-np.array(others) / gain - raw)
    beyond = (best - terms[:, 1:] @ slopes)[is_right & (fullness == 1)]
    return Calibration(
        gain=float(gain),
        word=float(np.quantile((best + unrelated)[is_right & (fullness == 0)], 1 - _KEPT_WORDS)),
        sentence=float(np.quantile(beyond, 1 - _KEPT_SENTENCES)),
        per_unrelated=float(slopes[0]),
        per_log_deviation=float(slopes[1]),
    )


def _best_evidence(
    clips: Sequence[Clip],
    queries: Sequence[Query],
    reference: Reference,
    random: np.random.Generator,
) -> Array:
    """(query, clip): that of the clip's best event, with other clips on either side of it."""
    order = random.permutation(len(clips))
    reel = Timeline.joined([clips[at].played(len(clips[at].cuts), random) for at in order])
    firsts = np.concatenate([np.arange(*shot, _EVENT_FRAMES) for shot in reel.shots()])
    features = packing.pack(reference.standardised(reel.frames))
    looks, biases = pool(features, np.append(firsts, len(features)), reference)
    starts = np.searchsorted(firsts, [first for _, first, _ in reel.appearances])
    weights = np.stack([np.append(query.direction, bias_weights(query)) for query in queries])
    best: Array = np.maximum.reduceat(weights @ np.hstack([looks, biases]).T, starts, axis=1)
    return best[:, np.argsort(order)]


def _logistic(terms: Array, is_right: NDArray[np.bool_]) -> list[float]:
    """The slopes of a logistic regression in which both outcomes weigh the same."""
    weights = np.where(is_right, 1 / is_right.sum(), 1 / (~is_right).sum())
    signs = np.where(is_right, -1, 1)

    def loss(fitted: Array) -> float:
        surprise = np.logaddexp(0, signs * (terms @ fitted[1:] + fitted[0]))
        return float(weights @ surprise + 1e-4 * fitted[1:] @ fitted[1:])

    return list(minimize(loss, np.zeros(terms.shape[1] + 1)).x[1:])
