"""What the two training commands have in common."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from mqc.errors import ModelError
from mqc.files import fingerprint
from mqc.progress import Report
from mqc.saliency.weights import load_weights, save_weights
from mqc.train.loop import Batch, Schedule, fit

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Job:
    output: Path
    schedule: Schedule
    device: torch.device
    initial_weights: Path | None = None

    @property
    def work(self) -> Path:
        """Samples and checkpoints. It goes once the weights are written."""
        return self.output.with_name(self.output.name + ".work")

    def prepare(self, build: Callable[[], nn.Module], role: str) -> nn.Module:
        """Fails now, and not after an hour, on anything that would lose the result."""
        if self.output.exists():
            raise ModelError(f"{self.output} exists. Choose another name, or delete it first.")
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.schedule.seed)
            network = build()
        if self.initial_weights:
            load_weights(network, self.initial_weights, role)
        self.work.mkdir(parents=True, exist_ok=True)
        return network.to(self.device)

    def train(
        self,
        network: nn.Module,
        draw: Callable[[np.random.Generator], Batch],
        *,
        files: Sequence[Path],
        recipe: Mapping[str, object],
        report: Report,
    ) -> None:
        recipe = {**recipe, **asdict(self.schedule), "fine_tuned": self.initial_weights is not None}
        inputs = [*files, *([self.initial_weights] if self.initial_weights else [])]
        checkpoint = self.work / f"checkpoint-{fingerprint(inputs, recipe)}.pt"
        fit(network, draw, self.schedule, checkpoint=checkpoint, report=report)
        save_weights(network, self.output, recipe)

    def clean_up(self) -> None:
        shutil.rmtree(self.work)


def hold_out(items: Sequence[Item], count: int) -> tuple[list[Item], list[Item]]:
    """Splits off `count` evenly spaced items: (trained on, held out)."""
    if count and count >= len(items):
        raise ModelError(f"Can't hold out {count} of {len(items)}: nothing would be left to train on.")
    held = {(2 * part + 1) * len(items) // (2 * count) for part in range(count)}
    return [item for index, item in enumerate(items) if index not in held], [items[index] for index in sorted(held)]
