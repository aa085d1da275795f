"""What every kind of reference has."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from mqc.footage.clip import Clip
from mqc.imaging.arrays import Map, Mask
from mqc.imaging.geometry import Size, resize
from mqc.marks.records import Marks
from mqc.objects.compose import Composite


class Reference(StrEnum):
    """A kind's name in projects and manifests."""

    COLOR = "color"
    MASK = "mask"
    MARKED = "marked"
    IMPORTED = "imported"
    FINAL = "final"
    BOX = "box"
    """It can't be chosen. Only a migration gives a project such maps."""


class ShotObjects(Protocol):
    """The objects of a shot that a person has marked or edited."""

    shot: range

    def stretches(self) -> Iterable[tuple[range, object]]: ...

    def composite(self, frame: int, size: Size) -> Composite | None: ...


class ReferenceSources(Protocol):
    """What a sequence has that a reference can be made from."""

    clip: Clip
    shots: Sequence[range]
    marks: Mapping[int, Marks]
    pins: Mapping[int, Marks]

    @property
    def edited(self) -> Sequence[ShotObjects]: ...

    def final_key(self, shot: range) -> object: ...


@dataclass(frozen=True, kw_only=True)
class ReferenceGroup:
    """Frames whose maps are made from the same things. Frames in no group use the color map."""

    kind: Reference
    made_from: object
    """For the maps' key: all that they depend on, beside their own frames."""
    frames: Sequence[int]
    map_of: Callable[[int, Size], Map | None]
    """A frame's map, of the picture without its bars. None while what it is made from is still to be computed."""
    objects: ShotObjects | None = None


class ReferenceKind:
    name: Reference
    label: str
    """In a list to choose from."""
    title: str
    """Over one frame's map."""
    how_to_add = ""
    """What to tell a person who chooses it where it isn't available."""
    evaluated_as = ""
    """Its name in the evaluation's rows that had help."""
    by_person = False
    """It says which object is meant. The guards don't doubt it, and the LIMS scheme segments that object."""
    exact = False
    """Its outline is the true one, so a vague motion map can't match it by luck."""
    outlines_repair = True
    """Its map shapes the repaired flow. Where it mustn't, the color map does."""
    follows_marks = False
    """While it is chosen, a shot that has marks has its marked objects as the reference."""
    selects_motion = False
    """Exported motion maps hold only the motion of its objects, and the final masks are those objects."""
    screened = False
    """Its scores are at hand as candidates are computed, so they can say which to compute next."""

    def is_available(self, sources: ReferenceSources) -> bool:
        return bool(self.groups(sources))

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        """It must be quick, as every review asks."""
        raise NotImplementedError

    def final_mask(self, clip: Clip, frame: int) -> Mask | None:
        """The label for the LIMS scheme to take as it stands, on the picture without its bars."""
        return None


def fitted(saliency: Map, clip: Clip, size: Size) -> Map:
    """From a map of the whole frame, of any size."""
    return resize(resize(saliency, clip.survey.size)[clip.survey.crop.slices], size)
