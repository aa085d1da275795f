"""Color saliency (Eq. 5): frozen DINOv2 features and a small trained decoder, in place of the paper's CPD."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional

from mqc.errors import ModelError
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import normalize, rescale_frames
from mqc.models.devices import mixed_precision
from mqc.models.hub import DINOV2
from mqc.models.weights import for_inference
from mqc.progress import Report
from mqc.saliency.blocks import GlobalContext, Refine, conv_block

PATCH = 14
LAYERS = (6, 9, 12)
FEATURE_CHANNELS = 384 * len(LAYERS)
INPUT_AREA = 392 * 224


def input_size(picture: Size, area: float = INPUT_AREA) -> Size:
    return picture.with_area(area, multiple=PATCH, min_side=PATCH)


class Backbone(nn.Module):
    """Normalized (B, 3, H, W) to (B, FEATURE_CHANNELS, H / 14, W / 14)."""

    def __init__(self, folder: Path) -> None:
        # transformers takes seconds to import, and only this class needs it.
        from transformers import Dinov2Model
        from transformers.utils import logging

        super().__init__()
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            loaded: Any = Dinov2Model.from_pretrained(folder, use_safetensors=True, output_loading_info=True)
        except (OSError, SafetensorError, RuntimeError, ValueError) as error:
            raise ModelError(f"Can't load DINOv2 from {folder}: {error}. {DINOV2.how_to_supply}") from error
        self.dino, loading = loaded
        if loading["missing_keys"] or self.dino.config.hidden_size * len(LAYERS) != FEATURE_CHANNELS:
            raise ModelError(f"{folder} holds another model than DINOv2 small. {DINOV2.how_to_supply}")
        self.requires_grad_(False).eval()

    def forward(self, images: Tensor) -> Tensor:
        states = self.dino(images, output_hidden_states=True).hidden_states
        patches = [functional.layer_norm(states[layer][:, 1:], states[layer].shape[-1:]) for layer in LAYERS]
        grid = (images.shape[2] // PATCH, images.shape[3] // PATCH)
        return torch.cat(patches, 2).transpose(1, 2).reshape(len(images), -1, *grid)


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

    def features(self, frames: Tensor) -> tuple[Tensor, ...]:
        size = input_size(Size(frames.shape[3], frames.shape[2]), self._area)
        images = normalize(rescale_frames(frames, size.shape))
        with mixed_precision(frames.device):
            return self.backbone(images), images

    def decode(self, features: tuple[Tensor, ...]) -> Tensor:
        with mixed_precision(features[0].device):
            logits: Tensor = self.decoder(*features)
        return logits.float()


def load(weights: Path, device: torch.device, report: Report, area: float = INPUT_AREA) -> DinoColorModel:
    decoder = for_inference(ColorDecoder(), weights, "color", device)
    backbone = Backbone(DINOV2.fetch(report))
    backbone.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return DinoColorModel(backbone=backbone, decoder=decoder, area=area)
