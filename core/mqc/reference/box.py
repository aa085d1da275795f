"""The maps that a project of format 1 or 2 holds of its boxes. They are used until those are followed as marks."""

from mqc.files import fingerprint
from mqc.marks.records import Mark
from mqc.reference.base import Reference, ReferenceGroup, ReferenceKind, ReferenceSources


class BoxReference(ReferenceKind):
    name = Reference.BOX
    label = evaluated_as = "boxes"
    title = "Followed box"
    can_be_chosen = False
    by_person = True
    outlines_repair = False

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        """One for each shot that has a box, or none once any other mark is made."""
        clip, marks = sources.clip, sources.marks()
        if any(own != (Mark(box=own[0].box),) for own in marks.values()):
            return []
        return [
            ReferenceGroup(
                kind=self.name,
                digest=fingerprint([], clip.contents(shot), boxes),
                frames=shot,
                map_of=lambda frame, size: None,
            )
            for shot in sources.shots()
            if (boxes := {frame: own[0].box for frame, own in marks.items() if frame in shot})
        ]
