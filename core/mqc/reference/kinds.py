"""The kinds of reference, in the order in which they are offered."""

from collections.abc import Mapping

from mqc.reference.base import Reference, ReferenceKind
from mqc.reference.box import BoxReference
from mqc.reference.color import ColorReference
from mqc.reference.final import FinalReference
from mqc.reference.imported import ImportedReference
from mqc.reference.marked import MarkedReference
from mqc.reference.mask import MaskReference

REFERENCES: Mapping[Reference, ReferenceKind] = {
    kind.name: kind
    for kind in (
        ColorReference(),
        MaskReference(),
        MarkedReference(),
        ImportedReference(),
        FinalReference(),
        BoxReference(),
    )
}
CHOICES = [name for name, kind in REFERENCES.items() if kind.can_be_chosen]
