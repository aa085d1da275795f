"""What a user can choose about an export of flows, or of final maps."""

from dataclasses import dataclass

from mqc.errors import ExportError
from mqc.export.layouts import LAYOUTS, LIMS_DATASETS

MAX_SEED = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    layout: str = "lims"
    dataset: str | None = None
    """LIMS's name for the data set. By default it follows from the input."""
    flo: bool = False
    raw: bool = False
    """Displacement to the partner frame, not divided by the offset."""
    candidates: bool = False
    adjacent: bool = False
    """The control set: every frame's adjacent flow, unrepaired, whatever was picked."""
    repair: bool = True
    """False writes the picks unrepaired, whatever the project's setting."""
    sequences: tuple[str, ...] = ()
    """All of them, if empty."""
    skip_unfinished: bool = False

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise ExportError(f"There is no layout {self.layout!r}. Choose from: {', '.join(LAYOUTS)}.")
        if self.dataset is not None and self.dataset not in LIMS_DATASETS:
            raise ExportError(f"LIMS has no data set {self.dataset!r}. Choose from: {', '.join(LIMS_DATASETS)}.")


@dataclass(frozen=True, kw_only=True)
class SegmentOptions:
    seed: int = 0
    refine: bool = True
    """False writes the LIMS scheme's maps as they are, and needs no SAM 2."""
    overlay: bool = False
    """Adds a video with the masks drawn on."""
    adjacent: bool = False
    """The control: every frame's adjacent flow, whatever was picked."""
    sequences: tuple[str, ...] = ()
    """All of them, if empty."""
    skip_unfinished: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.seed <= MAX_SEED:
            raise ExportError(f"The seed is {self.seed}, and must be from 0 to {MAX_SEED}.")
