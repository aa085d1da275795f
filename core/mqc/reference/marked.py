"""The objects that a person marked as the reference, as they were followed through their shots."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from mqc.files import fingerprint
from mqc.imaging.arrays import Map
from mqc.imaging.geometry import Size
from mqc.marks.masks import object_map
from mqc.marks.tracks import Track, tracks_at
from mqc.reference.base import Reference, ReferenceGroup, ReferenceKind, ReferenceSources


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
        return bool(sources.marks())

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        """One for each stretch in which no object passes to another track, so that a correction spares the others."""
        tracks = sources.tracks()
        borders = sorted({border for track in tracks for border in (track.frames.start, track.frames.stop)})
        return [
            ReferenceGroup(
                kind=self.name,
                digest=fingerprint([], [track.key for track in own]),
                frames=range(first, stop),
                map_of=partial(_map, sources, own),
            )
            for first, stop in pairwise(borders)
            if (own := tracks_at(first, tracks))
        ]


def _map(sources: ReferenceSources, tracks: Sequence[Track], frame: int, size: Size) -> Map | None:
    outlines = [logits for track in tracks if (logits := sources.outline(track, frame)) is not None]
    return object_map(outlines, size) if len(outlines) == len(tracks) else None
