"""`mqc train color` (Eq. 4)."""

from collections.abc import Sequence

import numpy as np
import torch

from mqc.progress import Report
from mqc.saliency.color import ColorDecoder, normalize
from mqc.tensors import to_batch
from mqc.train.color_samples import color_samples
from mqc.train.job import Job
from mqc.train.loop import Batch
from mqc.train.pairs import ImagePair, files_of


def train_color(pairs: Sequence[ImagePair], job: Job, report: Report) -> None:
    decoder = job.prepare(ColorDecoder, "color")
    samples = color_samples(pairs, job.work, job.device, report)

    def draw(random: np.random.Generator) -> Batch:
        chosen = random.integers(len(pairs), size=job.schedule.batch_size)
        features = to_batch(samples["features"][chosen], job.device).float()
        images = normalize(to_batch(samples["pictures"][chosen], job.device))
        masks = to_batch(samples["masks"][chosen][..., None], job.device) / 255
        # Cached features can't be augmented as pictures can; dropping channels and mirroring stand in.
        kept = random.random((len(chosen), features.shape[1], 1, 1), np.float32) > 0.1
        features *= torch.from_numpy(kept).to(job.device) / 0.9
        if random.random() < 0.5:
            features, images, masks = features.flip(3), images.flip(3), masks.flip(3)
        return (features, images), masks

    job.train(decoder, draw, files=files_of(pairs), recipe={"images": len(pairs)}, report=report)
    samples.clear()  # Windows can't delete a mapped file.
    job.clean_up()
