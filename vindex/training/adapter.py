"""Learns a small linear correction to sentence vectors, so that they fit video better.

CLIP was trained on photographs and their alt text. The correction is held close to none, since it
is learnt from a few hundred clips and must do no harm to other footage.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from vindex.models.grounder.proposals import plainness
from vindex.models.grounder.reference import Reference, scaled
from vindex.models.vectors import Vectors, unit
from vindex.training.simulate import Clip

# Chosen by cross-validation over the training clips.
_RESTRAINT, _STEPS = 0.2, 12
_GAIN, _HUB_WEIGHT, _OFFSET = 2.2, 0.45, 8.0  # a stand-in for the ranker, which is fitted later


def fit_correction(clips: Sequence[Clip], plain: Reference, generic: Vectors) -> Vectors:
    """Each pair of caption and clip is judged alone, so that scores compare across sentences."""
    looks = torch.from_numpy(
        unit(np.stack([one.frames.mean(axis=0) for one in clips])) - plain.mean
    )
    captions, bank = (
        torch.from_numpy(plain.directions(sentences))
        for sentences in (np.concatenate([one.captions for one in clips]), generic)
    )
    is_own = torch.eye(len(clips)).repeat_interleave(
        torch.tensor([len(one.captions) for one in clips]), dim=0
    )
    covariance, usual, spread = map(
        torch.from_numpy, (plain.covariance, plain.usual_deviation, plain.spread)
    )
    correction = torch.zeros_like(covariance, requires_grad=True)
    optimizer = torch.optim.LBFGS([correction], max_iter=_STEPS, line_search_fn="strong_wolfe")

    def probes(directions: torch.Tensor) -> Any:
        moved = directions + directions @ correction.T
        return scaled(moved, (moved @ covariance * moved).sum(-1, keepdim=True).sqrt(), usual)

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        hubness, _ = plainness(looks, probes(bank), spread)
        logits = _GAIN * (probes(captions) @ looks.T - _HUB_WEIGHT * hubness) - _OFFSET
        surprise = functional.binary_cross_entropy_with_logits(logits, is_own) * len(clips)
        total = surprise + _RESTRAINT * correction.square().sum()
        torch.autograd.backward(total)
        return total

    optimizer.step(loss)
    return correction.detach().numpy()
