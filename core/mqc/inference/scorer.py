"""Frames in; flows, maps and scores out. This is the only step that runs models on footage."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mqc.errors import ModelError
from mqc.flow import background
from mqc.flow.denoise import denoise
from mqc.flow.matching import explains_object
from mqc.flow.noise import is_still, only_camera_moves
from mqc.imaging.arrays import Floats, Flow, Map, Mask, Picture
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.geometry import Size
from mqc.imaging.regions import nearest_labels, pieces_of
from mqc.imaging.tensors import rescale, rescale_flows, rescale_frames, to_batch
from mqc.inference.figure import with_filling_object
from mqc.inference.frames import Encodings, FrameCache, SmallGrays
from mqc.inference.records import FlowResult, ReferenceResult, RepairInputs, map_size
from mqc.inference.scene import Scene
from mqc.models.devices import resolve_device
from mqc.models.interfaces import Encoding, MotionModel
from mqc.models.loading import load_motion
from mqc.models.model_set import Models
from mqc.objects.scenery import object_motion
from mqc.pick.records import Candidate, FlowKind
from mqc.quality import network
from mqc.quality.evidence import Evidence
from mqc.repair.compose import repair_flows, repaired_maps
from mqc.score.confidence import confidence
from mqc.score.reference import binarize, overlap, reference_masks
from mqc.score.s_measure import s_measure
from mqc.settings import Settings

# No true displacement is several times the picture's size.
_ABSURD_SIDES = 4
_USUAL_SIZE = Size(854, 480)

Pair = tuple[int, int]
"""A frame and an offset."""


class Scorer:
    """Computes maps, flows, scores and repairs of any number of frames, on the thread that owns the device."""

    def __init__(
        self,
        models: Models,
        read: Callable[[int], Picture],
        *,
        reach: int,
        size: Size = _USUAL_SIZE,
        in_order: bool = False,
        imported: Callable[[int], Flow] | None = None,
        scene: Mask | None = None,
    ) -> None:
        """`read` gives a frame at the working `size`, and `reach` is how far most candidates look.

        `imported` gives the flow from a frame to the next, in place of the estimator's. `scene` is the survey's.
        """
        self._imported, self._pixels = imported, size.area
        self._models, self._runner = models, models.runner
        self._scene = Scene(scene, models.device)
        self.quality = network.load(models.device)
        spare = 2 * reach + 2
        self._frames = FrameCache(models, read, in_order=in_order, spare=spare + 2 * background.REACH)
        self._grays = SmallGrays(models, self._frames)
        self._encodings = Encodings(models, self._frames, spare=spare)

    def expect(self, pairs: Iterable[Pair]) -> None:
        """Of this step and the next. Their frames are read while the models work."""
        self._frames.expect(_frames_of(pairs))

    def color(
        self, frames: Sequence[int], keep: Callable[[int, NDArray[np.float16]], None] | None = None
    ) -> list[ReferenceResult]:
        """`keep` is given DINOv2's features, on a CPU. A GPU computes them again sooner than a disk reads them."""
        model = self._models.color

        def work(batch: Sequence[int]) -> list[ReferenceResult]:
            features = model.features(pictures := self._frames.batch(batch))
            if keep and pictures.is_cpu and getattr(model, "shares_features", False):
                for frame, each in zip(batch, features[0].half().permute(0, 2, 3, 1).numpy(), strict=True):
                    keep(frame, each)
            maps = self._scene.within(self._color_maps(pictures, features))
            areas = reference_masks(maps).float().mean((1, 2)).tolist()
            return [ReferenceResult(*result) for result in zip(batch, maps.cpu().numpy(), areas, strict=True)]

        self._frames.use(frames)
        return self._runner.run("color", work, frames, self._pixels)

    def color_maps(self, pictures: Sequence[Picture]) -> list[Map]:
        """Of any pictures of one size, such as a part of a frame, or flows in color."""

        def work(batch: Sequence[Picture]) -> list[Map]:
            stacked = to_batch(batch, self._models.device)
            return list(self._color_maps(stacked, self._models.color.features(stacked)).cpu().numpy())

        return self._runner.run("pictures", work, pictures, self._pixels)

    @torch.inference_mode()
    def rescore(self, stored: Sequence[tuple[int, FlowKind, Map]], reference: Map) -> list[Candidate]:
        offsets, kinds, maps = zip(*stored, strict=True)
        return _candidates(offsets, kinds, self._stacked(maps), reference_masks(self._stacked([reference] * len(maps))))

    def flows(self, pairs: Sequence[Pair], reference_maps: Mapping[int, Map]) -> list[FlowResult]:
        """Each frame has the map to score against in `reference_maps`. Only the pixels tell a mismatch here."""

        def step(batch: Sequence[Pair]) -> list[FlowResult]:
            self._encodings.use(_frames_of(batch))  # A batch encodes its own frames, so halving it halves all memory.
            return self._runner.infer(lambda part: self._score(part, reference_maps), batch)

        self._frames.use(_frames_of(pairs))
        return self._runner.in_batches("flows", step, pairs, self._pixels)

    def deviations(self, others: Mapping[int, Sequence[int]]) -> list[Map]:
        """Of each frame, from the background that its `others` show."""
        grays = self._grays.of({*others, *chain(*others.values())})
        compared = ([grays[other] for other in each] for each in others.values())
        return list(self._runner.threads.map(background.deviation, (grays[frame] for frame in others), compared))

    def denoised(self, results: Sequence[FlowResult], deviations: Mapping[int, Map]) -> list[Flow]:
        """Maps and scores stay those of the estimator's flows, as noise shows the motion network what is plain."""

        def work(batch: Sequence[FlowResult]) -> list[Flow]:
            flows = to_batch([each.flow for each in batch], self._models.device).contiguous()
            maps = self._stacked([each.motion_map for each in batch])
            backgrounds = self._stacked([deviations[each.frame] for each in batch])
            return _arrays(denoise(*self._pictures([each.place for each in batch]), flows, maps, backgrounds))

        self._frames.use(_frames_of(each.place for each in results))
        return self._runner.run("denoise", work, results, self._pixels)

    def repair(
        self, inputs: Sequence[RepairInputs], deviations: Mapping[int, Map] | None = None
    ) -> list[tuple[Flow, Map]]:
        """Each flow repaired, with its new motion map. With `deviations` by frame, it is denoised by that map."""

        def work(batch: Sequence[RepairInputs]) -> list[tuple[Flow, Map]]:
            frames, offsets, fields, motion_maps, outlines, _ = zip(*batch, strict=True)
            flows, maps = to_batch(fields, self._models.device).contiguous(), self._stacked(motion_maps)
            pictures = self._pictures(list(zip(frames, offsets, strict=True)))
            first, second = (rescale_frames(each, flows.shape[2:]) for each in pictures)
            moving = maps.amax((1, 2), keepdim=True) > 0  # A still flow stays as it is, and its map empty.
            outlined, nearest = self._stacked(outlines), self._stacked([_nearest_objects(each) for each in batch])
            repaired = repair_flows(first, second, flows, outlined, maps, nearest)
            flows = torch.where(moving[:, None], repaired, flows)
            flows = self._scene.extended(flows)
            redrawn = _motion_maps(self._models.motion, flows, maps.shape[1:])
            redrawn = with_filling_object(redrawn, flows, reference_masks(outlined))
            maps = self._scene.within(repaired_maps(redrawn, maps) if deviations else redrawn) * moving
            if deviations:
                flows = denoise(first, second, flows, maps, self._stacked([deviations[frame] for frame in frames]))
            return list(map(_with_object_motion, batch, _arrays(flows), maps.cpu().numpy()))

        self._frames.use(_frames_of((each.frame, each.offset) for each in inputs))
        return self._runner.run("repair", work, inputs, self._pixels)

    def flow_qualities(self, evidence: Sequence[Evidence]) -> list[tuple[float, Map]]:
        """Each judged map's expected S-measure, with the mask that is expected."""

        def work(batch: Sequence[Evidence]) -> list[tuple[float, Map]]:
            expected = self.quality.expected_masks(stacked := self._stacked(batch))
            qualities = self.quality.flow_quality(stacked, expected).tolist()
            return list(zip(qualities, expected.cpu().numpy(), strict=True))

        return self._runner.run("quality", work, evidence, self._pixels)

    @torch.inference_mode()
    def mask_qualities(self, features: Sequence[Floats]) -> list[float]:
        return [round(each, 4) for each in self.quality.mask_quality(self._stacked(features)).tolist()]

    def small_grays(self, frames: Sequence[int]) -> list[Map]:
        """A frame that was just scored isn't decoded again."""
        held = self._grays.of(frames)
        return [held[frame] for frame in frames]

    def _score(self, pairs: Sequence[Pair], reference_maps: Mapping[int, Map]) -> list[FlowResult]:
        frames, offsets = zip(*pairs, strict=True)
        first, second = (self._encodings.batch(each) for each in (frames, [frame + offset for frame, offset in pairs]))
        flows = self._estimate(pairs, first[1:], second[1:])
        valid = flows.abs().amax((1, 2, 3)) < _ABSURD_SIDES * max(flows.shape[2:])  # False for NaN too.
        flows = self._scene.extended(torch.where(valid.view(-1, 1, 1, 1), flows, 0))
        moving = valid & ~is_still(first[0], second[0], flows)
        flows *= moving.view(-1, 1, 1, 1)
        # With no object to set the scale, the motion network would mark the estimator's faintest errors.
        moving &= ~only_camera_moves(first[0], second[0], flows, self._scene.inside)

        references = reference_masks(self._stacked([reference_maps[frame] for frame in frames]))
        maps = with_filling_object(_motion_maps(self._models.motion, flows, references.shape[1:]), flows, references)
        maps = self._scene.within(maps) * moving.view(-1, 1, 1)
        real = explains_object(first[0], second[0], flows, binarize(maps))
        kinds = [_kind(*each) for each in zip(valid.tolist(), moving.tolist(), real.tolist(), strict=True)]
        candidates = _candidates(offsets, kinds, maps, references)
        return list(map(FlowResult, frames, candidates, _arrays(flows), maps.cpu().numpy()))

    def _estimate(self, pairs: Sequence[Pair], first: Encoding, second: Encoding) -> Tensor:
        device = self._models.device
        if self._imported is None:
            return self._estimated(first, second, len(pairs))
        # All flows then lie on the working grid, so that the user's lose no detail.
        shape = self._frames.picture(pairs[0][0]).shape[:2]
        flows = torch.empty(len(pairs), 2, *shape, device=device)
        for row, (frame, offset) in enumerate(pairs):
            if offset == 1:
                flows[row] = rescale_flows(to_batch([self._imported(frame)], device), shape)[0]
        if rows := [row for row, (_, offset) in enumerate(pairs) if offset != 1]:
            first, second = (tuple(part[rows] for part in encoding) for encoding in (first, second))
            flows[rows] = rescale_flows(self._estimated(first, second, len(rows)), shape)
        return flows

    def _estimated(self, first: Encoding, second: Encoding, count: int) -> Tensor:
        return _checked(self._models.flow.estimate(first, second), "flow", count, 2).to(
            self._models.device, torch.float32
        )

    def _color_maps(self, pictures: Tensor, features: Encoding) -> Tensor:
        logits = self._models.color.decode(features)
        return _to_maps(logits, map_size(Size(pictures.shape[3], pictures.shape[2])).shape, "color")

    def _pictures(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
        """The frames, and their partners."""
        return self._frames.batch([frame for frame, _ in pairs]), self._frames.batch([sum(pair) for pair in pairs])

    def _stacked(self, maps: Sequence[NDArray[Any]]) -> Tensor:
        return torch.from_numpy(np.stack(maps)).to(self._models.device)


def load_judge(settings: Settings, device_name: str) -> Callable[[Flow, Map], Map]:
    device = resolve_device(device_name)
    motion = load_motion(settings, device)

    @torch.inference_mode()
    def redraw(flow: Flow, motion_map: Map) -> Map:
        if not motion_map.any():  # A still flow's map is empty, whatever the network.
            return motion_map
        return _motion_maps(motion, to_batch([flow], device), motion_map.shape)[0].cpu().numpy()

    return redraw


def _nearest_objects(inputs: RepairInputs) -> NDArray[np.int32]:
    objects = pieces_of(inputs.outline > 127) if inputs.objects is None else inputs.objects
    return nearest_labels(objects)[0].astype(np.int32)


def _with_object_motion(inputs: RepairInputs, flow: Flow, motion_map: Map) -> tuple[Flow, Map]:
    """Marked objects need no telling from the scenery."""
    if inputs.objects is None:
        motion_map = object_motion(motion_map, inputs.outline, resize_flow(flow, Size.of(motion_map)))
    return flow, motion_map


def _frames_of(pairs: Iterable[Pair]) -> set[int]:
    return {frame + step for frame, offset in pairs for step in (0, offset)}


def _arrays(flows: Tensor) -> list[Flow]:
    return list(flows.permute(0, 2, 3, 1).contiguous().cpu().numpy())


def _kind(valid: bool, moves: bool, explains: bool) -> FlowKind:
    if moves:
        return FlowKind.MOVING if explains else FlowKind.MISMATCHED
    return FlowKind.STILL if valid else FlowKind.INVALID


def _candidates(offsets: Sequence[int], kinds: Sequence[FlowKind], maps: Tensor, references: Tensor) -> list[Candidate]:
    measured = zip(
        s_measure(maps, references).tolist(), overlap(maps, references).tolist(), confidence(maps).tolist(), strict=True
    )
    return [
        Candidate(offset, 0.0 if kind == FlowKind.INVALID else score, shared, kind, sure)
        for offset, kind, (score, shared, sure) in zip(offsets, kinds, measured, strict=True)
    ]


def _checked(output: object, role: str, count: int | None, channels: int) -> Tensor:
    """A plug-in may give anything."""
    if not isinstance(output, Tensor) or output.ndim != 4 or output.shape[:2] != (count or len(output), channels):
        given = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
        raise ModelError(
            f"The {role} model gave {given}, and must give a tensor of (batch, {channels}, height, width)."
        )
    return output


def _motion_maps(model: MotionModel, flows: Tensor, shape: tuple[int, ...]) -> Tensor:
    """On the flows' device, wherever a plug-in leaves its result."""
    return _to_maps(model.predict(flows), shape, "motion").to(flows.device)


def _to_maps(logits: Tensor, shape: tuple[int, ...], role: str) -> Tensor:
    """Scores are computed from the 8-bit maps that are stored, so that they can be checked and redone."""
    if _checked(logits, role, None, 1).isnan().any():
        raise ModelError(f"The {role} model gave NaN. Its weights may be damaged.")
    return (rescale(logits.float(), shape).sigmoid()[:, 0] * 255).round().to(torch.uint8)
