"""A small two-stream network for video object segmentation, and how it is trained and scored."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from mqc.imaging.tensors import normalize, rescale
from mqc.saliency.blocks import Refine, conv_block
from mqc.score.davis import region_similarity

SHAPE = 160, 256
_WIDTHS = 64, 128, 256
_ENCODER_RATE, _DECODER_RATE = 2e-4, 3e-3


class Batch(NamedTuple):
    """The pictures are (B, 3, *SHAPE), from 0 to 1. A cue that a row lacks is None."""

    frames: Tensor
    flow_pictures: Tensor | None
    color_maps: Tensor | None
    masks: Tensor
    """(B, 1, H, W) bool, of any size."""


class _Encoder(nn.Module):
    """ImageNet's ResNet-18 without its last stage, which would have 8×5 cells. Batch statistics stay fixed."""

    def __init__(self) -> None:
        super().__init__()
        net = torchvision.models.resnet18()
        net.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
        self.stem = net.conv1
        self.stages = nn.ModuleList([nn.Sequential(net.bn1, net.relu, net.maxpool, net.layer1), net.layer2, net.layer3])

    def forward(self, features: Tensor) -> list[Tensor]:
        """From the stem's output."""
        return [features := stage(features) for stage in self.stages]


class TwoStream(nn.Module):
    """As in TMO, a decoder reads the sum of the frame's features and the cue's. The frame's encoder is frozen."""

    def __init__(self) -> None:
        super().__init__()
        self.appearance, self.cue = _Encoder().requires_grad_(False).eval(), _Encoder().eval()
        self.color_stem = _Encoder().stem
        self.top = conv_block(_WIDTHS[2], 64)
        self.narrow = nn.ModuleList([conv_block(_WIDTHS[1], 48, kernel=1), conv_block(_WIDTHS[0], 24, kernel=1)])
        self.refine = nn.ModuleList([Refine(coarse=64, fine=48), Refine(coarse=48, fine=24)])
        self.head = nn.Conv2d(24, 1, 3, padding=1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, batch: Batch) -> Tensor:
        levels = self.appearance(self.appearance.stem(_normalized(batch.frames)))
        cues = ((self.cue.stem, batch.flow_pictures), (self.color_stem, batch.color_maps))
        if stems := [stem(_normalized(cue)) for stem, cue in cues if cue is not None]:
            levels = list(map(torch.add, levels, self.cue(sum(stems))))
        features = self.top(levels.pop())
        for refine, narrow in zip(self.refine, self.narrow, strict=True):
            features = refine(features, narrow(levels.pop()))
        return rescale(self.head(features), batch.masks.shape[2:])


def trained(batches: Iterable[Batch], steps: int, seed: int) -> TwoStream:
    torch.manual_seed(seed)
    network = TwoStream()
    encoder = [*network.cue.parameters(), *network.color_stem.parameters()]
    decoder = [
        each for part in (network.top, network.narrow, network.refine, network.head) for each in part.parameters()
    ]
    optimizer = torch.optim.AdamW([{"params": encoder}, {"params": decoder}], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, [_ENCODER_RATE, _DECODER_RATE], steps, pct_start=0.1)
    for batch in batches:
        logits, masks = network(batch), batch.masks.float()
        shared, total = (each.sum((1, 2, 3)) for each in (logits.sigmoid() * masks, logits.sigmoid() + masks))
        loss = functional.binary_cross_entropy_with_logits(logits, masks) - ((shared + 1) / (total - shared + 1)).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    result: TwoStream = network.eval()
    return result


@torch.inference_mode()
def mean_j(network: TwoStream, batch: Batch) -> float:
    found, true = (network(batch)[:, 0] > 0).numpy(), batch.masks[:, 0].numpy()
    return sum(map(region_similarity, found, true)) / len(true)


def _normalized(pictures: Tensor) -> Tensor:
    return normalize(pictures * 255).contiguous(memory_format=torch.channels_last)
