"""Color saliency (Eq. 5): frozen DINOv2 features and a small trained decoder, in place of the paper's CPD."""

from pathlib import Path

import torch
from torch import Tensor, nn

from mqc.imaging.geometry import Size
from mqc.imaging.tensors import normalize, rescale_frames
from mqc.models.devices import mixed_precision, precision_of
from mqc.models.hub import DINOV2
from mqc.models.weights import for_inference
from mqc.progress import Report
from mqc.saliency.blocks import GlobalContext, Refine, conv_block
from mqc.saliency.dino import FEATURE_CHANNELS, PATCH, Backbone

INPUT_AREA = 392 * 224


def input_size(picture: Size, area: float = INPUT_AREA) -> Size:
    return picture.with_area(area, multiple=PATCH, min_side=PATCH)


class ColorDecoder(nn.Module):
    """Features say what is salient, and a shallow path from the picture says where its edges are."""

    def __init__(self) -> None:
        super().__init__()
        self.project = conv_block(FEATURE_CHANNELS, 128, kernel=1)
        self.context = GlobalContext(channels=128, layers=1, heads=2)
        # A patch's feature knows where in the patch the edge runs, so it predicts 4×4 cells.
        self.subdivide = nn.Sequential(nn.Conv2d(128, 24 * 16, 1), nn.PixelShuffle(4))
        self.edges_half = conv_block(3, 8, kernel=4, stride=2)
        self.edges_quarter = conv_block(8, 24, stride=2)
        self.refine_quarter = Refine(coarse=24, fine=24)
        self.refine_half = Refine(coarse=24, fine=8)
        self.head = nn.Conv2d(8, 1, 1)

    def forward(self, features: Tensor, images: Tensor) -> Tensor:
        """The backbone's output and input to logits (B, 1, H / 2, W / 2)."""
        half = self.edges_half(images)
        coarse = self.subdivide(self.context(self.project(features)))
        quarter = self.refine_quarter(coarse, self.edges_quarter(half))
        logits: Tensor = self.head(self.refine_half(quarter, half))
        return logits


class DinoColorModel(nn.Module):
    def __init__(self, *, backbone: Backbone, decoder: ColorDecoder, area: float = INPUT_AREA) -> None:
        """Frames are resized to `area` pixels."""
        super().__init__()
        self.backbone = backbone
        self.decoder = decoder
        self._area = area
        self.shares_features = area == INPUT_AREA
        """Whether its first features are those that the LIMS scheme takes of a whole frame."""

    def features(self, frames: Tensor) -> tuple[Tensor, ...]:
        size = input_size(Size(frames.shape[3], frames.shape[2]), self._area)
        images = normalize(rescale_frames(frames, size.shape))
        return self.backbone(images), images

    def decode(self, features: tuple[Tensor, ...]) -> Tensor:
        with mixed_precision(features[0].device):
            logits: Tensor = self.decoder(*features)
        return logits.float()


def load(weights: Path, device: torch.device, report: Report, area: float = INPUT_AREA) -> DinoColorModel:
    decoder = for_inference(ColorDecoder(), weights, "color", device)
    backbone = Backbone(DINOV2.fetch(report), precision_of(device))
    backbone.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return DinoColorModel(backbone=backbone, decoder=decoder, area=area)
