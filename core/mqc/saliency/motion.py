"""Motion saliency (Eq. 3): a small U-Net on raw flow, in place of the paper's CPD on flow pictures."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mqc.geometry import Size
from mqc.saliency.blocks import GlobalContext, Refine, conv_block
from mqc.saliency.camera import camera_motion, median_motion
from mqc.tensors import rescale

GRID = Size(288, 160)
# Keeps rounding noise, in grid pixels, from being scaled up into a pattern.
_LEAST_SCALE = 0.02


def to_grid(flows: Tensor) -> Tensor:
    """Flows (B, 2, h, w) on the network's grid, in its pixels."""
    source = Size(flows.shape[3], flows.shape[2])
    grid = source.with_area(GRID.area, multiple=16, min_side=32)
    scale = flows.new_tensor([grid.width / source.width, grid.height / source.height])
    return rescale(flows, grid.shape) * scale.view(2, 1, 1)


def describe(flows: Tensor) -> Tensor:
    """Eight channels that don't depend on speed: the flow relative to its median, and to the camera's."""
    channels = []
    for relative in (flows - median_motion(flows), flows - camera_motion(flows)):
        speed = torch.hypot(relative[:, :1], relative[:, 1:]) + 1e-6
        typical = speed.mean((2, 3), keepdim=True) + _LEAST_SCALE
        peak = functional.avg_pool2d(speed, 4).amax((2, 3), keepdim=True) + _LEAST_SCALE
        # The logarithm keeps a slow body visible beside a fast limb.
        compressed = torch.log1p(speed / typical)
        channels += [relative * (compressed / speed), compressed, 2 * speed / peak]
    return torch.cat(channels, 1).contiguous(memory_format=torch.channels_last)


class MotionNetwork(nn.Module):
    """Flows (B, 2, H, W) on the grid to logits (B, 1, H / 2, W / 2)."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                conv_block(8, 16, kernel=4, stride=2),
                nn.Sequential(conv_block(16, 32, stride=2), conv_block(32, 32)),
                nn.Sequential(conv_block(32, 48, stride=2), conv_block(48, 48)),
                nn.Sequential(conv_block(48, 80, stride=2), GlobalContext(channels=80, layers=2)),
            ]
        )
        self.up = nn.ModuleList([Refine(coarse=80, fine=48), Refine(coarse=48, fine=32), Refine(coarse=32, fine=16)])
        self.head = nn.Conv2d(16, 1, 1)

    def forward(self, flows: Tensor) -> Tensor:
        features = describe(flows)
        skips = []
        for stage in self.down:
            skips.append(features := stage(features))
        for stage, skip in zip(self.up, reversed(skips[:-1]), strict=True):
            features = stage(features, skip)
        logits: Tensor = self.head(features)
        return logits


class FlowMotionModel(nn.Module):
    def __init__(self, *, network: MotionNetwork) -> None:
        super().__init__()
        self.network = network

    def predict(self, flows: Tensor) -> Tensor:
        logits: Tensor = self.network(to_grid(flows))
        return logits
