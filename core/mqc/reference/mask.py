"""The true masks as the reference, on the frames that have one."""

from functools import partial

import numpy as np

from mqc.footage.clip import Clip
from mqc.imaging.arrays import Map, Mask
from mqc.imaging.geometry import Size
from mqc.reference.base import Reference, ReferenceGroup, ReferenceKind, ReferenceSources, fitted


class MaskReference(ReferenceKind):
    name = Reference.MASK
    label = "true masks"
    evaluated_as = "masks"
    title = "True mask"
    how_to_add = "This sequence has no true masks. File ▸ Load True Masks adds them."
    by_person = True
    exact = True
    outlines_repair = False  # A trainer would learn from a cue that it lacks at test time.

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        return mask_group(sources.clip)

    def final_mask(self, clip: Clip, frame: int) -> Mask:
        return clip.fitted_mask(frame)[clip.survey.crop.slices]


def mask_group(clip: Clip) -> list[ReferenceGroup]:
    """The masks also give the true scores, whatever the chosen reference."""
    if not clip.masks or not clip.masks.files:
        return []
    group = ReferenceGroup(
        kind=Reference.MASK,
        made_from=clip.masks.stamp,
        frames=clip.masked_frames(),
        map_of=partial(_map, clip),
    )
    return [group]


def _map(clip: Clip, frame: int, size: Size) -> Map:
    mask = np.asarray(clip.mask(frame), np.uint8) * np.uint8(255)
    return (fitted(mask, clip, size) > 127) * np.uint8(255)
