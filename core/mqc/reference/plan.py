"""Which reference each frame is scored against."""

from collections.abc import Sequence

from mqc.reference.base import Reference, ReferenceGroup


def key_of(frame: int, groups: Sequence[ReferenceGroup]) -> str:
    return next((group.key for group in groups if frame in group.frames), Reference.COLOR)
