"""`mqc train motion` (Eq. 2)."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mqc.imaging.tensors import rescale_flows
from mqc.progress import Report
from mqc.saliency.motion import GRID, MotionNetwork, describe
from mqc.train.data import TrainingData
from mqc.train.job import TrainingJob
from mqc.train.loop import Batch
from mqc.train.motion_samples import motion_sample, pair_sample
from mqc.train.pool import SamplePool

# Wide video, 4:3, upright video, and the half size at which candidates are screened.
_SHAPES = {GRID.shape: 0.62, (256, 336): 0.16, GRID.shape[::-1]: 0.06, (GRID.height // 2, GRID.width // 2): 0.16}


def train_motion(data: TrainingData, job: TrainingJob, report: Report) -> None:
    network = job.prepare(MotionNetwork, "motion")
    pool = flow_pool(data, job, report)

    def draw(step: int, random: np.random.Generator) -> Batch:
        flows, masks = pool.draw(step, random, job.schedule.batch_size)
        flows, masks = augment(random, flows.float(), masks / 255)
        return (describe(flows),), masks

    job.train(network, draw, data, report)


def flow_pool(data: TrainingData, job: TrainingJob, report: Report) -> SamplePool:
    """Of flows and masks. DIS runs in the workers, and a learned estimator on the device."""
    if (estimator := job.flow) is None:
        return job.pool(partial(motion_sample, data), report)

    @torch.no_grad()
    def estimate(sample: list[Tensor]) -> list[Tensor]:
        *pictures, masks = sample
        flows = estimator.estimate(*map(estimator.encode, pictures)).to(job.device, torch.float32)
        return [rescale_flows(flows, GRID.shape).nan_to_num(0, 0, 0).clamp(-GRID.width, GRID.width).half(), masks]

    return job.pool(partial(pair_sample, data), report, estimate)


def augment(random: np.random.Generator, flows: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Crops, turns and mirrors each sample. Its vectors follow, as occlusion lies ahead of a moving object."""
    count = len(flows)
    height, width = list(_SHAPES)[random.choice(len(_SHAPES), p=list(_SHAPES.values()))]
    zooms = random.uniform(0.78, 1.0, (count, 1, 1)) * random.uniform(0.92, 1.0, (count, 1, 2))
    shifts = random.uniform(-1, 1, (count, 2, 1)) * (1 - zooms.transpose(0, 2, 1))
    signs = np.where(random.random((count, 1, 2)) < [0.5, 0.05], -1, 1)
    turns = random.normal(0, 0.06, count)
    aspect = GRID.width / GRID.height
    linear = np.array([[np.cos(turns), -np.sin(turns) / aspect], [np.sin(turns) * aspect, np.cos(turns)]])
    linear = linear.transpose(2, 0, 1) * zooms * signs
    if height > width:
        linear = linear[:, :, ::-1]
    to_pixels = np.array([[width], [height]]) * np.linalg.inv(linear) / np.array(GRID)
    speeds = np.exp(random.normal(0, 0.25, (count, 1, 1)))
    placement, vectors = (
        torch.from_numpy(values.astype(np.float32)).to(flows.device, non_blocking=True)
        for values in (np.concatenate([linear, shifts], 2), to_pixels * speeds)
    )
    grid = functional.affine_grid(placement, [count, 3, height, width], align_corners=False)
    both = functional.grid_sample(torch.cat([flows, masks], 1), grid, padding_mode="reflection", align_corners=False)
    return both[:, :1] * vectors[:, :, :1, None] + both[:, 1:2] * vectors[:, :, 1:, None], both[:, 2:]
