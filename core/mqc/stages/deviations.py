"""How each frame deviates from the background that the frames around it show."""

from collections.abc import Iterable, Sequence

from mqc.cache.series import Store
from mqc.flow import background
from mqc.imaging.arrays import Map
from mqc.imaging.geometry import Size
from mqc.stages.maps import FrameMaps
from mqc.stages.stage import Tools


class Deviations(FrameMaps):
    name = "deviation"
    reach = background.REACH

    def __init__(self, store: Store, size: Size) -> None:
        super().__init__(store, size=size)

    def new_maps(self, tools: Tools, frames: Sequence[int]) -> Iterable[tuple[Map, float | None]]:
        every = range(len(self.store.clip))
        others = {frame: [frame + step for step in background.OFFSETS if frame + step in every] for frame in frames}
        return ((each, None) for each in tools.scorer.deviations(others))
