"""What a shot's final masks are made from, and the LIMS scheme's maps of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from mqc.cache.series import Stored
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.keys import digest
from mqc.objects.scenery import object_motion
from mqc.reference.kinds import REFERENCES
from mqc.segment.cues import Cues, ShotInputs
from mqc.stages.codec import unpack_flow
from mqc.stages.edited import EditedShot
from mqc.stages.flows import Flows
from mqc.stages.maps import ReferenceMaps
from mqc.stages.run import Run
from mqc.stages.stage import Stage, Tools
from mqc.threads import in_order

_READ_AHEAD = 12


@dataclass(frozen=True, kw_only=True)
class ShotPlan:
    """Which flows, references and frames a shot's final maps are made from."""

    shot: range
    flows: Flows
    offsets: Mapping[int, int]
    """By frame. An excluded frame has none."""
    references: Mapping[int, ReferenceMaps]
    """Of the frames that have another than color saliency."""
    training_frames: Sequence[int]
    edited: EditedShot | None = None
    """Its objects take the place of those that the scheme would find."""
    _object_motion: dict[int, bytes] = field(default_factory=dict, init=False, compare=False)
    """As small PNGs, since every step asks for each frame's."""

    @property
    def inputs(self) -> str:
        """The window calls final maps outdated once this differs."""
        store = self.flows.store
        if self.edited:
            return digest(list(self.edited.stretches()), list(self.offsets), store.ignored)
        references = list(dict.fromkeys(each.key for each in self.references.values()))
        pictures = store.clip.contents(self.shot[0], self.shot[-1])
        return digest(
            self.flows.key, pictures, list(map(self.offsets.get, self.shot)), references, self.training_frames
        )

    def for_scheme(self, tools: Tools) -> ShotInputs:
        return ShotInputs(frames=self.shot, training_frames=self.training_frames, cues=partial(self.cues, tools))

    def cues(self, tools: Tools, frame: int) -> Cues:
        color, maps = self.flows.color.required(tools, frame), self.references.get(frame)
        if frame not in self.offsets:
            return Cues(color, np.zeros_like(color))
        reference = maps.required(tools, frame) if maps else color
        if maps and (kind := REFERENCES[maps.group.kind]).by_person:
            # What a person marked takes the motion map's place: it, too, says which of the objects is meant.
            mask = kind.final_mask(maps.store.clip, frame)
            return Cues(np.maximum(color, reference), reference, marked=True, mask=mask)
        if frame not in self._object_motion:
            self._cut_to_objects(tools, range(frame, min(frame + _READ_AHEAD, self.shot.stop)))
        return Cues(reference, decode_image(self._object_motion[frame]))

    def forget_cues(self) -> None:
        self._object_motion.clear()

    def _cut_to_objects(self, tools: Tools, frames: range) -> None:
        def stored(frame: int) -> list[Stored]:
            own = [stage.require(tools, (frame, self.offsets[frame]))[0] for stage in (self.flows, self.flows.motion)]
            return own + self.references.get(frame, self.flows.color).require(tools, (frame, 0))

        def cut(given: Sequence[Stored]) -> bytes:
            motion, reference = (decode_image(each.data) for each in given[1:])
            vectors = resize_flow(unpack_flow(*given[0]), Size.of(reference))
            return encode_image(object_motion(motion, reference, vectors), ".png")

        lacking = [frame for frame in frames if frame in self.offsets and frame not in self._object_motion]
        self._object_motion.update(zip(lacking, in_order(cut, map(stored, lacking)), strict=True))


class SchemeMaps(Stage, Run):
    """All of a shot's salient objects together."""

    name = "scheme"

    def __init__(self, plan: ShotPlan, model: str, seed: int) -> None:
        """`model` is the decoder that the scheme starts from."""
        self.plan, self.seed = plan, seed
        super().__init__(plan.flows.store, plan=plan.inputs, model=model, seed=seed if plan.training_frames else None)
