"""Layers that both networks use."""

import torch
from torch import Tensor, nn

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


class GlobalContext(nn.Module):
    """Self-attention over a coarse grid: what is salient depends on everything else in the picture."""

    def __init__(self, *, channels: int, layers: int, heads: int) -> None:
        super().__init__()
        # A convolution supplies position, so that any grid size works.
        self.position = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(channels, heads, 2 * channels, 0.0, batch_first=True, norm_first=True)
                for _ in range(layers)
            )
        )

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
