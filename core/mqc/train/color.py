"""`mqc train color` (Eq. 4). The backbone is frozen, so each sample passes through it once."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from mqc.imaging.tensors import normalize
from mqc.models.devices import precision_of
from mqc.models.hub import DINOV2
from mqc.progress import Report
from mqc.saliency.color import ColorDecoder
from mqc.saliency.dino import FEATURE_CHANNELS, Backbone
from mqc.train.color_samples import color_sample
from mqc.train.data import TrainingData
from mqc.train.job import TrainingJob
from mqc.train.loop import Batch

_KEPT_CHANNELS = 0.9


def train_color(data: TrainingData, job: TrainingJob, report: Report) -> None:
    decoder = job.prepare(ColorDecoder, "color")
    backbone = Backbone(DINOV2.fetch(report), precision_of(job.device)).to(job.device)

    def add_features(sample: list[Tensor]) -> list[Tensor]:
        with torch.no_grad():
            return [backbone(normalize(sample[0])).permute(0, 2, 3, 1).half(), *sample]

    pool = job.pool(partial(color_sample, data), report, add_features)

    def draw(step: int, random: np.random.Generator) -> Batch:
        features, pictures, masks = pool.draw(step, random, job.schedule.batch_size)
        kept = random.random((len(features), FEATURE_CHANNELS, 1, 1), np.float32) < _KEPT_CHANNELS
        features = features.permute(0, 3, 1, 2) * (
            torch.from_numpy(kept).to(job.device, non_blocking=True) / _KEPT_CHANNELS
        )
        return (features, normalize(pictures).contiguous(memory_format=torch.channels_last)), masks / 255

    job.train(decoder, draw, data, report)
