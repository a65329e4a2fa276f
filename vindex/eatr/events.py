"""Event reasoning: what a video is made of, found without any query (section 3.3)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vindex.eatr.config import ModelConfig
from vindex.eatr.layers import Attention, Residual
from vindex.eatr.spans import from_edges

_SIDES = torch.tensor([1.0, 1.0, 0.0, -1.0, -1.0])
CONTRASTIVE_KERNEL = torch.outer(_SIDES, _SIDES)  # eq. 18


class SlotAttention(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width, self.iterations = config.width, config.iterations
        self.frame_norm, self.slot_norm, self.update_norm = (nn.LayerNorm(width) for _ in range(3))
        self.w1, self.w2, self.w3, self.w4 = (nn.Linear(width, width, bias=False) for _ in range(4))

    def forward(self, slots: Tensor, frames: Tensor, mask: Tensor) -> Tensor:
        keys, values = self.w1(self.frame_norm(frames)), self.w3(frames)  # eq. 4
        for _ in range(self.iterations):
            scores = (
                keys @ self.w2(self.slot_norm(slots)).transpose(1, 2) * int(keys.shape[-1]) ** -0.5
            )
            # Softmax over slots, not frames, so that slots compete for each frame (eq. 5).
            attention = scores.softmax(dim=-1) * mask[..., None]  # (batch, frame, slot)
            weights = attention / (attention.sum(dim=1, keepdim=True) + 1e-8)
            update = weights.transpose(1, 2) @ values + slots
            slots = self.w4(self.update_norm(update)) + update  # eq. 6
        return slots


class CrossAttentionSlots(nn.Module):
    """The ablation of table A1: each slot reads the frames without regard to the others."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.attention = nn.ModuleList(Attention(config) for _ in range(config.iterations))
        self.residual = nn.ModuleList(Residual(config) for _ in range(config.iterations))

    def forward(self, slots: Tensor, frames: Tensor, mask: Tensor) -> Tensor:
        for attention, residual in zip(self.attention, self.residual, strict=True):
            slots = residual(slots, attention(slots, frames, frames, mask))
        return slots


def boundary_scores(similarity: Tensor) -> Tensor:
    """The contrastive kernel, slid down the diagonal of a self-similarity matrix."""
    near = (torch.arange(len(similarity))[:, None] + torch.arange(-2, 3)).clamp(
        0, len(similarity) - 1
    )
    return (similarity[near[:, :, None], near[:, None]] * CONTRASTIVE_KERNEL).sum(dim=(1, 2))


def pseudo_events(similarity: Tensor) -> Tensor:
    """Spans that tile a video, cut where its boundary score peaks above the mean (appendix A)."""
    scores, length = boundary_scores(similarity), len(similarity)
    padded = functional.pad(scores, (1, 1), value=-torch.inf)
    # The frames on both sides of a clean cut score the same. The later one starts the event.
    peaks = (
        (scores > scores.mean() + 1e-5)
        & (scores >= padded[:-2] - 1e-5)
        & (scores > padded[2:] + 1e-5)
    )
    peaks[0] = True
    edges = torch.cat([peaks.nonzero()[:, 0], torch.tensor([length])]) / length
    return from_edges(edges.unfold(0, 2, 1))
