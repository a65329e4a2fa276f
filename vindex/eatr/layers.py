"""Building blocks. A mask is True where there is data."""

import itertools
import math

import torch
from torch import Tensor, nn

from vindex.eatr.config import ModelConfig

MASKED = -1e4


def sine(positions: Tensor, width: int, aligned: bool) -> Tensor:
    """Sinusoidal encoding of positions in 0..1: DETR's, or one that tells single frames apart."""
    steps = torch.arange(width // 2, device=positions.device) / (width // 2)
    turns = 0.25 * 48**steps if aligned else 10_000**-steps
    angles = 2 * math.pi * positions[..., None] * turns
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None) -> Tensor:
    """(batch, head, position, channel) in; heads joined on the way out."""
    scores = query @ key.transpose(-1, -2) * int(query.shape[-1]) ** -0.5
    if mask is not None:
        scores = scores + (~mask)[:, None, None] * MASKED
    read = torch.matmul(scores.softmax(dim=-1), value).transpose(1, 2)
    return read.reshape(-1, int(read.shape[1]), int(read.shape[2] * read.shape[3]))


def split_heads(values: Tensor, heads: int) -> Tensor:
    length, width = map(int, values.shape[1:])  # As plain numbers, they export as constants.
    return values.reshape(-1, length, heads, width // heads).transpose(1, 2)


class Attention(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.query, self.key, self.value, self.out = (
            nn.Linear(config.width, config.width) for _ in range(4)
        )

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None
    ) -> Tensor:
        q, k, v = (
            split_heads(x, self.heads)
            for x in (self.query(query), self.key(key), self.value(value))
        )
        result: Tensor = self.out(attend(q, k, v, mask))
        return result


class Residual(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.dropout = nn.Dropout(config.dropout)
        self.norm = nn.LayerNorm(config.width)

    def forward(self, values: Tensor, update: Tensor) -> Tensor:
        result: Tensor = self.norm(values + self.dropout(update))
        return result


class FeedForward(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.layers = mlp(config.width, config.feedforward, config.width)
        self.residual = Residual(config)

    def forward(self, values: Tensor) -> Tensor:
        result: Tensor = self.residual(values, self.layers(values))
        return result
