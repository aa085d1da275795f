"""Models that had no part in picking, each of which draws its own map of a flow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from mqc.evaluate.records import BY_PICTURE, JUDGED
from mqc.footage.survey import Survey
from mqc.imaging.arrays import Flow, Map, Picture
from mqc.imaging.render import source_map, source_motion_map, velocity_picture


@dataclass(frozen=True, eq=False)
class JudgedFlow:
    offset: int
    flow: Callable[[], Flow]
    """Unpacking is slow, so it waits to be asked."""
    motion_map: Map


@dataclass(frozen=True)
class Judges:
    motion: Callable[[Flow, Map], Map] | None = None
    """A motion model with other weights."""
    picture: Callable[[Sequence[Picture]], list[Map]] | None = None
    """The color model. It has never seen flow, and gets the picture that a trainer gets."""

    def __bool__(self) -> bool:
        return bool(self.motion or self.picture)

    def maps(self, flows: Mapping[str, JudgedFlow], survey: Survey) -> dict[str, Map]:
        """From flows by row, to source-sized maps by the judges' rows. Rows that share a flow share the work."""
        distinct = list(dict.fromkeys(flows.values()))
        maps: dict[str, Map] = {}
        if self.motion:
            drawn = {each: source_motion_map(self.motion(each.flow(), each.motion_map), survey) for each in distinct}
            maps |= {JUDGED[row]: drawn[each] for row, each in flows.items()}
        if self.picture:
            found = self.picture([velocity_picture(each.flow(), each.offset) for each in distinct])
            maps |= {BY_PICTURE[row]: source_map(found[distinct.index(each)], survey) for row, each in flows.items()}
        return maps
