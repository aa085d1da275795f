"""The final masks as the reference, for a second round of picking and repair."""

from mqc.reference.base import Reference, ReferenceGroup, ReferenceKind, ReferenceSources


class FinalReference(ReferenceKind):
    """They are made from the unaided picks, so that the reference doesn't move with the picks that it leads to."""

    name = Reference.FINAL
    label = evaluated_as = "final masks"
    title = "Final mask"

    def is_available(self, sources: ReferenceSources) -> bool:
        return True

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        """One for each shot. The analysis stores their maps."""
        return [
            ReferenceGroup(kind=self.name, digest=sources.final_key(shot), frames=shot, map_of=lambda frame, size: None)
            for shot in sources.shots()
        ]
