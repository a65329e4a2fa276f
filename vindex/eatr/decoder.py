"""Moment reasoning: slots take in the sentence, read the video and refine spans (section 3.4)."""

import functools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from vindex.eatr.config import ModelConfig
from vindex.eatr.layers import (
    MASKED,
    Attention,
    FeedForward,
    Residual,
    attend,
    mlp,
    sine,
    split_heads,
)
from vindex.eatr.spans import to_edges


class Memory(NamedTuple):
    """The video after it has met the sentence."""

    frames: Tensor  # (batch, frame, width)
    places: Tensor  # their position encodings
    positions: Tensor  # (batch, frame): their centres, in 0..1
    mask: Tensor

    def mean(self, values: Tensor, start: Tensor, end: Tensor) -> Tensor:
        """For each slot, the mean of per-frame values between two positions, with soft ends."""
        sharp = 4 * int(self.positions.shape[1])
        at = self.positions[:, None]
        begun = ((at - start[..., None]) * sharp).sigmoid()
        lasting = ((end[..., None] - at) * sharp).sigmoid()
        weights = begun * lasting * self.mask[:, None]
        return weights / (weights.sum(dim=-1, keepdim=True) + 0.1) @ values


class Fusion(nn.Module):
    """Strengthens the slots that fit the sentence (eqs. 12 to 14), or an ablation of table 4."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.kind, self.scalar_gate = config.fusion, config.scalar_gate
        self.residual = Residual(config)
        if self.kind in ("gated", "attention"):
            self.read = nn.Sequential(*(nn.Linear(config.width, config.width) for _ in range(2)))
        if self.kind == "gated":
            self.mix = Attention(config)
        if self.kind in ("gated", "concat"):
            self.linear = nn.Linear(config.width * (1 + (self.kind == "concat")), config.width)

    def gate(self, slots: Tensor, read: Tensor) -> Tensor:
        product = slots * read
        logits = product.sum(dim=-1, keepdim=True) if self.scalar_gate else product
        return logits.sigmoid()  # eq. 13

    def forward(self, slots: Tensor, sentence: Tensor) -> Tensor:
        """`sentence` has a row for each slot."""
        if self.kind == "add":
            update = sentence
        elif self.kind == "concat":
            update = self.linear(torch.cat([slots, sentence], dim=-1))
        else:
            # Eq. 12. Attention over one key has weight 1, which leaves its two projections.
            update = read = self.read(sentence)
            if self.kind == "gated":
                joined = slots + read
                mixed = self.mix(joined, joined, joined)
                update = self.linear(self.gate(slots, read) * mixed)  # eq. 14
        result: Tensor = self.residual(slots, update)
        return result


class ModulatedAttention(nn.Module):
    """DAB-DETR's cross-attention: content and position are matched apart, and then added."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.query, self.key, self.value, self.out, self.query_place, self.key_place = (
            nn.Linear(config.width, config.width) for _ in range(6)
        )
        self.scale = mlp(config.width, config.width, config.width + 1)

    def forward(self, slots: Tensor, spans: Tensor, memory: Memory) -> Tensor:
        config, scale = self.config, self.scale(slots)
        # A wide span flattens its positional attention, and a narrow one sharpens it.
        focus = scale[..., -1:].sigmoid() / spans[..., 1:].clamp(min=0.05)
        place = sine(spans[..., 0], config.width, config.aligned) * scale[..., :-1] * focus

        def both(content: Tensor, position: Tensor) -> Tensor:
            return torch.cat(
                [split_heads(content, config.heads), split_heads(position, config.heads)], dim=-1
            )

        query = both(self.query(slots), self.query_place(place))
        key = both(self.key(memory.frames), self.key_place(memory.places))
        value = split_heads(self.value(memory.frames), config.heads)
        result: Tensor = self.out(attend(query, key, value, memory.mask))
        return result


class DecoderLayer(nn.Module):
    def __init__(self, config: ModelConfig, fuses: bool) -> None:
        super().__init__()
        self.among_slots, self.among_residual = Attention(config), Residual(config)
        self.fusion = Fusion(config) if fuses and config.fusion != "none" else None
        self.cross = ModulatedAttention(config)
        self.cross_residual = Residual(config)
        self.surroundings = nn.Linear(3 * config.width, config.width) if config.aligned else None
        self.feedforward = FeedForward(config)

    def forward(
        self, slots: Tensor, places: Tensor, spans: Tensor, sentence: Tensor, memory: Memory
    ) -> Tensor:
        placed = slots + places
        slots = self.among_residual(slots, self.among_slots(placed, placed, placed))  # eq. 11
        if self.fusion:
            slots = self.fusion(slots, sentence)
        update = self.cross(slots, spans, memory)
        if self.surroundings:  # what lies just before the span, in it, and just after
            start, end = to_edges(spans).unbind(dim=-1)
            parts = [(start - 0.08, start), (start, end), (end, end + 0.08)]
            update = update + self.surroundings(
                torch.cat([memory.mean(memory.frames, *p) for p in parts], dim=-1)
            )
        result: Tensor = self.feedforward(self.cross_residual(slots, update))
        return result


class EdgePointer(nn.Module):
    """For each slot, the log-probability of every run of frames, in `triu_indices` order.

    At cuts it is sharp. In a single take it stays broad, which a regressed span cannot say.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.query = nn.Linear(config.width, 3 * 16)
        self.key = mlp(config.width, config.width, 3 * 16)
        self.shape = nn.Linear(config.width, 4)

    def forward(self, slots: Tensor, spans: Tensor, memory: Memory) -> Tensor:
        query = split_heads(self.query(slots), 3)
        key = split_heads(self.key(memory.frames), 3)
        # Each is (batch, slot, frame).
        starts, ends, belongs = (query @ key.transpose(-1, -2) / 4).unbind(dim=1)
        start_pull, end_pull, length_pull, stretch = (
            self.shape(slots).clamp(-5, 4)[..., None].unbind(dim=2)
        )
        away = 4 * (memory.positions[:, None, None] - to_edges(spans)[..., None]).abs()
        gathered = belongs.cumsum(dim=-1) / 4
        absent = (~memory.mask)[:, None] * MASKED
        first = starts - start_pull.exp() * away[:, :, 0] - gathered + belongs / 4 + absent
        last = ends - end_pull.exp() * away[:, :, 1] + gathered + absent
        # Without a view on the length, doubt between two places would favour the span over both.
        count = int(memory.mask.shape[1])
        misfit = (torch.arange(1.0, count + 1, device=slots.device).log() - 2 - stretch) ** 2
        terms = torch.cat([first, last, -misfit * length_pull.exp()], dim=-1)
        result: Tensor = (terms @ _terms_of_spans(count, terms.device)).log_softmax(dim=-1)
        return result


@functools.cache
def _terms_of_spans(count: int, device: torch.device) -> Tensor:
    """Sums a span's three terms: those of its first frame, its last frame and its length."""
    first, last = np.triu_indices(count)
    table = np.eye(count, dtype=np.float32)
    return torch.from_numpy(
        np.concatenate([table[:, first], table[:, last], table[:, last - first]])
    ).to(device)
