"""Making transformers' Hiera, which is SAM 2's image encoder, quicker. Its results stay the same."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from mqc.saliency.blocks import attention


class _Attention(nn.Module):
    """transformers' layer computes all attention weights twice, and throws one set away."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.qkv, self.proj = layer.qkv, layer.proj
        self._heads, self._stride = layer.num_attention_heads, layer.query_stride

    def forward(self, hidden_states: Tensor, **_: object) -> Tensor:
        """(windows, h, w, C). With a stride, the queries are pooled, and so the output is smaller."""
        queries, keys, values = self.qkv(hidden_states).chunk(3, 3)
        if self._stride:
            queries = functional.max_pool2d(queries.permute(0, 3, 1, 2), self._stride).permute(0, 2, 3, 1)
        parts = (each.flatten(1, 2).unflatten(2, (self._heads, -1)).transpose(1, 2) for each in (queries, keys, values))
        mixed: Tensor = self.proj(attention(*parts).reshape(queries.shape))
        return mixed


def quicken(backbone: Any) -> None:
    for block in backbone.blocks:
        block.attn = _Attention(block.attn)
    backbone._get_pos_embed = cache(torch.no_grad()(backbone._get_pos_embed))
