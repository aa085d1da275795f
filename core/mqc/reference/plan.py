"""Which reference each frame is scored against."""

from collections.abc import Sequence

from mqc.reference.base import Reference, ReferenceGroup


def group_of(frame: int, groups: Sequence[ReferenceGroup]) -> ReferenceGroup | None:
    return next((group for group in groups if frame in group.frames), None)


def key_of(frame: int, groups: Sequence[ReferenceGroup]) -> str:
    return group.key if (group := group_of(frame, groups)) else Reference.COLOR
