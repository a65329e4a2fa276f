"""Feature projection, and the interaction of video and sentence (eqs. 1 and 2)."""

from torch import Tensor, nn

from vindex.eatr.config import ModelConfig
from vindex.eatr.layers import Attention, FeedForward, Residual, mlp


def projection(dimension: int, config: ModelConfig) -> nn.Module:
    if config.aligned:  # These inputs come standardised, and their size is the signal.
        return mlp(dimension, config.width, config.width)
    return nn.Sequential(
        nn.LayerNorm(dimension),
        nn.Dropout(config.input_dropout),
        nn.Linear(dimension, config.width),
        nn.ReLU(),
        nn.LayerNorm(config.width),
        nn.Dropout(config.input_dropout),
        nn.Linear(config.width, config.width),
    )


class EncoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.attention, self.residual = Attention(config), Residual(config)
        self.feedforward = FeedForward(config)

    def forward(self, tokens: Tensor, places: Tensor, mask: Tensor) -> Tensor:
        placed = tokens + places
        result: Tensor = self.feedforward(
            self.residual(tokens, self.attention(placed, placed, tokens, mask))
        )
        return result
