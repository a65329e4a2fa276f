"""Hungarian matching and the three losses (eqs. 3, 8, 9 and 15 to 17)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from vindex.eatr.config import LossConfig
from vindex.eatr.model import Prediction
from vindex.eatr.spans import generalized_iou, to_edges


class Targets(NamedTuple):
    moments: Tensor  # (batch, moment, 2), from `stacked`; an example may have none
    events: Tensor  # the pseudo events, likewise
    inside: Tensor  # (batch, frame): frames drawn from within a moment
    outside: Tensor  # and from without


class Match(NamedTuple):
    example: Tensor
    slot: Tensor
    truth: Tensor  # (pair, 2)


def stacked(spans: Sequence[Tensor]) -> Tensor:
    """Pads each example's spans with -1, to make one tensor."""
    return pad_sequence(list(spans), batch_first=True, padding_value=-1)


def span_cost(spans: Tensor, truth: Tensor, config: LossConfig) -> Tensor:
    """C of eqs. 8 and 15."""
    return config.l1 * (spans - truth).abs().sum(dim=-1) + config.iou * (
        1 - generalized_iou(spans, truth)
    )


@torch.no_grad()
def match(
    spans: Tensor, truths: Tensor, config: LossConfig, confidence: Tensor | None = None
) -> Match:
    """The cheapest one-to-one assignment of true spans to slots: eq. 8, or 15 with confidence."""
    counts = (truths[..., 1] >= 0).sum(dim=1).tolist()
    padded = truths.to(spans.device)
    costs = span_cost(spans[:, :, None], padded[:, None], config)  # (batch, slot, truth)
    if confidence is not None:
        costs = costs - config.confidence * confidence.sigmoid()[..., None]
    pairs = [
        linear_sum_assignment(cost[:, :count])
        for cost, count in zip(costs.cpu().numpy(), counts, strict=True)
    ]
    examples = np.repeat(np.arange(len(pairs)), [len(slots) for slots, _ in pairs])
    example = torch.from_numpy(examples).to(spans.device)
    slot, column = torch.from_numpy(np.concatenate(pairs, axis=1)).to(spans.device)
    return Match(example, slot, padded[example, column])


def _mean(values: Tensor) -> Tensor:
    return values.sum() / max(1, len(values))


def saliency_loss(saliency: Tensor, inside: Tensor, outside: Tensor, margin: float) -> Tensor:
    """Eq. 3, over the examples that have frames on both sides."""
    usable = inside.any(dim=1) & outside.any(dim=1)
    within, without = (
        (saliency * m).sum(dim=1) / m.sum(dim=1).clamp(min=1) for m in (inside, outside)
    )
    return _mean((margin + without - within).clamp(min=0)[usable])


def span_loss(spans: Tensor, pairs: Match, config: LossConfig) -> Tensor:
    """Eq. 9, as a mean over the pairs."""
    return _mean(span_cost(spans[pairs.example, pairs.slot], pairs.truth, config))


def moment_loss(spans: Tensor, confidence: Tensor, pairs: Match, config: LossConfig) -> Tensor:
    """Eq. 16. As in DETR, the slots left over are pushed towards no confidence."""
    wanted = torch.zeros_like(confidence)
    wanted[pairs.example, pairs.slot] = 1
    weight = wanted + config.background * (1 - wanted)
    surprise = functional.binary_cross_entropy_with_logits(confidence, wanted, weight)
    return config.confidence * surprise + span_loss(spans, pairs, config)


def edge_loss(edges: Tensor, pairs: Match, length: int) -> Tensor:
    """The negative log-likelihood of each moment's run of frames."""
    first, stop = (to_edges(pairs.truth) * length).round().long().unbind(dim=-1)
    earlier = first * length - first * (first - 1) // 2  # runs that start before it
    return -_mean(edges[pairs.example, pairs.slot, earlier + stop - 1 - first])


def named_losses(prediction: Prediction, targets: Targets, config: LossConfig) -> dict[str, Tensor]:
    """The weighted terms of eq. 17, with the moment loss summed over the decoder's layers."""
    device = prediction.saliency.device
    inside, outside = targets.inside.to(device), targets.outside.to(device)
    saliency = saliency_loss(prediction.saliency, inside, outside, config.margin)
    losses = {"saliency": config.saliency * saliency}
    if config.event:
        events = match(prediction.events, targets.events, config)
        losses["event"] = config.event * span_loss(prediction.events, events, config)
    by_layer = []
    for spans, confidence in zip(prediction.spans, prediction.confidence, strict=True):
        pairs = match(spans, targets.moments, config, confidence)
        by_layer.append(moment_loss(spans, confidence, pairs, config))
    losses["moment"] = torch.stack(by_layer).sum()
    if prediction.edges is not None:
        losses["edges"] = config.edges * edge_loss(prediction.edges, pairs, inside.shape[1])
    return losses
