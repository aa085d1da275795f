"""Motion saliency (Eq. 3): a small U-Net on raw flow, in place of the paper's CPD on flow pictures."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from mqc.flow.camera import camera_motion, median_motion
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import rescale_flows
from mqc.models.devices import mixed_precision, precision_of
from mqc.models.weights import for_inference, read_checkpoint
from mqc.saliency.blocks import GlobalContext, Refine, Residual, conv_block

GRID = Size(384, 224)
# Keeps rounding noise, in grid pixels, from being scaled up into a pattern.
_LEAST_SCALE = 0.02
_NEARLY_STILL = 0.25
_CHANNELS = 9
_HEAD_CHANNELS = 32
_STAGE_KERNELS = ("down.0.0.weight", *(f"down.{stage}.0.0.weight" for stage in (1, 2, 3)))


def describe(flows: Tensor) -> Tensor:
    """The flow relative to its median and to the camera's, and how near it is to standing still in the picture."""
    channels = []
    for relative in (flows - median_motion(flows), flows - camera_motion(flows)):
        speed = (relative[:, :1].square() + relative[:, 1:].square() + 1e-12).sqrt_()
        # The logarithm keeps a slow body visible beside a fast limb.
        compressed = torch.log1p(speed / (speed.mean((2, 3), keepdim=True) + _LEAST_SCALE))
        channels += [relative * (compressed / speed), compressed]
    peak = functional.avg_pool2d(speed, 4).amax((2, 3), keepdim=True) + _LEAST_SCALE
    # Only an overlay, or a fixed camera's scenery, stands quite still.
    stillness = 2 / (1 + (flows[:, :1].square() + flows[:, 1:].square()).sqrt_() / _NEARLY_STILL)
    channels += [speed * (2 / peak), torch.log1p(speed), stillness]
    return torch.cat(channels, 1).contiguous(memory_format=torch.channels_last)


class MotionNetwork(nn.Module):
    """Described flows (B, 9, H, W) to logits (B, 1, H / 2, W / 2)."""

    def __init__(self, *, widths: Sequence[int] = (16, 48, 80, 128), context_layers: int = 4) -> None:
        """`widths` are the channels at a half, a quarter, an eighth and a sixteenth of the grid."""
        super().__init__()
        half, quarter, eighth, sixteenth = widths
        self.down = nn.ModuleList(
            [
                conv_block(_CHANNELS, half, kernel=4, stride=2),
                nn.Sequential(conv_block(half, quarter, stride=2), conv_block(quarter, quarter)),
                nn.Sequential(conv_block(quarter, eighth, stride=2), conv_block(eighth, eighth), Residual(eighth)),
                nn.Sequential(
                    conv_block(eighth, sixteenth, stride=2),
                    GlobalContext(channels=sixteenth, layers=context_layers, heads=sixteenth // _HEAD_CHANNELS),
                    Residual(sixteenth),
                    Residual(sixteenth),
                ),
            ]
        )
        self.up = nn.ModuleList(Refine(coarse=coarse, fine=fine) for coarse, fine in pairwise(reversed(widths)))
        self.head = nn.Conv2d(half, 1, 1)
        self.register_load_state_dict_pre_hook(_with_all_channels)  # type: ignore[no-untyped-call]

    @classmethod
    def sized_for(cls, tensors: Mapping[str, Tensor]) -> "MotionNetwork":
        """As wide and deep as the network that these weights came from. Loading refuses any other model's."""
        if not all(name in tensors for name in _STAGE_KERNELS):
            return cls()
        layers = sum(name.endswith("self_attn.in_proj_weight") for name in tensors)
        return cls(widths=[len(tensors[name]) for name in _STAGE_KERNELS], context_layers=layers)

    def forward(self, features: Tensor) -> Tensor:
        skips = []
        for stage in self.down:
            skips.append(features := stage(features))
        for stage, skip in zip(self.up, reversed(skips[:-1]), strict=True):
            features = stage(features, skip)
        logits: Tensor = self.head(features)
        return logits


def _with_all_channels(network: nn.Module, tensors: dict[str, Tensor], *_: object) -> None:
    """People's own weights may be from before the last channel. They ignore it."""
    if (first := tensors.get(_STAGE_KERNELS[0])) is not None:
        tensors[_STAGE_KERNELS[0]] = functional.pad(first, (0, 0, 0, 0, 0, _CHANNELS - first.shape[1]))


class FlowMotionModel(nn.Module):
    def __init__(self, *, network: MotionNetwork) -> None:
        super().__init__()
        self.network = network

    def predict(self, flows: Tensor) -> Tensor:
        grid = Size(flows.shape[3], flows.shape[2]).with_area(GRID.area, multiple=16, min_side=32)
        features = describe(rescale_flows(flows, grid.shape))
        with mixed_precision(features.device):
            logits: Tensor = self.network(features)
        return logits.float()


def load(weights: Path, device: torch.device) -> FlowMotionModel:
    network = MotionNetwork.sized_for(read_checkpoint(weights))
    # Autocast would convert the weights anew for every flow.
    return FlowMotionModel(network=for_inference(network, weights, "motion", device).to(precision_of(device)))
