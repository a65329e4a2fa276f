"""Arithmetic on spans."""

import torch
from torch import Tensor


def to_edges(spans: Tensor) -> Tensor:
    centre, width = spans[..., 0], spans[..., 1]
    return torch.stack([centre - width / 2, centre + width / 2], dim=-1)


def from_edges(edges: Tensor) -> Tensor:
    return torch.stack([edges.mean(dim=-1), edges[..., 1] - edges[..., 0]], dim=-1)


def generalized_iou(spans: Tensor, other: Tensor) -> Tensor:
    """IoU, less the share of the enclosing span that neither covers. Shapes broadcast."""
    a, b = to_edges(spans), to_edges(other)
    early, late = torch.minimum(a, b), torch.maximum(a, b)
    shared = (early[..., 1] - late[..., 0]).clamp(min=0)
    union = (spans[..., 1] + other[..., 1] - shared).clamp(min=1e-8)
    hull = (late[..., 1] - early[..., 0]).clamp(min=1e-8)
    return shared / union - (hull - union) / hull


def nudge(spans: Tensor, offset: Tensor) -> Tensor:
    """Move spans in logit space, so that they stay inside 0..1."""
    inside = spans.clamp(1e-3, 1 - 1e-3)
    return ((inside / (1 - inside)).log() + offset).sigmoid()
