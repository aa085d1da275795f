"""The quality model. A small U-Net says where the objects probably are, and two heads turn that into estimates."""

from functools import cache
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from mqc.models.weights import for_inference
from mqc.quality.evidence import ADJACENT, CHANNELS, JUDGED, NO_OBJECT, REFERENCE
from mqc.quality.mask_features import MASK_FEATURES
from mqc.saliency.blocks import Refine, Residual, conv_block
from mqc.score.s_measure import s_measure
from mqc_resources import QUALITY_WEIGHTS

_WIDTHS = (8, 16, 32, 48)
_LEVELS = (128, 64, 192)
_FLOW_FEATURES = 15
_HIDDEN = 24


class ExpectedMaskNetwork(nn.Module):
    """Evidence (B, CHANNELS, H, W) uint8 to logits (B, 1, H, W) of the true mask."""

    def __init__(self) -> None:
        super().__init__()
        stages = (nn.Sequential(conv_block(*pair, stride=2), Residual(pair[1])) for pair in pairwise(_WIDTHS))
        self.down = nn.ModuleList([conv_block(CHANNELS, _WIDTHS[0]), *stages])
        self.context = nn.Conv2d(2 * _WIDTHS[-1], _WIDTHS[-1], 1)
        self.up = nn.ModuleList(Refine(coarse=coarse, fine=fine) for coarse, fine in pairwise(reversed(_WIDTHS)))
        self.head = nn.Conv2d(_WIDTHS[0] + CHANNELS, 1, 1)

    def forward(self, evidence: Tensor) -> Tensor:
        features = inputs = (evidence / 64).contiguous(memory_format=torch.channels_last)
        skips = []
        for stage in self.down:
            skips.append(features := stage(features))
        # Whether a map can be trusted here depends on how it does elsewhere in the picture.
        features = features + self.context(torch.cat([features.mean((2, 3), True), features.amax((2, 3), True)], 1))
        for stage, skip in zip(self.up, reversed(skips[:-1]), strict=True):
            features = stage(features, skip)
        logits: Tensor = self.head(torch.cat([features, inputs], 1))
        return logits


class Head(nn.Module):
    """Features (B, N) to estimates (B,). It corrects the first feature, which is a rough estimate already."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.direct = nn.Linear(features, 1)
        self.layers = nn.Sequential(nn.Linear(features, _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, 1))

    def forward(self, features: Tensor) -> Tensor:
        centered = 2 * features - 1
        estimates: Tensor = features[:, 0] + 0.1 * (self.direct(centered) + self.layers(centered))[:, 0]
        return estimates


class QualityModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.expected = ExpectedMaskNetwork()
        self.flow_head, self.mask_head = Head(_FLOW_FEATURES), Head(MASK_FEATURES)

    def expected_masks(self, evidence: Tensor) -> Tensor:
        """(B, H, W) uint8: how likely each pixel is to be an object's."""
        logits: Tensor = self.expected(evidence)
        return (logits[:, 0].sigmoid() * 255).round().to(torch.uint8)

    def flow_quality(self, evidence: Tensor, expected: Tensor) -> Tensor:
        """The S-measure that each judged map would get against the true mask."""
        estimates: Tensor = self.flow_head(flow_features(evidence, expected))
        peaks = torch.stack([expected, evidence[:, JUDGED], evidence[:, REFERENCE] // 2]).amax((0, 2, 3))
        return torch.where(peaks < NO_OBJECT, 1, estimates.clamp(0, 1))

    def mask_quality(self, features: Tensor) -> Tensor:
        """The J that each mask would get."""
        estimates: Tensor = self.mask_head(features)
        return estimates.clamp(0, 1)


def flow_features(evidence: Tensor, expected: Tensor) -> Tensor:
    """How the judged map agrees with the expected mask and with the other maps, and how large and sure each is."""
    judged, objects = evidence[:, JUDGED], expected >= _LEVELS[0]
    pairs = [
        *((judged, expected >= level) for level in _LEVELS),
        *((each, objects) for each in (expected, evidence[:, REFERENCE], evidence[:, ADJACENT])),
        (judged, evidence[:, REFERENCE] > 127),
    ]
    scores = s_measure(*map(torch.cat, zip(*pairs, strict=True))).view(len(pairs), -1).to(judged.device, torch.float32)
    own, likely = judged[:, None] / 255, expected[:, None] / 255
    rim = functional.max_pool2d(likely, 3, 1, 1) - likely

    def share(part: Tensor, whole: Tensor) -> Tensor:
        return (part * whole).sum((1, 2, 3)) / (whole.sum((1, 2, 3)) + 1)

    shares = share(own, likely), share(likely, own), share(own, own), share(likely, likely)
    areas = (torch.log1p(each.sum((1, 2, 3))) / 10 for each in (own, likely, rim))
    return torch.stack([*scores, *shares, *areas, evidence[:, JUDGED + 1, 0, 0] / 255], 1)


@cache
def load(device: torch.device) -> QualityModel:
    with torch.random.fork_rng(devices=[]):  # A network draws random weights before it gets its own.
        return for_inference(QualityModel(), QUALITY_WEIGHTS, "quality", device)
