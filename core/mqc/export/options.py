"""What a user can choose about an export."""

from dataclasses import dataclass

from mqc.errors import ExportError
from mqc.export.layouts import LAYOUTS, LIMS_DATASETS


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
    """The control set: every frame's adjacent flow, whatever was picked."""
    sequences: tuple[str, ...] = ()
    """All of them, if empty."""
    skip_unfinished: bool = False

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise ExportError(f"There is no layout {self.layout!r}. Choose from: {', '.join(LAYOUTS)}.")
        if self.dataset is not None and self.dataset not in LIMS_DATASETS:
            raise ExportError(f"LIMS has no data set {self.dataset!r}. Choose from: {', '.join(LIMS_DATASETS)}.")
