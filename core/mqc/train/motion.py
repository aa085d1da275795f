"""`mqc train motion` (Eq. 2)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mqc.footage.source import Source
from mqc.progress import Report
from mqc.saliency.motion import MotionNetwork
from mqc.tensors import rescale, to_batch
from mqc.train.job import Job
from mqc.train.loop import Batch
from mqc.train.motion_samples import MaskedFrames, motion_samples
from mqc.train.pairs import ImagePair, files_of


def train_motion(
    sources: Sequence[Source], stills: Sequence[ImagePair], job: Job, *, count: int, report: Report
) -> None:
    network = job.prepare(MotionNetwork, "motion")
    clips = [MaskedFrames.of(source) for source in sources]
    samples = motion_samples(clips, stills, count=count, seed=job.schedule.seed, work=job.work, report=report)

    def draw(random: np.random.Generator) -> Batch:
        chosen = random.integers(count, size=job.schedule.batch_size)
        flows = to_batch(samples["flows"][chosen], job.device).float()
        masks = to_batch(samples["masks"][chosen][..., None], job.device) / 255
        flows, masks = _augment(random, flows, masks)
        return (flows,), functional.avg_pool2d(masks, 2)

    recipe = {"samples": count, "images": len(stills), "sequences": [source.name for source in sources]}
    files = [*files_of(stills), *(file for clip in clips for file in clip.files)]
    job.train(network, draw, files=files, recipe=recipe, report=report)
    samples.clear()  # Windows can't delete a mapped file.
    job.clean_up()


def _augment(random: np.random.Generator, flows: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Turns and mirrors each sample's vectors, then crops, mirrors and reshapes the batch."""
    angles = random.normal(0, 0.4, len(flows)) + np.pi * random.integers(2, size=len(flows))
    mirrors = random.choice([-1, 1], len(flows))
    turns = np.array([[np.cos(angles), -np.sin(angles)], [mirrors * np.sin(angles), mirrors * np.cos(angles)]])
    both = torch.cat([torch.einsum("ijb,bjhw->bihw", flows.new_tensor(turns), flows), masks], 1)
    shape = tuple(both.shape[2:])
    if random.random() < 0.6:
        top, bottom, left, right = (random.uniform(0, 0.1, 4) * np.repeat(shape, 2)).astype(int)
        cropped = both[:, :, top : shape[0] - bottom, left : shape[1] - right]
        both = rescale(cropped, (192, 240) if random.random() < 0.25 else shape)
    if random.random() < 0.5:
        both = both.flip(3)
    if random.random() < 0.12:  # Upright video.
        both = both.transpose(2, 3)
    return both[:, :2].contiguous(), both[:, 2:]
