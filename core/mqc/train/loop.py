"""The optimization that both models share."""

import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from mqc.errors import ModelError
from mqc.models.devices import mixed_precision
from mqc.progress import Progress, Report
from mqc.saliency.loss import saliency_loss
from mqc.train.optimizer import Optimizer, no_weights

_WARM_UP = 0.03

Batch = tuple[tuple[Tensor, ...], Tensor]
"""A network's inputs, and the masks (B, 1, H, W) in 0…1."""

Loss = Callable[[Tensor, Tensor], Tensor]
"""Of logits and masks."""

Draw = Callable[[int, np.random.Generator], Batch]
"""Gives a step's batch."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    seed: int

    def rate(self, step: int) -> float:
        warm_up = min(1.0, (step + 1) / (_WARM_UP * self.steps))
        return self.learning_rate * warm_up * (1 + math.cos(math.pi * step / self.steps)) / 2


def fit(
    network: nn.Module,
    draw: Draw,
    schedule: Schedule,
    *,
    device: torch.device,
    checkpoint: Path,
    checkpoint_seconds: float,
    report: Report,
    loss_of: Loss = saliency_loss,
    muon_for: Callable[[Tensor], bool] = no_weights,
) -> None:
    """Each step draws from its own seed, so a resumed run ends where an unbroken one does."""
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimizer = Optimizer(network, muon_for)
    start = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        network.load_state_dict(state["network"])
        optimizer.restore(state["optimizer"])
        start = state["step"]
    saved_at = time.monotonic()
    for step in range(start, schedule.steps):
        report(Progress("Training", step, schedule.steps))
        inputs, masks = draw(step, np.random.default_rng([schedule.seed, step]))
        # On a CPU, the fused attention's backward pass is the slower one.
        with mixed_precision(device), sdpa_kernel(SDPBackend.MATH) if device.type == "cpu" else nullcontext():
            logits = network(*inputs)
        loss = loss_of(logits.float(), masks)
        saves = time.monotonic() - saved_at > checkpoint_seconds
        # Reading the loss waits for the device, so it is read only before the weights are kept.
        if (saves or step + 1 == schedule.steps) and not loss.isfinite():
            raise ModelError(f"Training diverged by step {step}. Try a lower --learning-rate.")
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step(schedule.rate(step))
        if saves:
            state = {"network": network.state_dict(), "optimizer": optimizer.state(), "step": step + 1}
            torch.save(state, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            saved_at = time.monotonic()
    report(Progress("Training", schedule.steps, schedule.steps))
    network.eval()
