"""The objects that a person marked or edited as the reference, as they were followed through their shots."""

from functools import partial

from mqc.imaging.arrays import Map
from mqc.imaging.geometry import Size
from mqc.reference.base import Reference, ReferenceGroup, ReferenceKind, ReferenceSources, ShotObjects


class MarkedReference(ReferenceKind):
    name = Reference.MARKED
    label = evaluated_as = "marks"
    title = "Marked object"
    how_to_add = "Click on the object, or drag a box round it."
    by_person = True
    exact = True
    follows_marks = True
    selects_motion = True

    def is_available(self, sources: ReferenceSources) -> bool:
        return bool(sources.marks or sources.pins)

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        """One for each stretch in which no object passes to another track, so that a correction spares the others."""
        return [
            ReferenceGroup(
                kind=self.name, made_from=made_from, frames=frames, map_of=partial(_map, objects), objects=objects
            )
            for objects in sources.edited
            for frames, made_from in objects.stretches()
        ]


def _map(objects: ShotObjects, frame: int, size: Size) -> Map | None:
    return composite.saliency if (composite := objects.composite(frame, size)) else None
