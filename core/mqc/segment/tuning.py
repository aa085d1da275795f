"""Step 8: fine-tuning a copy of the color decoder on the key frames' cached features."""

from collections.abc import Generator, Sequence
from copy import deepcopy
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mqc.imaging.arrays import Map
from mqc.models.devices import mixed_precision
from mqc.progress import Progress
from mqc.saliency.loss import saliency_loss
from mqc.segment.features import Encoded, Features, decoder_inputs
from mqc.segment.views import View

_EPOCHS = 6
_BATCH = 2
_LEAST_STEPS, _MOST_STEPS = 70, 240
_STEPS_A_FRAME = 4
_WARM_UP_STEPS = 5
_LEARNING_RATE = 3e-4
_KEPT_CHANNELS = 0.8


class TrainingSample(NamedTuple):
    view: View
    label: Map


def tune(
    features: Features, samples: Sequence[TrainingSample], *, frames: int, seed: int
) -> Generator[Progress, None, nn.Module]:
    decoder = deepcopy(features.model.decoder).requires_grad_(True)
    parameters = list(decoder.parameters())
    optimizer = torch.optim.Adam(parameters, fused=True)
    random = np.random.default_rng(seed)
    order = chain.from_iterable(random.permutation(len(samples)) for _ in count())
    # A few samples take more epochs, but not so many that a short shot costs more than its analysis.
    steps = min(max(_EPOCHS * len(samples) // _BATCH, min(_STEPS_A_FRAME * frames, _LEAST_STEPS)), _MOST_STEPS)

    def gradients(encoded: Encoded, sample: TrainingSample, kept: Tensor) -> tuple[Tensor, ...]:
        patches, picture = decoder_inputs([encoded])
        with mixed_precision(patches.device):
            logits = decoder(patches * kept.to(patches.device), picture)
        loss = saliency_loss(logits.float(), torch.from_numpy(sample.label).to(patches.device)[None, None] / 255)
        return torch.autograd.grad(loss, parameters)

    for step in range(steps):
        yield Progress("Fine-tuning", step, steps)
        batch = [samples[index] for index in islice(order, _BATCH)]
        encoded = features.get([sample.view for sample in batch])
        # Dropping channels keeps the decoder from learning the pseudo-labels' faults by heart.
        kept = random.random((_BATCH, encoded[0].features.shape[2], 1, 1)) < _KEPT_CHANNELS
        # Views differ in size, so each is a pass of its own, on a core of its own.
        passes = features.runner.each(gradients, encoded, batch, torch.from_numpy(kept) / _KEPT_CHANNELS)
        for parameter, *parts in zip(parameters, *passes, strict=True):
            parameter.grad = torch.empty_like(parameter).copy_(sum(parts[1:], parts[0]))
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(1, (step + 1) / _WARM_UP_STEPS) * (1 - step / steps)
        optimizer.step()
    return decoder
