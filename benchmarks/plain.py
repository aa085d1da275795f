"""The paper's method as a user would first write it: our weights in fp32, a frame at a time, and stock libraries."""

import shutil
from pathlib import Path
from typing import Any

import cv2
import flow_vis
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from transformers import Dinov2Model

from mqc.imaging.geometry import Size
from mqc.imaging.tensors import normalize
from mqc.models.hub import DINOV2
from mqc.models.weights import load_weights, read_checkpoint
from mqc.progress import silent
from mqc.saliency.color import INPUT_AREA, ColorDecoder
from mqc.saliency.dino import LAYERS, PATCH
from mqc.saliency.motion import FlowMotionModel, MotionNetwork
from mqc_resources import COLOR_WEIGHTS, MOTION_WEIGHTS

Array = NDArray[Any]
_EPSILON = 1e-12


def s_measure(prediction: Array, truth: Array) -> float:
    if not truth.any() or truth.all():
        return float(prediction.mean() if truth.any() else 1 - prediction.mean())

    def on_object(values: Array) -> float:
        return float(2 * values.mean() / (values.mean() ** 2 + 1 + values.std() + _EPSILON))

    def similarity(x: Array, y: Array) -> float:
        above = 4 * x.mean() * y.mean() * ((x - x.mean()) * (y - y.mean())).mean()
        below = (x.mean() ** 2 + y.mean() ** 2) * (x.var() + y.var())
        return float(above / (below + _EPSILON)) if above else float(below == 0)

    by_object = truth.mean() * on_object(prediction[truth]) + (1 - truth.mean()) * on_object(1 - prediction[~truth])
    row, column = np.argwhere(truth).mean(0).round().astype(int) + 1
    parts = [(down, across) for down in np.s_[:row, row:] for across in np.s_[:column, column:]]
    by_region = sum(truth[part].size * similarity(prediction[part], truth[part]) for part in parts if truth[part].size)
    return max(float(by_object + by_region / truth.size) / 2, 0)


class PlainScript:
    def __init__(self) -> None:
        self._backbone, self._decoder = Dinov2Model.from_pretrained(DINOV2.fetch(silent)), ColorDecoder()
        self._motion = MotionNetwork.sized_for(read_checkpoint(MOTION_WEIGHTS))
        load_weights(self._decoder.eval(), COLOR_WEIGHTS, "color")
        load_weights(self._motion.eval(), MOTION_WEIGHTS, "motion")
        self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)

    @torch.no_grad()
    def run(self, files: list[Path], output: Path, n: int = 4) -> None:
        frames = [np.asarray(cv2.imread(str(file))) for file in files]
        grays = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames]
        references = [self._color_map(frame) > 0.5 for frame in frames]

        def candidate(frame: int, partner: int) -> tuple[float, Array, Array]:
            flow = self._dis.calc(grays[frame], grays[partner], None)  # type: ignore[call-overload]
            motion_map = self._motion_map(flow)
            picture = flow_vis.flow_to_color(flow / (partner - frame), convert_to_bgr=True)
            return s_measure(motion_map, references[frame]), picture, motion_map

        partners = [*range(1, len(frames)), len(frames) - 2]
        adjacent = [candidate(*pair) for pair in enumerate(partners)]
        mean = np.mean([score for score, _, _ in adjacent[:-1]])
        for folder in ("frames", "flow", "maps"):
            (output / folder / files[0].parent.name).mkdir(parents=True)
        for frame, file in enumerate(files):
            others = set(range(max(frame - n, 0), min(frame + n + 1, len(frames)))) - {frame, partners[frame]}
            tried = [adjacent[frame], *(candidate(frame, other) for other in others if adjacent[frame][0] <= mean)]
            _, picture, motion_map = max(tried, key=lambda each: each[0])
            place = Path(file.parent.name, file.name)
            shutil.copy(file, output / "frames" / place)
            cv2.imwrite(str(output / "flow" / place), picture)
            cv2.imwrite(str((output / "maps" / place).with_suffix(".png")), (motion_map * 255).astype(np.uint8))

    def _color_map(self, frame: Array) -> Array:
        size = Size.of(frame).with_area(INPUT_AREA, multiple=PATCH)
        small = cv2.cvtColor(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)
        images = normalize(torch.from_numpy(small).permute(2, 0, 1)[None])
        states = self._backbone(images, output_hidden_states=True).hidden_states
        patches = torch.cat([functional.layer_norm(states[layer][:, 1:], states[0].shape[2:]) for layer in LAYERS], 2)
        features = patches.transpose(1, 2).reshape(1, -1, size.height // PATCH, size.width // PATCH)
        return _stretched(self._decoder(features, images), frame)

    def _motion_map(self, flow: Array) -> Array:
        return _stretched(
            FlowMotionModel(network=self._motion).predict(torch.from_numpy(flow).permute(2, 0, 1)[None]), flow
        )


def _stretched(logits: torch.Tensor, like: Array) -> Array:
    values = functional.interpolate(logits, like.shape[:2], mode="bilinear").sigmoid()[0, 0].numpy()
    return np.asarray((values - values.min()) / (np.ptp(values) + _EPSILON))
