"""Step 5: mining sure regions, to train a classifier of DINOv2's patches for this shot."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mqc.imaging.arrays import Floats, Mask
from mqc.imaging.geometry import Size, resize
from mqc.segment.clusters import in_salient_clusters
from mqc.segment.cues import Cues
from mqc.segment.regions import MOVES, background, find_regions

ROUNDS = 4
_SHOT_DRAWS = 2000
_MOST_DRAWS = 96
SURE_LOGIT = 1
"""The logit, either way, past which the classifier is taken to be sure."""
_NEGATIVE_WEIGHT = 0.5
_DECAY = 0.01
_ITERATIONS = 15


@dataclass(frozen=True)
class PatchSample:
    """Patches drawn from one region of a frame."""

    patches: Tensor
    """(N, C) float16."""
    area: float
    motion: float | None
    """None for the background."""


@dataclass(frozen=True)
class Classifier:
    weights: Tensor
    bias: Tensor

    def logits(self, features: Tensor, size: Size) -> Floats:
        """From a view's (h, w, C)."""
        grid = (features.cpu().float() @ self.weights + self.bias).numpy()
        return np.asarray(cv2.resize(grid, size, interpolation=cv2.INTER_CUBIC), np.float32)


def draw_samples(features: Tensor, cues: Cues, random: np.random.Generator, frames: int) -> list[PatchSample]:
    """The more training `frames` a shot has, the fewer patches each gives, so that memory is bounded."""
    draws = min(_SHOT_DRAWS // frames, _MOST_DRAWS)
    grid, patches = Size(features.shape[1], features.shape[0]), features.cpu().flatten(0, 1)

    def sample(mask: Mask, count: int, motion: float | None) -> PatchSample:
        cover = resize(mask.astype(np.float32), grid).ravel().astype(np.float64) + 1e-9
        drawn = random.choice(len(cover), count, p=cover / cover.sum())
        return PatchSample(patches[drawn], float(mask.mean()), motion)

    samples = [sample(region.mask, draws, region.motion) for region in find_regions(cues)]
    if samples and (rest := background(cues)).any():
        samples.append(sample(rest, 3 * draws, None))
    return samples


def mine(samples: Sequence[PatchSample], seed: int) -> Classifier | None:
    """None if no cluster is salient."""
    regions = [sample for sample in samples if sample.motion is not None]
    if not regions:
        return None
    means = torch.stack([region.patches.float().mean(0) for region in regions])
    looks = functional.normalize(means - means.mean(0)).numpy()
    motions = np.array([region.motion for region in regions], np.float32)
    salient, moves = in_salient_clusters(looks, motions, seed), motions > MOVES
    positive = _typical(salient & moves, looks, motions)
    negative = _typical(~salient & ~moves, looks, -motions)
    if not positive.any():
        return None
    rest = [sample for sample in samples if sample.motion is None]
    for _ in range(ROUNDS):
        classifier = _fit(_chosen(regions, positive), _chosen(regions, negative), rest)
        class_logits = (means @ classifier.weights + classifier.bias).numpy()
        positive |= moves & (class_logits > -SURE_LOGIT)
        negative |= ~moves & (class_logits < SURE_LOGIT)
    return classifier


def _typical(members: Mask, looks: Floats, merits: Floats) -> Mask:
    """Those of at least the mean merit, whose squared distance to the center is at most twice the mean."""
    if not members.any():
        return members
    distances = np.square(looks - looks[members].mean(0)).sum(1)
    near = members & (distances <= 2 * distances[members].mean() + 1e-6)
    return np.asarray(near & (merits >= merits[near].mean() - 1e-6), np.bool_)


def _chosen(regions: Sequence[PatchSample], which: Mask) -> list[PatchSample]:
    return list(compress(regions, which))


def _fit(positives: Sequence[PatchSample], negatives: Sequence[PatchSample], rest: Sequence[PatchSample]) -> Classifier:
    """Logistic regression. The background is weighted down, or a small object would be lost in it."""
    ratio = sum(sample.area for sample in positives) / max(sum(sample.area for sample in rest), 1e-9)
    groups = ((positives, 1, 1.0), (negatives, 0, _NEGATIVE_WEIGHT), (rest, 0, min(ratio, 1) ** 0.5))
    rows = [
        (sample.patches, label, weight * sample.area / len(sample.patches))
        for group, label, weight in groups
        for sample in group
    ]
    patches = torch.cat([each for each, _, _ in rows]).float()
    labels, shares = torch.cat([torch.tensor([[label, share]]).expand(len(each), 2) for each, label, share in rows]).T
    center = patches.mean(0)
    patches -= center
    weights, bias = torch.zeros(patches.shape[1], requires_grad=True), torch.zeros((), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights, bias], max_iter=_ITERATIONS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        errors = functional.binary_cross_entropy_with_logits(patches @ weights + bias, labels, reduction="none")
        total: Tensor = errors @ shares / shares.sum() + _DECAY * weights.square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    return Classifier(weights.detach(), (bias - center @ weights).detach())
