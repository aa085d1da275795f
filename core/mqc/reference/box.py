"""Boxes that a person drew as the reference: the object is followed through its shot, and outlined."""

from collections.abc import Mapping
from functools import partial

from mqc.files import fingerprint
from mqc.footage.clip import Clip
from mqc.imaging.geometry import Box
from mqc.progress import Job
from mqc.reference.base import MapInputs, MapOf, Reference, ReferenceGroup, ReferenceKind, ReferenceSources
from mqc.reference.outline import outline_in_box
from mqc.reference.tracking import Tracker


class BoxReference(ReferenceKind):
    name = Reference.BOX
    label = evaluated_as = "boxes"
    title = "Followed box"
    how_to_add = "Drag a box round the true object, on a frame or two."
    by_person = True
    outlines_repair = False  # Its outline is rough, at worst an ellipse, and would make the flow worse.

    def is_available(self, sources: ReferenceSources) -> bool:
        return bool(sources.boxes())

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        """One for each shot that has a box."""
        clip, boxes = sources.clip, sources.boxes()
        return [
            ReferenceGroup(
                kind=self.name,
                digest=fingerprint([], clip.contents(shot), drawn),
                frames=shot,
                prepare=partial(_follow, clip, shot, drawn),
            )
            for shot in sources.shots()
            if (drawn := {frame: box for frame, box in boxes.items() if frame in shot})
        ]


def _follow(clip: Clip, shot: range, drawn: Mapping[int, Box], inputs: MapInputs) -> Job[MapOf]:
    tracker = Tracker(shot, {frame: _inside_crop(box, clip) for frame, box in drawn.items()}, inputs.analyzed)
    yield from tracker.steps()
    track = tracker.track()
    return lambda frame: outline_in_box(clip.cropped_picture(frame), track[frame], inputs.size, inputs.color_map)


def _inside_crop(box: Box, clip: Clip) -> Box:
    crop = clip.survey.crop
    return Box(box.left - crop.left, box.top - crop.top, box.width, box.height).within(crop.size)
