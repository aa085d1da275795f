"""What the two training commands have in common."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn

from mqc.errors import ModelError
from mqc.keys import digest, file_stamps
from mqc.models.interfaces import FlowModel
from mqc.models.weights import load_weights, save_weights
from mqc.progress import Report
from mqc.saliency.loss import saliency_loss
from mqc.saliency.recipe import trained_sequences
from mqc.settings import DIS
from mqc.train.data import TrainingData
from mqc.train.loop import Draw, Loss, Schedule, fit
from mqc.train.optimizer import no_weights
from mqc.train.pool import Make, SamplePool, Sampling

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class TrainingJob:
    output: Path
    schedule: Schedule
    sampling: Sampling
    device: torch.device
    initial_weights: Path | None = None
    flows: Mapping[str, FlowModel | None] = field(default_factory=lambda: {DIS: None})
    """The estimators of the motion samples, by name. DIS has None, as each worker runs its own."""
    checkpoint_seconds: float = 60

    @property
    def work(self) -> Path:
        """It holds the checkpoint, and goes once the weights are written."""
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

    def pool(
        self,
        make: Make,
        report: Report,
        finish: Callable[[list[Tensor]], list[Tensor]] = list,
        *,
        share: float = 1,
        stream: int = 1,
    ) -> SamplePool:
        """It makes a `share` of the samples. Pools with different `stream` numbers make different ones."""
        sampling, seed = self.sampling.part(share), (self.schedule.seed, stream)
        return SamplePool(
            make, sampling, steps=self.schedule.steps, seed=seed, device=self.device, report=report, finish=finish
        )

    def train(
        self,
        network: nn.Module,
        draw: Draw,
        data: TrainingData,
        report: Report,
        *,
        loss: Loss = saliency_loss,
        halved: bool = True,
        muon_for: Callable[[Tensor], bool] = no_weights,
    ) -> None:
        recipe = (
            data.recipe
            | asdict(self.schedule)
            | {"samples": self.sampling.samples, "window": self.sampling.window, "flow": ", ".join(self.flows)}
        )
        inputs = data.files
        if self.initial_weights:
            inputs.append(self.initial_weights)
            # What the first weights have seen, these have too.
            seen = {clip.name for clip in data.clips} | trained_sequences(self.initial_weights)
            recipe |= {"fine_tuned": True, "sequences": sorted(seen)}
        checkpoint = self.work / f"checkpoint-{digest(file_stamps(inputs), recipe)}.pt"
        fit(
            network,
            draw,
            self.schedule,
            device=self.device,
            checkpoint=checkpoint,
            checkpoint_seconds=self.checkpoint_seconds,
            report=report,
            loss_of=loss,
            muon_for=muon_for,
        )
        save_weights(network, self.output, recipe, halved=halved)
        shutil.rmtree(self.work)


def hold_out(items: Sequence[Item], count: int) -> tuple[list[Item], list[Item]]:
    """Splits off `count` evenly spaced items: (trained on, held out)."""
    if count and count >= len(items):
        raise ModelError(f"Can't hold out {count} of {len(items)}: nothing would be left to train on.")
    held = {(2 * part + 1) * len(items) // (2 * count) for part in range(count)}
    return [item for index, item in enumerate(items) if index not in held], [items[index] for index in sorted(held)]
