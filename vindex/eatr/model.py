"""The whole model. Finding events and grounding are separate, so that slots can be stored."""

import itertools
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vindex.eatr.config import ModelConfig
from vindex.eatr.decoder import DecoderLayer, EdgePointer, Memory
from vindex.eatr.encoder import EncoderLayer, projection
from vindex.eatr.events import CrossAttentionSlots, SlotAttention
from vindex.eatr.layers import MASKED, mlp, sine
from vindex.eatr.spans import nudge, to_edges


class Video(NamedTuple):
    features: Tensor  # (batch, frame, video_dimension)
    positions: Tensor  # (batch, frame): centres, in 0..1
    mask: Tensor
    content: Tensor | None = None  # (batch, frame, content_dimension); only the slots read it


class Sentence(NamedTuple):
    features: Tensor  # (batch, word, text_dimension); aligned: a row for each frame
    mask: Tensor


class Prediction(NamedTuple):
    events: Tensor  # (batch, slot, 2)
    spans: Tensor  # (layer, batch, slot, 2)
    confidence: Tensor  # (layer, batch, slot), as logits
    saliency: Tensor  # (batch, frame)
    edges: Tensor | None  # (batch, slot, run of frames); aligned models only


class EaTR(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.video_projection = projection(config.video_dimension, config)
        self.text_projection = projection(config.text_dimension, config)
        self.content_projection = (
            nn.Linear(config.content_dimension, width, bias=False)
            if config.content_dimension
            else None
        )
        self.encoder = nn.ModuleList(EncoderLayer(config) for _ in range(config.depth))
        self.saliency = nn.Linear(width, 1)

        reasoners = {"slot": SlotAttention, "cross_attention": CrossAttentionSlots}
        reasoner = reasoners.get(config.event_reasoning)
        self.reasoner = reasoner(config) if reasoner else None
        self.first_slots = nn.Parameter(torch.randn(config.slots, width))
        self.event_head = mlp(width, width, width, 2)
        # Slots start spread over the video, which spares training the search for that arrangement.
        centres = (torch.arange(config.slots) + 0.5) / config.slots
        self.first_spans = nn.Parameter(
            torch.stack([centres, torch.full_like(centres, 0.2)], dim=1).logit()
        )

        self.place = mlp(2 * width, width, width)
        self.decoder = nn.ModuleList(
            DecoderLayer(config, fuses=i == 0) for i in range(config.depth)
        )
        self.span_head = mlp(width, width, width, 2)
        # The paper's earlier layers each have their own head for offsets. The variant shares one.
        earlier = range(0 if config.aligned else config.depth - 1)
        self.offset_heads = nn.ModuleList(mlp(width, width, width, 2) for _ in earlier)
        self.confidence = nn.Linear(width, 1)
        self.pointer = EdgePointer(config) if config.aligned else None

    def forward(self, video: Video, sentence: Sentence) -> Prediction:
        return self.ground(video, self.find_slots(video), sentence)

    def find_slots(self, video: Video) -> Tensor:
        slots = self.first_slots[None].expand(video.mask.shape[0], -1, -1)
        if self.reasoner is None:
            return torch.zeros_like(slots)
        frames = self.video_projection(video.features) + self._sine(video.positions)  # eq. 1
        if self.content_projection:
            frames = frames + self.content_projection(video.content)
        result: Tensor = self.reasoner(slots, frames, video.mask)
        return result

    def event_spans(self, slots: Tensor) -> Tensor:
        result: Tensor = (self.first_spans + self.event_head(slots)).sigmoid()  # eq. 7
        return result

    def ground(self, video: Video, slots: Tensor, sentence: Sentence) -> Prediction:
        words = self.text_projection(sentence.features)
        memory = self.encode(video, words, sentence.mask)
        spans = events = self.event_spans(slots)
        if self.config.aligned:
            whole = memory.mean(words, *to_edges(events).unbind(dim=-1))
        else:
            whole = (
                (words + (~sentence.mask)[..., None] * MASKED)
                .amax(dim=1, keepdim=True)
                .expand_as(slots)
            )
        layers = []
        heads = itertools.chain(self.offset_heads, itertools.repeat(self.span_head))
        for layer, head in zip(self.decoder, heads, strict=False):
            places = self.place(self._sine(spans).flatten(-2))  # eq. 10
            slots = layer(slots, places, spans, whole, memory)
            spans = nudge(spans, head(slots))
            layers.append((spans, self.confidence(slots)[..., 0]))
            spans = spans.detach()
        all_spans, confidence = (torch.stack(values) for values in zip(*layers, strict=True))
        edges = self.pointer(slots, spans, memory) if self.pointer else None
        return Prediction(
            events, all_spans, confidence, self.saliency(memory.frames)[..., 0], edges
        )

    def encode(self, video: Video, words: Tensor, word_mask: Tensor) -> Memory:
        """Eq. 2. Evidence that is aligned with the frames is added to them, not appended."""
        frame_places = places = self._sine(video.positions)
        tokens, mask = self.video_projection(video.features), video.mask
        if self.config.aligned:
            tokens = tokens + words
        else:
            tokens = torch.cat([tokens, words], dim=1)
            mask = torch.cat([mask, word_mask], dim=1)
            places = torch.cat([places, torch.zeros_like(words)], dim=1)
        for layer in self.encoder:
            tokens = layer(tokens, places, mask)
        return Memory(
            tokens[:, : int(video.mask.shape[1])], frame_places, video.positions, video.mask
        )

    def _sine(self, positions: Tensor) -> Tensor:
        return sine(positions, self.config.width, self.config.aligned)
