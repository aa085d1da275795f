"""Fitting the quality model: `python -m mqc.train.quality VIDEOS IMAGES WORK OUTPUT`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor
from torch.nn import functional

from mqc.analysis.engine import Engine
from mqc.footage.discover import discover
from mqc.imaging.arrays import Floats
from mqc.models.weights import save_weights
from mqc.progress import Report, batches, silent
from mqc.project.project import Project
from mqc.quality.evidence import AFTER, BEFORE, DEVIATION, MATCH_ERRORS, UNKNOWN
from mqc.quality.network import Head, QualityModel, flow_features
from mqc.train.data import MaskedFrames, TrainingData
from mqc.train.loop import Batch, Schedule, fit
from mqc.train.optimizer import mixes_channels
from mqc.train.pairs import find_pairs
from mqc.train.quality_samples import SEGMENTED_EVERY, FlowSample, analyze_clip, flow_samples, mask_samples

_SCHEDULE = Schedule(steps=1200, batch_size=12, learning_rate=0.01, seed=0)
_NO_DEVIATION_SHARE, _RESTLESS_SHARE = 0.2, 0.35
_LEAST_AREA = 60
_HEAD_STEPS, _HEAD_RATE = 1500, 0.01
# There are few masks to learn from, so their head is held near its first guess.
_FLOW_DECAY, _MASK_DECAY = 1e-4, 1e-2


def train_quality(videos: Path, images: Path, work: Path, output: Path, clips: int = 304, overlaid: int = 40) -> None:
    """VIDEOS has a train split with masks. WORK keeps the analyzed clips, and a stopped run goes on from there."""
    data = TrainingData([MaskedFrames.of(each) for each in discover(videos, split="train")], find_pairs(images))
    torch.manual_seed(_SCHEDULE.seed)
    engine, model, folders = (
        Engine("cpu"),
        QualityModel(),
        [work / f"{number:04d}" for number in range(clips + overlaid)],
    )
    samples: list[FlowSample] = []
    for number, folder in enumerate(folders):
        analyze_clip(data, (_SCHEDULE.seed, number), folder, engine, overlaid=number >= clips)
        with Project(folder / "project") as project, project.sequence(project.names[0]) as sequence:
            samples += flow_samples(sequence, engine.tools(sequence))
    fit_flow_quality(model, samples, work / "checkpoint.pt")
    masks: list[tuple[Floats, float]] = []
    for folder in folders[::SEGMENTED_EVERY]:
        with Project(folder / "project") as project, project.sequence(project.names[0]) as sequence:
            masks += mask_samples(sequence, engine.tools(sequence), model)
    features, scores = zip(*masks, strict=True)
    fit_head(model.mask_head, torch.from_numpy(np.stack(features)), torch.tensor(scores), _MASK_DECAY)
    save_weights(model, output, data.recipe | asdict(_SCHEDULE) | {"clips": clips, "overlaid": overlaid}, halved=False)


def fit_flow_quality(
    model: QualityModel, samples: Sequence[FlowSample], checkpoint: Path, report: Report = silent
) -> None:
    def draw(_: int, random: np.random.Generator) -> Batch:
        pairs = random.integers(len(samples), size=(_SCHEDULE.batch_size, 2))
        evidence, truths = zip(*(_varied(samples[own], samples[other], random) for own, other in pairs), strict=True)
        return (torch.from_numpy(np.stack(evidence)),), torch.from_numpy(np.stack(truths))[:, None] / 255

    fit(
        model.expected,
        draw,
        _SCHEDULE,
        device=torch.device("cpu"),
        checkpoint=checkpoint,
        checkpoint_seconds=60,
        report=report,
        loss_of=_loss,
        muon_for=mixes_channels,
    )
    with torch.no_grad():
        stacks = (torch.from_numpy(np.stack([each.evidence for each in batch])) for batch in batches(samples, 16))
        features = torch.cat([flow_features(evidence, model.expected_masks(evidence)) for evidence in stacks])
    fit_head(model.flow_head, features, torch.tensor([each.s_measure for each in samples]), _FLOW_DECAY)


def fit_head(head: Head, features: Tensor, truths: Tensor, decay: float) -> None:
    optimizer = torch.optim.Adam(head.parameters(), _HEAD_RATE, weight_decay=decay)
    rates = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _HEAD_STEPS)
    for _ in range(_HEAD_STEPS):
        optimizer.zero_grad()
        functional.smooth_l1_loss(head(features), truths.float(), beta=0.02).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        rates.step()


def _varied(sample: FlowSample, other: FlowSample, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Mirrored, played backward, without a deviation as other flow models are, or with the `other`'s pixel changes."""
    evidence, across = sample.evidence.copy(), random.choice([1, -1])
    if random.random() < 0.5:
        evidence[BEFORE], evidence[AFTER] = sample.evidence[AFTER], sample.evidence[BEFORE]
    # In real footage, pixels change where there is no object far more often than in rendered clips.
    for channels in (DEVIATION, *MATCH_ERRORS) if random.random() < _RESTLESS_SHARE else ():
        evidence[channels] = np.maximum(evidence[channels], other.evidence[channels])
    if random.random() < _NO_DEVIATION_SHARE:
        evidence[DEVIATION] = UNKNOWN
    return evidence[..., ::across], sample.truth[..., ::across]


def _loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Cross-entropy alone, which keeps the probabilities honest, over the objects' area, so that small ones count."""
    errors = functional.binary_cross_entropy_with_logits(logits, masks, reduction="none").sum((1, 2, 3))
    return (errors / ((masks + logits.detach().sigmoid()).sum((1, 2, 3)) + _LEAST_AREA)).mean()


if __name__ == "__main__":
    typer.run(train_quality)
