"""A SigLIP image tower that merges similar tokens between its blocks, for a third less work.

It follows token merging (Bolya et al., ICLR 2023), but with Ward's criterion on the tokens
themselves, which stays much closer to the whole tower than the cosine of their keys does.
"""

from typing import Any

import torch
from timm.models import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

# How many tokens each block's MLP gets. Early tokens differ mostly by position, so all stay.
_KEPT = (196, 196, 196, 172, 132, 108, 96, 88, 88, 88, 88, 88)
_FAR = 1e30


def suits(visual: Any) -> bool:
    """The numbers of tokens were measured for this shape of tower alone."""
    trunk: Any = getattr(visual, "trunk", None)
    return (
        type(trunk) is VisionTransformer
        and (trunk.global_pool, trunk.num_prefix_tokens) == ("map", 0)
        and (len(trunk.blocks), trunk.patch_embed.num_patches) == (len(_KEPT), _KEPT[0])
    )


class MergingTower(nn.Module):
    def __init__(self, visual: Any) -> None:
        super().__init__()
        self.trunk, self.head = visual.trunk, visual.head

    def forward(self, pictures: Tensor) -> Tensor:
        trunk, count = self.trunk, _KEPT[0]
        tokens = trunk.norm_pre(trunk.patch_embed(pictures) + trunk.pos_embed)
        sizes = torch.ones_like(tokens[..., 0], dtype=torch.float32)  # in patches
        bias = None  # makes attention weigh a token by its size
        for block, kept in zip(trunk.blocks, _KEPT, strict=True):
            tokens = tokens + block.ls1(_attend(block.attn, block.norm1(tokens), count, bias))
            if kept < count:
                (tokens, sizes), count = merged(tokens, sizes, count, kept), kept
                bias = sizes.log().to(tokens.dtype)[:, None, None]
            tokens = tokens + block.ls2(block.mlp(block.norm2(tokens)))
        pooled = trunk.attn_pool(trunk.norm(tokens), bias)
        looks: Tensor = self.head(trunk.head(trunk.fc_norm(pooled)))
        return looks


def merged(tokens: Tensor, sizes: Tensor, count: int, kept: int) -> tuple[Tensor, Tensor]:
    """(batch, count, width) to (batch, kept, width), each the mean of the patches that it holds."""
    exact = tokens.float()  # Squared distances overflow half precision.
    products = exact @ exact.transpose(1, 2)
    lengths = (exact * exact).sum(dim=-1)
    squares = lengths[:, :, None] + lengths[:, None] - 2 * products
    costs = squares * (1 / sizes[:, :, None] + 1 / sizes[:, None]).rsqrt()
    # Of two similar tokens, the later one is merged into the earlier.
    order = torch.arange(count, device=tokens.device)
    later = order - order[:, None]
    staying = costs.masked_fill(later >= 0, _FAR).amin(dim=-1).topk(kept).indices
    costs = costs.masked_fill(later == 0, -_FAR)
    homes = costs.gather(1, staying[:, :, None].expand(-1, -1, count)).argmin(dim=1)
    shares = (homes[:, None] == order[:kept, None]) * sizes[:, None]  # (batch, kept, count)
    sizes = shares.sum(dim=-1)
    return ((shares / sizes[:, :, None]) @ exact).to(tokens.dtype), sizes


def _attend(attention: Any, tokens: Tensor, count: int, bias: Tensor | None) -> Tensor:
    heads, width = attention.num_heads, attention.head_dim
    parts = attention.qkv(tokens).reshape(-1, count, 3, heads, width).permute(2, 0, 3, 1, 4)
    queries, keys, values = parts.unbind()
    mixed = functional.scaled_dot_product_attention(queries, keys, values, bias)
    result: Tensor = attention.proj(mixed.transpose(1, 2).reshape(-1, count, heads * width))
    return result
