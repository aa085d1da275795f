"""The color model's map (Eq. 5), which is the reference wherever no other is."""

from mqc.reference.base import Reference, ReferenceGroup, ReferenceKind, ReferenceSources


class ColorReference(ReferenceKind):
    name = Reference.COLOR
    label = "color saliency"
    title = "Color saliency"
    screened = True

    def is_available(self, sources: ReferenceSources) -> bool:
        return True

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        """None: its maps are made along with the adjacent flows."""
        return []
