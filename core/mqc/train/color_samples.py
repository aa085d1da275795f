"""The color decoder's samples. The backbone is frozen, so each image passes through it once."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from mqc.files import fingerprint
from mqc.geometry import Size, resize
from mqc.progress import Report
from mqc.saliency.color import FEATURE_CHANNELS, LAYERS, PATCH, Backbone, normalize
from mqc.saliency.dinov2 import find_backbone
from mqc.tensors import to_batch
from mqc.train.cache import Samples, cached_samples
from mqc.train.pairs import ImagePair, files_of

SIDE = 224


def color_samples(pairs: Sequence[ImagePair], work: Path, device: torch.device, report: Report) -> Samples:
    backbone = Backbone(find_backbone(report)).to(device)

    def make(indices: Sequence[int]) -> Samples:
        loaded = [pairs[index].read() for index in indices]
        pictures = [resize(picture, Size(SIDE, SIDE)) for picture, _ in loaded]
        masks = [resize(mask * np.uint8(255), Size(SIDE // 2, SIDE // 2)) for _, mask in loaded]
        with torch.inference_mode():
            features = backbone(normalize(to_batch(pictures, device))).permute(0, 2, 3, 1)
        return {"features": features.cpu().numpy(), "pictures": np.stack(pictures), "masks": np.stack(masks)}

    fields = {
        "features": np.dtype((np.float16, (SIDE // PATCH, SIDE // PATCH, FEATURE_CHANNELS))),
        "pictures": np.dtype((np.uint8, (SIDE, SIDE, 3))),
        "masks": np.dtype((np.uint8, (SIDE // 2, SIDE // 2))),
    }
    folder = work / f"features-{fingerprint(files_of(pairs), SIDE, LAYERS)}"
    return cached_samples(folder, count=len(pairs), fields=fields, make=make, stage="Features", report=report)
