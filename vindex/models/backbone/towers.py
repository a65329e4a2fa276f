"""An open_clip model's two towers, as torch modules with plain inputs and unit-length outputs."""

from typing import Any

import open_clip
import torch
from torch import Tensor, nn
from torch.nn import functional

from vindex.models.backbone import merging


class ImageTower(nn.Module):
    """uint8 pictures (batch, height, width, rgb) to vectors. Takes over the model's own tower."""

    mean: Tensor
    gain: Tensor

    def __init__(self, visual: Any, mean: list[float], std: list[float]) -> None:
        super().__init__()
        self.visual = merging.MergingTower(visual) if merging.suits(visual) else visual
        self.register_buffer("mean", 255 * torch.tensor(mean)[:, None, None], persistent=False)
        self.register_buffer("gain", 1 / (255 * torch.tensor(std)[:, None, None]), persistent=False)
        if (
            type(visual) is open_clip.transformer.VisionTransformer
            and visual.pool_type == "tok"
            and visual.attn_pool is None
            and type(visual.transformer.resblocks[-1])
            is open_clip.transformer.ResidualAttentionBlock
        ):
            visual.transformer.resblocks[-1] = _ClassTokenOnly(visual.transformer.resblocks[-1])

    def forward(self, pixels: Tensor) -> Tensor:
        scaled = (pixels.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) * self.gain
        looks = self.visual(scaled)
        if isinstance(looks, tuple):  # A captioning model's tower also gives its tokens.
            looks = looks[0]
        return functional.normalize(looks.float(), dim=-1)


class _ClassTokenOnly(nn.Module):
    """The last block, without the work for the tokens that nothing reads."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.block = block

    def forward(self, tokens: Tensor, attn_mask: None = None) -> Tensor:
        block = self.block
        normed = block.ln_1(tokens)
        first = tokens[:, :1] + block.ls_1(block.attention(normed[:, :1], normed, normed))
        result: Tensor = first + block.ls_2(block.mlp(block.ln_2(first)))
        return result


class TextTower(nn.Module):
    """Token ids (batch, token) to a vector for each sentence and one for each token.

    The table of tokens may be most of its weight, and a query needs only a few rows of that. So the
    caller looks those up, and the table is taken out of the model.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        tables = (part for part in model.modules() if isinstance(part, nn.Embedding))
        self._lookup = max(tables, key=lambda part: part.num_embeddings)
        self.table = self._lookup.weight.data.half()
        self._lookup.weight.data = self._lookup.weight.data[:1].clone()  # frees the rest
        # A causal tower read at the end-of-text token gives the same vector without the padding.
        self.needs_padding = not (
            type(model) is open_clip.CLIP
            and model.attn_mask is not None
            and model.text_pool_type == "argmax"
            and isinstance(model.text_projection, Tensor)
        )

    def forward(self, tokens: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        vars(self._lookup)["forward"] = lambda _: rows
        model, length = self.model, tokens.shape[1]
        if self.needs_padding:
            sentence = model.encode_text(tokens, normalize=True)
            return sentence, sentence[:, None]
        words = model.token_embedding(tokens) + model.positional_embedding[:length]
        words = model.ln_final(
            model.transformer(words, attn_mask=model.attn_mask[:length, :length])
        )
        return functional.normalize(words[:, -1] @ model.text_projection, dim=-1), words
