"""What shapes a model and its training. The defaults are the paper's, for QVHighlights."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ModelConfig:
    video_dimension: int = 2818
    text_dimension: int = 512
    width: int = 256
    heads: int = 8
    feedforward: int = 1024
    depth: int = 3  # T: layers in the encoder, and in the decoder
    slots: int = 10  # N
    iterations: int = 3  # K
    event_reasoning: Literal["slot", "cross_attention", "none"] = "slot"
    fusion: Literal["gated", "attention", "add", "concat", "none"] = "gated"
    scalar_gate: bool = True  # eq. 13; the authors' code gates each channel instead
    dropout: float = 0.1
    input_dropout: float = 0.5
    # The default grounder's variant. The sentence arrives as one row of evidence for each frame,
    # and each slot also points at the frames where its moment starts and ends.
    aligned: bool = False
    content_dimension: int = 0  # of a second description of each frame, for the slots alone


@dataclass(frozen=True)
class LossConfig:
    l1: float = 10.0
    iou: float = 1.0
    confidence: float = 4.0
    background: float = 0.1  # the weight of a slot that matches no moment
    saliency: float = 1.0
    margin: float = 0.2
    event: float = 3.0
    edges: float = 1.0  # aligned models only


@dataclass(frozen=True)
class Schedule:
    epochs: int = 200
    batch: int = 32
    learning_rate: float = 1e-4
    weight_decay: float = 1e-4
    gradient_clip: float = 0.1
    anneal: bool = False  # warm up, then fall to zero along a cosine
    seed: int = 0
