"""What can be told of each of a sequence's objects."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from mqc.imaging.geometry import Size
from mqc.pick.records import FrameReview
from mqc.project.objects import Objects
from mqc.project.references import References
from mqc.project.sequence import OpenSequence
from mqc.score.objects import object_scores

_SCORED_FRAMES = 20


@dataclass(frozen=True, kw_only=True)
class ListedObject:
    number: int
    name: str
    frames: Sequence[int]
    """Those on which it is seen."""
    is_marked: bool
    """Whether a person has marked it, or corrected it."""
    flow_score: float | None = None
    """How well the picked flows show it, on up to twenty of its frames."""
    quality: float | None
    """The mean J that its masks are expected to have."""


def listed_objects(references: References, frames: Sequence[FrameReview]) -> list[ListedObject]:
    """Without their flow scores, which take long."""
    objects, qualities = Objects(references), defaultdict(list)
    for each in frames:
        for number, j in each.mask_quality.objects.items() if each.mask_quality else ():
            qualities[number].append(j)
    marked = {objects.number(mark.object, frame) for frame, own in references.marks.items() for mark in own}
    return [
        ListedObject(
            number=number,
            name=objects.name(number),
            frames=sorted(own),
            is_marked=number in marked,
            quality=fmean(qualities[number]) if qualities[number] else None,
        )
        for number, own in objects.frames_seen.items()
    ]


def list_objects(sequence: OpenSequence) -> list[ListedObject]:
    objects, frames = Objects(sequence.references), sequence.review().frames
    listed, scores = listed_objects(sequence.references, frames), defaultdict(list)
    samples = (each.frames[:: (len(each.frames) - 1) // _SCORED_FRAMES + 1] for each in listed)
    for frame in sorted(set[int]().union(*samples)):
        motion_map = sequence.results.motion.map(frame, frames[frame].pick.offset)
        if motion_map is not None and (labels := objects.labels(frame, Size.of(motion_map))) is not None:
            for number, score in object_scores(motion_map, labels).items():
                scores[number].append(score)
    return [replace(each, flow_score=fmean(own) if (own := scores[each.number]) else None) for each in listed]
