"""What the models give for a frame, and the size of its maps."""

from dataclasses import dataclass
from typing import NamedTuple

from mqc.imaging.arrays import Flow, Labels, Map
from mqc.imaging.geometry import Size
from mqc.pick.records import Candidate

MAP_AREA = 384 * 216


@dataclass(frozen=True)
class ReferenceResult:
    frame: int
    saliency: Map
    area: float
    """The share of the picture that the object covers."""


@dataclass(frozen=True)
class FlowResult:
    frame: int
    candidate: Candidate
    flow: Flow
    """As the estimator gave it."""
    motion_map: Map

    @property
    def place(self) -> tuple[int, int]:
        return self.frame, self.candidate.offset


class RepairInputs(NamedTuple):
    frame: int
    offset: int
    flow: Flow
    motion_map: Map
    outline: Map
    objects: Labels | None
    """The outline's, if a person has marked them. Otherwise its pieces are."""


def map_size(frame: Size) -> Size:
    """Maps are stored and scored at this size."""
    return frame.with_area(MAP_AREA, min_side=2)
