"""Frames in; flows, maps and scores out. This is the only step that runs models on footage."""

from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mqc.arrays import Map, Picture
from mqc.errors import ModelError
from mqc.flow.model import Encoding
from mqc.flow.noise import gray_for_noise_test, is_still
from mqc.geometry import Size
from mqc.pick.records import Candidate, FlowKind
from mqc.pipeline.models import Models
from mqc.project.results import FlowResult, ReferenceResult
from mqc.score.reference import overlap, reference_masks
from mqc.score.s_measure import s_measure
from mqc.tensors import rescale, to_batch

MAP_AREA = 384 * 216
BATCH = 8
# No true displacement is several times the picture's size.
_ABSURD_SIDES = 4


@dataclass(frozen=True)
class _Prepared:
    """A batch of one frame."""

    picture: Tensor
    encoding: Encoding
    gray: Tensor


class Scorer:
    """Only the thread that owns the device may call it."""

    def __init__(self, models: Models, read: Callable[[int], Picture], *, reach: int) -> None:
        """`read` gives a frame at the working size, and `reach` is how far most candidates look."""
        self._models = models
        self._read = read
        self._recent: OrderedDict[int, _Prepared] = OrderedDict()
        self._capacity = 2 * reach + BATCH + 4

    @torch.inference_mode()
    def color(self, frames: Sequence[int]) -> list[ReferenceResult]:
        maps = self._color_maps(torch.cat([self._prepared(frame).picture for frame in frames]))
        areas = reference_masks(maps).float().mean((1, 2)).tolist()
        return [ReferenceResult(*result) for result in zip(frames, maps.cpu().numpy(), areas, strict=True)]

    @torch.inference_mode()
    def color_map(self, picture: Picture) -> Map:
        """Of any picture, such as a part of a frame."""
        return self._color_maps(to_batch([picture], self._models.device))[0].cpu().numpy()

    @torch.inference_mode()
    def rescore(self, stored: Sequence[tuple[int, FlowKind, Map]], reference: Map) -> list[Candidate]:
        offsets, kinds, maps = zip(*stored, strict=True)
        return _candidates(offsets, kinds, self._stacked(maps), reference_masks(self._stacked([reference] * len(maps))))

    @torch.inference_mode()
    def flows(self, pairs: Sequence[tuple[int, int]], reference_maps: Mapping[int, Map]) -> list[FlowResult]:
        """Each pair is (frame, offset), and each frame has the map to score against in `reference_maps`."""
        # Reading in order spares a video its seeks.
        needed = sorted({frame + step for frame, offset in pairs for step in (0, offset)})
        prepared = {frame: self._prepared(frame) for frame in needed}
        firsts = [prepared[frame] for frame, _ in pairs]
        seconds = [prepared[frame + offset] for frame, offset in pairs]

        flows = self._models.flow.estimate(_encodings(firsts), _encodings(seconds))
        flows = flows.to(self._models.device, torch.float32)
        valid = flows.abs().amax((1, 2, 3)) < _ABSURD_SIDES * max(flows.shape[2:])  # False for NaN too.
        flows = torch.where(valid.view(-1, 1, 1, 1), flows, 0)
        first_grays, second_grays = (torch.cat([frame.gray for frame in frames]) for frames in (firsts, seconds))
        moving = valid & ~is_still(first_grays, second_grays, flows)
        flows = torch.where(moving.view(-1, 1, 1, 1), flows, 0)

        references = reference_masks(self._stacked([reference_maps[frame] for frame, _ in pairs]))
        maps = _to_maps(self._models.motion.predict(flows), references.shape[1:], "motion") * moving.view(-1, 1, 1)
        kinds = [
            FlowKind.MOVING if moves else FlowKind.STILL if sane else FlowKind.INVALID
            for moves, sane in zip(moving.tolist(), valid.tolist(), strict=True)
        ]
        frames, offsets = zip(*pairs, strict=True)
        candidates = _candidates(offsets, kinds, maps, references)
        fields = flows.permute(0, 2, 3, 1).contiguous().cpu().numpy()
        return [FlowResult(*result) for result in zip(frames, candidates, fields, maps.cpu().numpy(), strict=True)]

    def picture(self, frame: int) -> Picture:
        """At the working size. A frame that was just scored isn't decoded again."""
        return self._prepared(frame).picture[0].permute(1, 2, 0).contiguous().cpu().numpy()

    def _color_maps(self, pictures: Tensor) -> Tensor:
        logits = self._models.color.decode(self._models.color.features(pictures))
        return _to_maps(logits, map_size(Size(pictures.shape[3], pictures.shape[2])).shape, "color")

    def _stacked(self, maps: Sequence[Map]) -> Tensor:
        return torch.from_numpy(np.stack(maps)).to(self._models.device)

    def _prepared(self, frame: int) -> _Prepared:
        if frame not in self._recent:
            picture = to_batch([self._read(frame)], self._models.device)
            self._recent[frame] = _Prepared(picture, self._models.flow.encode(picture), gray_for_noise_test(picture))
            if len(self._recent) > self._capacity:
                self._recent.popitem(last=False)
        self._recent.move_to_end(frame)
        return self._recent[frame]


def map_size(frame: Size) -> Size:
    """Maps are stored and scored at this size."""
    return frame.with_area(MAP_AREA, min_side=2)


def _candidates(offsets: Sequence[int], kinds: Sequence[FlowKind], maps: Tensor, references: Tensor) -> list[Candidate]:
    measured = zip(s_measure(maps, references).tolist(), overlap(maps, references).tolist(), strict=True)
    return [
        Candidate(offset, 0.0 if kind == FlowKind.INVALID else score, shared, kind)
        for offset, kind, (score, shared) in zip(offsets, kinds, measured, strict=True)
    ]


def _encodings(frames: Sequence[_Prepared]) -> Encoding:
    return tuple(torch.cat(parts) for parts in zip(*(frame.encoding for frame in frames), strict=True))


def _to_maps(logits: Tensor, shape: tuple[int, ...], role: str) -> Tensor:
    """Scores are computed from the 8-bit maps that are stored, so that they can be checked and redone."""
    if logits.isnan().any():
        raise ModelError(f"The {role} model gave NaN. Its weights may be damaged.")
    return (rescale(logits.float(), shape).sigmoid()[:, 0] * 255).round().to(torch.uint8)
