"""Layers that both networks use."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mqc.imaging.tensors import rescale


def conv_block(inputs: int, outputs: int, *, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.block = conv_block(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return torch.add(features, self.block(features))


def self_attention(qkv: Tensor, heads: int) -> Tensor:
    """(B, N, 3C) to (B, N, C)."""
    return attention(*torch.unflatten(qkv, 2, (3, heads, -1)).permute(2, 0, 3, 1, 4))


def attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Each (B, heads, N, C / heads), to (B, N, C)."""
    if queries.is_cpu and queries.dtype == torch.bfloat16:  # There, the fused kernel takes three times as long.
        scores = (queries * queries.shape[3] ** -0.5).contiguous() @ keys.contiguous().transpose(2, 3)
        mixed: Tensor = scores.softmax(3) @ values.contiguous()
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values)
    return mixed.transpose(1, 2).flatten(2)


class _EncoderLayer(nn.TransformerEncoderLayer):
    """torch's layer, with the attention above."""

    def __init__(self, channels: int, heads: int) -> None:
        super().__init__(channels, heads, 2 * channels, 0.0, batch_first=True, norm_first=True)

    def forward(self, tokens: Tensor) -> Tensor:  # type: ignore[override]
        attention = self.self_attn
        qkv = functional.linear(self.norm1(tokens), attention.in_proj_weight, attention.in_proj_bias)
        tokens = tokens + attention.out_proj(self_attention(qkv, attention.num_heads))
        return torch.add(tokens, self.linear2(self.linear1(self.norm2(tokens)).relu()))


class GlobalContext(nn.Module):
    """Self-attention over a coarse grid: what is salient depends on everything else in the picture."""

    def __init__(self, *, channels: int, layers: int, heads: int) -> None:
        super().__init__()
        # A convolution supplies position, so that any grid size works.
        self.position = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
        self.layers = nn.Sequential(*(_EncoderLayer(channels, heads) for _ in range(layers)))

    def forward(self, grid: Tensor) -> Tensor:
        tokens: Tensor = self.layers((grid + self.position(grid)).flatten(2).transpose(1, 2))
        return tokens.transpose(1, 2).reshape(grid.shape)


class Refine(nn.Module):
    """Enlarges coarse features to the grid of finer ones, and merges the two."""

    def __init__(self, *, coarse: int, fine: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(coarse, fine, 1)
        self.merge = conv_block(fine, fine)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        merged: Tensor = self.merge(rescale(self.narrow(coarse), fine.shape[2:]).to(fine.dtype) + fine)
        return merged
