"""The final masks as the reference, for a second round of picking and repair."""

from mqc.reference.base import Reference, ReferenceGroup, ReferenceKind, ReferenceSources
from mqc.reference.marked import MarkedReference


class FinalReference(ReferenceKind):
    """Final masks as the reference. They are the unaided ones, so they don't move with the picks that they lead to."""

    name = Reference.FINAL
    label = evaluated_as = "final masks"
    title = "Final mask"
    follows_marks = True

    def is_available(self, sources: ReferenceSources) -> bool:
        return True

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        """One for each shot. The analysis stores their maps. A marked shot's final masks are its objects."""
        marked = MarkedReference().groups(sources)
        marked_starts = {group.frames[0] for group in marked}
        return marked + [
            ReferenceGroup(
                kind=self.name, made_from=sources.final_key(shot), frames=shot, map_of=lambda frame, size: None
            )
            for shot in sources.shots
            if shot.start not in marked_starts
        ]
