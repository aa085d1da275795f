"""Small pictures of frames, for a contact sheet."""

from enum import StrEnum

import numpy as np

from mqc.imaging.arrays import Picture
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.geometry import resize
from mqc.imaging.render import tinted, velocity_picture
from mqc.pick.records import FrameReview
from mqc.project.objects import Objects
from mqc.project.output import Output
from mqc.project.references import References

_AREA = 256 * 144


class Subject(StrEnum):
    FLOW = "flows"
    MOTION = "motion maps"
    MASK = "masks"


def load_thumbnail(references: References, frame: FrameReview, subject: Subject) -> Picture | None:
    """Flows and maps are those that an export gets. None until they are computed."""
    clip = references.clip
    size = clip.survey.crop.size.with_area(_AREA)
    if subject == Subject.MASK:
        picture, labels = resize(clip.cropped_picture(frame.frame), size), Objects(references).labels(frame.frame, size)
        return picture if labels is None else tinted(picture, labels)
    if (data := (output := Output.of(references, frame)).stored()) is None:
        return None
    if subject == Subject.MOTION:
        return np.dstack([resize(data.motion_map, size)] * 3)
    return velocity_picture(resize_flow(data.flow(), size), output.offset)
