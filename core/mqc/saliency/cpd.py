"""The cascaded partial decoder (Wu, Su and Huang 2019), the paper's saliency model. Names follow the authors' files."""

from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from mqc.imaging.flow_picture import flow_picture
from mqc.imaging.tensors import normalize, rescale_frames, to_batch
from mqc.models.weights import for_inference
from mqc.saliency.cpd_backbones import ResNet, TwoBranches, Vgg
from mqc.settings import CPD_VGG

SIDE = 352
_WIDTH = 32
_KERNEL = 31

Layer = Callable[..., nn.Module]


def _plain(
    inputs: int, outputs: int, kernel: int | tuple[int, int], dilation: int = 1, *, bias: bool = True
) -> nn.Module:
    return nn.Conv2d(inputs, outputs, kernel, padding="same", dilation=dilation, bias=bias)


def _normed(inputs: int, outputs: int, kernel: int | tuple[int, int], dilation: int = 1) -> nn.Module:
    """The ResNet variant's. It has no ReLU."""
    return nn.Sequential(
        OrderedDict(conv=_plain(inputs, outputs, kernel, dilation, bias=False), bn=nn.BatchNorm2d(outputs))
    )


class _ReceptiveField(nn.Module):
    def __init__(self, inputs: int, layer: Layer) -> None:
        super().__init__()
        self.branch0 = nn.Sequential(layer(inputs, _WIDTH, 1))
        self.branch1, self.branch2, self.branch3 = (
            nn.Sequential(
                layer(inputs, _WIDTH, 1),
                layer(_WIDTH, _WIDTH, (1, reach)),
                layer(_WIDTH, _WIDTH, (reach, 1)),
                layer(_WIDTH, _WIDTH, 3, reach),
            )
            for reach in (3, 5, 7)
        )
        self.conv_cat, self.conv_res = layer(4 * _WIDTH, _WIDTH, 3), layer(inputs, _WIDTH, 1)

    def forward(self, features: Tensor) -> Tensor:
        views = [branch(features) for branch in (self.branch0, self.branch1, self.branch2, self.branch3)]
        return torch.relu(self.conv_cat(torch.cat(views, 1)) + self.conv_res(features))


class _Aggregation(nn.Module):
    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.conv_upsample1, self.conv_upsample2, self.conv_upsample3, self.conv_upsample4 = (
            layer(_WIDTH, _WIDTH, 3) for _ in range(4)
        )
        self.conv_upsample5, self.conv_concat2 = (layer(2 * _WIDTH, 2 * _WIDTH, 3) for _ in range(2))
        self.conv_concat3, self.conv4 = (layer(3 * _WIDTH, 3 * _WIDTH, 3) for _ in range(2))
        self.conv5 = nn.Conv2d(3 * _WIDTH, 1, 1)

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> Tensor:
        coarse = _doubled(coarse)
        fine = fine * self.conv_upsample2(_doubled(coarse)) * self.conv_upsample3(_doubled(middle))
        middle = self.conv_concat2(torch.cat([middle * self.conv_upsample1(coarse), self.conv_upsample4(coarse)], 1))
        logits: Tensor = self.conv5(
            self.conv4(self.conv_concat3(torch.cat([fine, self.conv_upsample5(_doubled(middle))], 1)))
        )
        return logits


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2, mode="bilinear", align_corners=True)


class _HolisticAttention(nn.Module):
    """Widens the first map with a learned blur, so that the second branch sees the whole object."""

    def __init__(self) -> None:
        super().__init__()
        self.gaussian_kernel = nn.Parameter(torch.full((1, 1, _KERNEL, _KERNEL), 1 / _KERNEL**2))

    def forward(self, attention: Tensor) -> Tensor:
        blurred = functional.conv2d(attention, self.gaussian_kernel, padding="same")
        low, high = blurred.amin((2, 3), keepdim=True), blurred.amax((2, 3), keepdim=True)
        return torch.maximum((blurred - low) / (high - low + 1e-8), attention)


class Cpd(nn.Module):
    """Normalized (B, 3, 352, 352) to logits (B, 2, 352, 352): the attention map, then the final one."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._is_vgg = name == CPD_VGG
        backbone, layer = (Vgg(), _plain) if self._is_vgg else (ResNet(), _normed)
        self._backbone_name, self._levels = ("vgg", (3, 4, 5)) if self._is_vgg else ("resnet", (2, 3, 4))
        self.add_module(self._backbone_name, backbone)
        for branch in (1, 2):
            for level, width in zip(self._levels, backbone.widths, strict=True):
                self.add_module(f"rfb{level}_{branch}", _ReceptiveField(width, layer))
            self.add_module(f"agg{branch}", _Aggregation(layer))
        self.HA = _HolisticAttention()

    def forward(self, images: Tensor) -> Tensor:
        backbone: TwoBranches = getattr(self, self._backbone_name)
        shared = backbone.stem(images)
        attention = self._decode(backbone.deep(shared, 1), 1)
        final = self._decode(backbone.deep(shared * self.HA(attention.sigmoid()), 2), 2)
        both = torch.cat([attention, final], 1)
        return functional.interpolate(both, images.shape[2:], mode="bilinear", align_corners=not self._is_vgg)

    def _decode(self, features: list[Tensor], branch: int) -> Tensor:
        levels = zip(self._levels, features, strict=True)
        logits: Tensor = self.get_submodule(f"agg{branch}")(
            *(self.get_submodule(f"rfb{level}_{branch}")(each) for level, each in levels)
        )
        return logits


def cpd_input(pictures: Tensor) -> Tensor:
    return normalize(rescale_frames(pictures, (SIDE, SIDE)))


def flow_pictures(flows: Tensor) -> Tensor:
    """(B, 2, H, W) to (B, 3, H, W) uint8, as they are exported."""
    return to_batch([flow_picture(flow) for flow in flows.permute(0, 2, 3, 1).contiguous().cpu().numpy()], flows.device)


class CpdModel:
    """As a color model it sees the frame, and as a motion model the flow's picture."""

    def __init__(self, network: Cpd) -> None:
        self._network = network

    def features(self, frames: Tensor) -> tuple[Tensor, ...]:
        return (cpd_input(frames),)

    def decode(self, features: tuple[Tensor, ...]) -> Tensor:
        logits: Tensor = self._network(*features)
        return logits[:, 1:]

    def predict(self, flows: Tensor) -> Tensor:
        return self.decode(self.features(flow_pictures(flows)))


def load(name: str, weights: Path, device: torch.device) -> CpdModel:
    return CpdModel(for_inference(Cpd(name), weights, name, device))
