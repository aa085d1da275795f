"""Fine-tuning CPD on frames (Eq. 4) or on flow pictures (Eq. 2). Both of its outputs are held to the mask."""

from functools import partial

import numpy as np
from torch import Tensor
from torch.nn import functional

from mqc.errors import ModelError
from mqc.imaging.tensors import rescale
from mqc.progress import Report
from mqc.saliency.cpd import SIDE, Cpd, cpd_input, flow_pictures
from mqc.settings import Role
from mqc.train.color_samples import color_sample
from mqc.train.data import TrainingData
from mqc.train.job import TrainingJob
from mqc.train.loop import Batch
from mqc.train.motion import FlowPool, augment


def train_cpd(name: str, role: Role, data: TrainingData, job: TrainingJob, report: Report) -> None:
    if job.initial_weights is None:
        raise ModelError(f"{name} is too large to train from nothing. Give the authors' file with --init.")
    network = job.prepare(partial(Cpd, name), name)
    pool = FlowPool(data, job, report) if role == Role.MOTION else job.pool(partial(color_sample, data), report)

    def draw(step: int, random: np.random.Generator) -> Batch:
        inputs, masks = pool.draw(step, random, job.schedule.batch_size)
        masks = masks / 255
        if role == Role.MOTION:
            flows, masks = augment(random, inputs.float(), masks)
            inputs = flow_pictures(flows)
        return (cpd_input(inputs),), rescale(masks, (SIDE, SIDE))

    job.train(network, draw, data, report, loss=_cross_entropy, halved=False)


def _cross_entropy(logits: Tensor, masks: Tensor) -> Tensor:
    return 2 * functional.binary_cross_entropy_with_logits(logits, masks.expand_as(logits))
