"""What a user can choose about an export of flows, or of final maps."""

from dataclasses import dataclass, replace
from enum import StrEnum
from numbers import Real
from typing import Self

from mqc.arguments import store_plainly
from mqc.errors import ExportError
from mqc.export.layout import Layout, Tree
from mqc.export.layouts import LAYOUTS
from mqc.export.layouts.lims import LIMS_DATASETS
from mqc.export.splits import SequenceFrames
from mqc.pick.records import FrameReview
from mqc.pick.review import Review
from mqc.project.output import Output, Variant
from mqc.project.sequence import OpenSequence
from mqc.stages.stage import Tools

MAX_SEED = 2**31 - 1


class Labels(StrEnum):
    TRUE = "true"
    """The true masks, on the frames that have one."""
    FINAL = "final"
    """The same, and the final masks on all other frames."""
    FINAL_ONLY = "final-only"
    """The final masks on every frame, even in place of a true one."""


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """An option that is left out has its layout's default or the one below, or in an update the export's value."""

    layout: str = "lims"
    dataset: str | None = None
    """LIMS's name for the data set. By default it follows from the input."""
    flo: bool = False
    raw: bool = False
    """Displacement to the partner frame, not divided by the offset."""
    camera: bool = True
    """Whether flow pictures show the camera's motion too. A .flo file always holds it."""
    candidates: bool = False
    adjacent: bool = False
    """The control set: every frame's adjacent flow, unrepaired, whatever was picked."""
    repair: bool = True
    """False writes the picks unrepaired, whatever the project's setting."""
    labels: Labels = Labels.TRUE
    min_quality: float = 0
    """A frame whose flow is expected to be worse than this is treated as excluded."""
    sequences: tuple[str, ...] = ()
    """All of them, if empty."""
    skip_unfinished: bool = False

    def __new__(cls, **given: object) -> Self:
        options = super().__new__(cls)
        vars(options)["_given"] = frozenset(given)
        return options

    def over(self, earlier: "ExportOptions") -> "ExportOptions":
        """The `earlier` options, with those that were given here."""
        return replace(earlier, **{name: getattr(self, name) for name in vars(self)["_given"]})

    def __post_init__(self) -> None:
        store_plainly(self)
        object.__setattr__(self, "sequences", tuple(self.sequences))
        if self.layout not in LAYOUTS:
            raise ExportError(f"There is no layout {self.layout!r}. Choose from: {', '.join(LAYOUTS)}.")
        for name, value in LAYOUTS[self.layout].defaults.items():
            if name not in vars(self)["_given"]:
                object.__setattr__(self, name, value)
        if self.dataset is not None and self.dataset not in LIMS_DATASETS:
            raise ExportError(f"LIMS has no data set {self.dataset!r}. Choose from: {', '.join(LIMS_DATASETS)}.")
        if not (isinstance(self.min_quality, Real) and 0 <= float(self.min_quality) <= 1):
            raise ExportError(f"The least quality is {self.min_quality!r}, and must be from 0 to 1.")
        object.__setattr__(self, "min_quality", float(self.min_quality))
        if self.labels not in list(Labels):
            raise ExportError(f"There are no labels {self.labels!r}. Choose from: {', '.join(Labels)}.")
        object.__setattr__(self, "labels", Labels(self.labels))  # Callers and export.json give a plain string.

    @property
    def variant(self) -> Variant:
        return Variant.ADJACENT if self.adjacent else Variant.REVIEWED if self.repair else Variant.UNREPAIRED

    def trees_of(self, layout: Layout) -> tuple[Tree, ...]:
        return layout.trees if self.labels == Labels.TRUE else layout.trees + layout.label_trees

    def sequence_frames(self, sequence: OpenSequence, review: Review, tools: Tools) -> SequenceFrames:
        clip = sequence.clip
        every = frozenset(range(len(clip)))
        true = frozenset(() if self.labels == Labels.FINAL_ONLY else clip.masked_frames())
        masked = true if self.labels == Labels.TRUE else true | (every - sequence.references.lost_frames())
        excluded = frozenset(
            frame.frame for frame in review.frames if frame.excluded or self._is_too_poor(sequence, frame, tools)
        )
        return SequenceFrames(
            count=len(clip), masked=masked, model_made=masked - true, excluded=excluded, split=sequence.edits.split()
        )

    def _is_too_poor(self, sequence: OpenSequence, frame: FrameReview, tools: Tools) -> bool:
        if not self.min_quality:
            return False
        if (quality := Output.of(sequence.references, frame, self.variant).quality(tools)) is None:
            raise ExportError(f"An earlier version analyzed {sequence.name}, so it has no qualities. Run it again.")
        return quality < self.min_quality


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
        store_plainly(self)
        object.__setattr__(self, "sequences", tuple(self.sequences))
        if not 0 <= self.seed <= MAX_SEED:
            raise ExportError(f"The seed is {self.seed}, and must be from 0 to {MAX_SEED}.")
