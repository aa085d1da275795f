"""The objects that a person marked as the reference, as they were followed through their shots."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from mqc.imaging.arrays import Map
from mqc.imaging.geometry import Size
from mqc.marks.masks import object_map
from mqc.reference.base import FollowedObject, Reference, ReferenceGroup, ReferenceKind, ReferenceSources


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
        return bool(sources.marks)

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        """One for each stretch in which no object passes to another track, so that a correction spares the others."""
        borders = sorted({border for track in sources.tracks for border in (track.frames.start, track.frames.stop)})
        return [
            ReferenceGroup(
                kind=self.name,
                made_from=([track.key for track in own], sources.clip.contents(shot[0], shot[-1])),
                frames=range(first, stop),
                map_of=partial(_map, own),
            )
            for first, stop in pairwise(borders)
            if (own := [track for track in sources.tracks if first in track.frames])
            for shot in sources.shots
            if first in shot
        ]


def _map(tracks: Sequence[FollowedObject], frame: int, size: Size) -> Map | None:
    masks = [logits for track in tracks if (logits := track.logits(frame)) is not None]
    return object_map(masks, size) if len(masks) == len(tracks) else None
