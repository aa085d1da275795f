"""The marked objects on one frame."""

from dataclasses import dataclass

from mqc.marks.masks import traced
from mqc.marks.records import Mark, Polygon, mark_of
from mqc.project.sequence import OpenSequence


@dataclass(frozen=True)
class ObjectView:
    mark: Mark
    """Empty on a frame that the object was only followed to."""
    contour: tuple[Polygon, ...] | None
    """None until it is computed."""


def load_objects(sequence: OpenSequence, frame: int) -> list[ObjectView]:
    marks, crop = sequence.references.marks.get(frame, ()), sequence.clip.survey.crop
    logits = {track.object: track.logits(frame) for track in sequence.references.tracks_at(frame)}
    return [
        ObjectView(mark_of(marks, number), None if (own := logits.get(number)) is None else traced(own, crop))
        for number in sorted({*logits, *(mark.object for mark in marks)})
    ]
