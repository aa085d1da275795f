"""The kinds of reference, in the order in which they are offered."""

from collections.abc import Mapping

from mqc.reference.base import Reference, ReferenceKind
from mqc.reference.color import ColorReference
from mqc.reference.final import FinalReference
from mqc.reference.imported import ImportedReference
from mqc.reference.marked import MarkedReference
from mqc.reference.mask import MaskReference


class _FollowedBox(ReferenceKind):
    name = Reference.BOX
    label = evaluated_as = "boxes"
    title = "Followed box"
    by_person = True
    outlines_repair = False


REFERENCES: Mapping[Reference, ReferenceKind] = {
    kind.name: kind
    for kind in (
        ColorReference(),
        MaskReference(),
        MarkedReference(),
        ImportedReference(),
        FinalReference(),
        _FollowedBox(),
    )
}
CHOICES = [name for name in REFERENCES if name != Reference.BOX]
