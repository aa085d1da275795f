"""Repair against true flow, on rendered scenes: with the color model's outline, and with wrong ones."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import typer

from mqc.evaluate.protocol import against
from mqc.imaging.arrays import Floats, Flow, Map, Mask, Picture
from mqc.imaging.flow_field import magnitude, resize_flow
from mqc.imaging.geometry import Size, resize
from mqc.inference.records import RepairInputs
from mqc.inference.scorer import Scorer
from mqc.models.model_set import Models, load_models
from mqc.pick.guards import Guards
from mqc.settings import AUTO, Settings
from mqc.train.data import TrainingData
from mqc.train.pairs import find_pairs
from mqc.train.scenery import synthetic_scene
from mqc.train.scenes import CANVAS, Scene, photograph
from mqc.train.subjects import add_subjects, cut_out

_EDGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (17, 17))
_BYSTANDER_AREA = 0.04

Measured = tuple[str, float, float]
"""What it is, and its value before and after repair."""


@dataclass(frozen=True)
class Rendered:
    pictures: list[Picture]
    flow: Flow
    subject: Mask
    bystander: Mask
    """Where one stands still, or would."""


def render(data: TrainingData, seed: int, *, with_bystander: bool) -> Rendered:
    random = np.random.default_rng([1000, seed])
    still, place = partial(data.still, random), (random.choice([0.15, 0.85]) * CANVAS.width, 0.6 * CANVAS.height)
    texture, alpha = cut_out(random, still, _BYSTANDER_AREA, place)

    def subjects(scene: Scene, behind: Floats, pace: float) -> None:
        if with_bystander:
            scene.add(texture, alpha, behind, label=0)
        add_subjects(scene, random, still, behind, pace)

    scene = synthetic_scene(random, still, subjects, camera_moves=random.random() < 0.75)
    subject = scene.mask > 0.5
    return Rendered(
        photograph((scene.first, scene.second), random, clean=False),
        np.asarray(scene.flow),
        subject,
        (alpha > 0.5) & ~subject,
    )


def measure(scene: Rendered, models: Models, wrong: str) -> Iterator[Measured]:
    """The wrong outlines are repaired even where the guards would skip them."""
    scorer = Scorer(models, scene.pictures.__getitem__, reach=1)
    color = scorer.color([0])[0].saliency
    (estimated,) = scorer.flows([(0, 1)], {0: color})
    if not scene.bystander.any() or estimated.candidate.overlap <= Guards().trusted_overlap:
        return

    def repaired(outline: Map) -> tuple[Flow, Map]:
        return scorer.repair([RepairInputs(0, 1, estimated.flow, estimated.motion_map, outline, None)])[0]

    def errors(flow: Flow, where: Mask) -> tuple[float, float]:
        before, after = (magnitude(resize_flow(each, CANVAS) - scene.flow) for each in (estimated.flow, flow))
        return float(before[where].mean()), float(after[where].mean())

    subject = scene.subject.view(np.uint8)
    if subject.any():
        flow, _ = repaired(color)
        yield "predicted outline: end-point error", *errors(flow, np.ones_like(scene.subject))
        yield (
            "predicted outline: the same within 8 px of the edge",
            *errors(flow, cv2.dilate(subject, _EDGE) > cv2.erode(subject, _EDGE)),
        )
    _, right = repaired(resize(subject * np.uint8(255), Size.of(color)))
    outlines = {
        wrong: (scene.bystander, estimated.motion_map),
        f"{wrong} and the subject": (scene.bystander | scene.subject, right),
    }
    for name, (marked, without) in outlines.items():
        flow, motion_map = repaired(resize(marked * np.uint8(255), Size.of(color)))
        before, after = (against(each, scene.subject).s_measure for each in (without, motion_map))
        yield f"outline on {name}: S-M without and with the wrong part", before, after
        yield f"outline on {name}: end-point error in the wrong part", *errors(flow, scene.bystander)


def main(
    images: Path, scenes: int = 200, flow: str = AUTO, flow_weights: Path | None = None, device: str = "auto"
) -> None:
    """IMAGES holds stills with masks that no model was trained on, such as DUTS-TE."""
    data, models = (
        TrainingData([], find_pairs(images)),
        load_models(Settings(flow=flow, flow_weights=flow_weights), device),
    )
    values: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for seed in range(scenes):
        with_bystander = seed % 2 == 0
        scene = render(data, seed, with_bystander=with_bystander)
        for name, before, after in measure(scene, models, "a still bystander" if with_bystander else "nothing"):
            values[name].append((before, after))
    for name, pairs in sorted(values.items()):
        before, after = np.mean(pairs, axis=0)
        print(f"{name}: {before:.3f} to {after:.3f} ({after / before - 1:+.1%}, {len(pairs)} scenes)")


if __name__ == "__main__":
    typer.run(main)
