"""Which reference each frame is scored against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mqc.files import fingerprint
from mqc.footage.clip import Clip
from mqc.imaging.geometry import Box
from mqc.pick.records import Reference


@dataclass(frozen=True, kw_only=True)
class ReferenceGroup:
    """Frames that share a reference other than the color map. Frames in no group use the color map."""

    kind: Reference
    key: str
    """Changes with anything that the reference is made from, so that stale scores are never read."""
    frames: Sequence[int]
    boxes: Mapping[int, Box] = field(default_factory=dict)


def mask_group(clip: Clip) -> list[ReferenceGroup]:
    if not clip.masks or not clip.masks.files:
        return []
    return [ReferenceGroup(kind=Reference.MASK, key=f"mask:{clip.masks.stamp}", frames=clip.masked_frames())]


def imported_group(clip: Clip) -> list[ReferenceGroup]:
    if clip.imported_maps is None:
        return []
    return [
        ReferenceGroup(kind=Reference.IMPORTED, key=f"imported:{clip.imported_maps.stamp}", frames=range(len(clip)))
    ]


def box_groups(clip: Clip, shots: Sequence[range], boxes: Mapping[int, Box]) -> list[ReferenceGroup]:
    """One for each shot that has a box."""
    groups = []
    for shot in shots:
        if drawn := {frame: box for frame, box in boxes.items() if frame in shot}:
            footage = clip.numbers[shot.start : shot.stop], [clip.checksum(frame) for frame in shot]
            key = f"box:{fingerprint([], footage, drawn)}"
            groups.append(ReferenceGroup(kind=Reference.BOX, key=key, frames=shot, boxes=drawn))
    return groups


def key_of(frame: int, groups: Sequence[ReferenceGroup]) -> str:
    return next((group.key for group in groups if frame in group.frames), Reference.COLOR)
