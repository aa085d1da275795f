"""`mqc train motion` (Eq. 2)."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mqc.flow.sharpen import encode_edges, sharpen
from mqc.imaging.geometry import Size
from mqc.imaging.tensors import luma, rescale_flows, rescale_frames
from mqc.models.interfaces import FlowModel
from mqc.models.weights import read_checkpoint
from mqc.progress import Report
from mqc.saliency.motion import GRID, MotionNetwork, describe
from mqc.train.data import TrainingData
from mqc.train.job import TrainingJob
from mqc.train.loop import Batch
from mqc.train.motion_samples import motion_sample, pair_sample
from mqc.train.optimizer import mixes_channels
from mqc.train.scenes import CANVAS

# Wide video, 4:3, upright video, and half-size video.
_SHAPES = {GRID.shape: 0.62, (256, 336): 0.16, GRID.shape[::-1]: 0.06, (GRID.height // 2, GRID.width // 2): 0.16}
# Footage is larger than the scenes, and a learned estimator's blur is a fixed number of pixels.
_LEARNED_CANVAS = CANVAS.with_area(2.25 * CANVAS.area)
# Against one of a learned estimator's. DIS's samples include those with true flow, and cost far less to make.
_DIS_DRAWN = 4
_DIS_MADE = 14
# The first steps learn as much from smaller pictures, in half the time.
_SMALL_STEPS = 0.7
_SMALL_AREA = 0.44


def train_motion(data: TrainingData, job: TrainingJob, report: Report) -> None:
    first_weights = read_checkpoint(job.initial_weights) if job.initial_weights else {}
    network = job.prepare(partial(MotionNetwork.sized_for, first_weights), "motion")
    pool = FlowPool(data, job, report)

    def draw(step: int, random: np.random.Generator) -> Batch:
        flows, masks = pool.draw(step, random, job.schedule.batch_size)
        small = not job.initial_weights and step < _SMALL_STEPS * job.schedule.steps
        flows, masks = augment(random, flows.float(), masks / 255, small=small)
        return (describe(flows),), masks

    job.train(network, draw, data, report, muon_for=mixes_channels)


class FlowPool:
    """Flows and masks from each of the job's estimators. DIS runs in the workers, and the others on the device."""

    def __init__(self, data: TrainingData, job: TrainingJob, report: Report) -> None:
        weights = np.array([(1, 1) if estimator else (_DIS_DRAWN, _DIS_MADE) for estimator in job.flows.values()])
        self._shares, made = (weights / weights.sum(0)).T
        self._pools = []
        for stream, (estimator, share) in enumerate(zip(job.flows.values(), made, strict=True), 1):
            make = partial(pair_sample if estimator else motion_sample, data)
            finish = partial(_with_flows, estimator) if estimator else list
            self._pools.append(job.pool(make, report, finish, share=share, stream=stream))

    def draw(self, step: int, random: np.random.Generator, count: int) -> list[Tensor]:
        counts = random.multinomial(count, self._shares)
        parts = [pool.draw(step, random, own) for pool, own in zip(self._pools, counts, strict=True)]
        return [torch.cat(field) for field in zip(*parts, strict=True)]


@torch.no_grad()
def _with_flows(estimator: FlowModel, sample: list[Tensor]) -> list[Tensor]:
    *pictures, masks = sample
    first, second = (rescale_frames(frames, _LEARNED_CANVAS.shape) for frames in pictures)
    flows = estimator.estimate(estimator.encode(first), estimator.encode(second)).to(masks.device, torch.float32)
    # Both looks occur: flows that a user imports aren't sharpened.
    flows = rescale_flows(flows, _LEARNED_CANVAS.shape).contiguous()
    flows[::2] = sharpen(flows[::2], encode_edges(first[::2]), luma(second[::2]))
    return [rescale_flows(flows, GRID.shape).nan_to_num(0, 0, 0).clamp(-GRID.width, GRID.width).half(), masks]


def augment(random: np.random.Generator, flows: Tensor, masks: Tensor, *, small: bool = False) -> tuple[Tensor, Tensor]:
    """Crops, turns and mirrors each sample. Its vectors follow, as occlusion lies ahead of a moving object."""
    count = len(flows)
    height, width = list(_SHAPES)[random.choice(len(_SHAPES), p=list(_SHAPES.values()))]
    if small:
        height, width = Size(width, height).with_area(_SMALL_AREA * GRID.area, multiple=16, min_side=32).shape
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
