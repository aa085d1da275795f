"""The user's own saliency maps as the reference. They come from a model, so the guards may doubt them."""

from functools import partial

from mqc.footage.clip import Clip
from mqc.footage.imports import Imported
from mqc.imaging.arrays import Map
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import read_map
from mqc.reference.base import Reference, ReferenceGroup, ReferenceKind, ReferenceSources, fitted


class ImportedReference(ReferenceKind):
    name = Reference.IMPORTED
    label = "loaded maps"
    title = "Loaded map"
    how_to_add = "This sequence has no loaded maps. File ▸ Load Saliency Maps adds them."
    evaluated_as = "imported maps"

    def is_available(self, sources: ReferenceSources) -> bool:
        """Without reading the maps, which may be unusable while another reference is chosen."""
        return sources.clip.source.reference_maps is not None

    def groups(self, sources: ReferenceSources) -> list[ReferenceGroup]:
        clip = sources.clip
        if (maps := clip.imported_maps) is None:
            return []
        group = ReferenceGroup(
            kind=self.name,
            made_from=maps.stamp,
            frames=range(len(clip)),
            map_of=partial(_map, clip, maps),
        )
        return [group]


def _map(clip: Clip, maps: Imported, frame: int, size: Size) -> Map:
    return fitted(read_map(maps.files[clip.numbers[frame]], maps.stretch), clip, size)
