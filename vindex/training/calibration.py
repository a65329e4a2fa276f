"""Fits the few weights that turn a proposal's clues into a score, on simulated libraries."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from vindex.eatr.fit import Examples
from vindex.eatr.model import EaTR
from vindex.media.video import WINDOW
from vindex.models.grounder import CLUES, LEAST_BELIEF
from vindex.models.grounder.network import EventGraph, MomentGraph
from vindex.models.grounder.proposals import Proposer
from vindex.models.grounder.reference import RANKING
from vindex.models.grounder.runtime import worth_keeping
from vindex.models.vectors import Vectors
from vindex.training.simulate import Simulator

_LIBRARIES, _QUERIES_PER_CLIP, _SHORTLIST = 3, 3, 8
_ABSENT_SHARE = 0.15
# Of right first hits, this share scores 0.5 or more. The promise is 90%, but on other footage,
# where the learnt correction is worth less.
_KEPT = 0.95
_TRUSTED_BELIEF = 1.4  # by cross-validation; the default grounder's weight is about 0.4

Trial = tuple[Vectors, NDArray[np.float64]]  # one query's proposals: their clues, and their IoU


def fit_ranker(model: EaTR, simulators: Sequence[Simulator], seed: int) -> list[float]:
    """A weight for each of CLUES, then the offset."""
    random = np.random.default_rng(seed)
    trials = [
        trial
        for simulator in list(simulators) * _LIBRARIES
        for trial in _trials(model, simulator, random)
    ]
    clues = np.zeros((len(trials), max(len(iou) for _, iou in trials), len(CLUES) + 1))
    overlaps = np.zeros(clues.shape[:2])
    for row, (values, iou) in enumerate(trials):
        clues[row, : len(iou), :-1] = values
        clues[row, : len(iou), -1] = 1
        overlaps[row, : len(iou)] = iou
    real, right = clues[..., -1] > 0, overlaps >= 0.5

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        """Logistic regression on whether a proposal is right."""
        logits = clues[real] @ weights
        surprise = np.logaddexp(0, logits).sum() - logits[right[real]].sum()
        return surprise / len(trials), (expit(logits) - right[real]) @ clues[real] / len(trials)

    weights = minimize(loss, np.zeros(len(CLUES) + 1), jac=True, method="L-BFGS-B").x
    logits = np.where(real, clues @ weights, -np.inf)
    is_right = overlaps[np.arange(len(trials)), logits.argmax(axis=1)] >= 0.3
    weights[-1] -= np.quantile(logits.max(axis=1)[is_right], 1 - _KEPT)
    return [round(float(weight), 4) for weight in weights]


@torch.no_grad()
def trust_decoder(model: EaTR, examples: Examples, ranker: Sequence[float]) -> list[float]:
    """A fine-tuned decoder knows its footage, so it gets more say. Its usual score stays put."""
    random = np.random.default_rng(0)
    video, sentence, _ = examples.batch(random.permutation(len(examples))[:256].tolist(), random)
    _, beliefs = Proposer().pick(model(video, sentence), video.mask)
    weights = list(ranker)
    more = max(0, _TRUSTED_BELIEF - weights[CLUES.index("belief")])
    weights[CLUES.index("belief")] += more
    weights[-1] -= more * float(beliefs[:, 0].clamp(LEAST_BELIEF, 1).log().median())
    return weights


@torch.no_grad()
def _trials(model: EaTR, simulator: Simulator, random: np.random.Generator) -> Iterator[Trial]:
    order, reference = random.permutation(len(simulator.clips)).tolist(), simulator.reference
    frames = np.zeros((len(order), WINDOW, len(reference.mean)), np.float32)
    places, video, at = {}, 0, 0
    for clip in order[round(_ABSENT_SHARE * len(order)) :]:
        excerpt = simulator.excerpt(clip, random)[: WINDOW // 2 + 6]
        video, at = (video, at) if at + len(excerpt) <= WINDOW else (video + 1, 0)
        frames[video, at : at + len(excerpt)] = excerpt
        places[clip] = video, at, at + len(excerpt)
        at += len(excerpt)
    frames = frames[: video + 1]
    mask = np.asarray(frames.any(axis=-1))
    distances = torch.from_numpy(reference.distances(frames))
    masks = torch.from_numpy(mask)
    slots, _ = EventGraph(model)(distances, masks)
    graph = MomentGraph(model)
    fixed = (reference.mean, reference.bank, reference.spread)
    for clip in order:
        video, true_first, true_stop = places.get(clip, (-1, 0, 1))
        for probes in random.permutation(simulator.probes[clip])[:_QUERIES_PER_CLIP]:
            evidence = (frames @ probes[RANKING] - reference.mean @ probes[RANKING]) * mask
            best = np.argsort(-(evidence[:, 1:] + evidence[:, :-1]).max(axis=1))[:_SHORTLIST]
            found = graph(
                torch.from_numpy(frames[best]),
                masks[best],
                slots[best],
                *map(torch.from_numpy, (probes, *fixed)),
            )
            first, stop, belief, _, clues = (values.numpy() for values in found)
            shared = (np.minimum(stop, true_stop) - np.maximum(first, true_first)).clip(0)
            iou = shared / (np.maximum(stop, true_stop) - np.minimum(first, true_first))
            yield (
                clues[worth_keeping(belief)],
                (iou * (best[:, None] == video))[worth_keeping(belief)],
            )
