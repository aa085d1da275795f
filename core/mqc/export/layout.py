"""What a layout can say about the files of an export. The layouts themselves are in `layouts`."""

from dataclasses import dataclass
from enum import Enum, auto

from mqc.export.mask_formats import MaskFormat, black_and_white
from mqc.export.splits import FrameChoice, SequenceFrames


class Naming(Enum):
    LIMS = auto()
    NUMBERED = auto()
    """Exactly five digits, which the loaders cut from a name by position."""
    SORTABLE = auto()
    """The frames' own names if they sort as text in frame order, as the loader sorts them; else numbers."""
    OWN = auto()


class Content(Enum):
    """What a file holds. The value is its column in the manifest."""

    IMAGE = "image"
    MASK = "mask"
    FLOW_PICTURE = "flow_picture"
    MOTION_SALIENCY = "motion_saliency"
    COLOR_SALIENCY = "color_saliency"
    FLO = "flo"


@dataclass(frozen=True, kw_only=True)
class Tree:
    """Folders that hold the same frames, as one loader reads them.

    A path may use {dataset}, {split}, {sequence}, {stem}, {next_stem}, {number}, which is the source frame's,
    and {split_folder}, which is `<split>/` in an export of several splits and otherwise empty.
    """

    frames: FrameChoice
    paths: dict[Content, str]
    mask_format: MaskFormat = black_and_white
    blank_masks: bool = False
    """Whether the loader opens a mask for every frame, even for inference."""
    last_frame_has_flow: bool = True
    column_prefix: str = ""
    """Tells this tree's files in the manifest from those of another tree with the same content."""

    def frames_with(self, content: Content, frames: SequenceFrames) -> set[int]:
        chosen = sorted(self.frames(frames))
        if content == Content.FLOW_PICTURE and not self.last_frame_has_flow:
            return set(chosen[:-1])
        if content == Content.MASK and not self.blank_masks:
            return set(chosen) & frames.masked
        return set(chosen)


@dataclass(frozen=True, kw_only=True)
class Layout:
    naming: Naming
    trees: tuple[Tree, ...]
    label_trees: tuple[Tree, ...] = ()
    """What it gains when final masks are asked for, if `trees` hold no frames and masks."""
    needs_masks: bool = False
    """Whether the trainer learns from masks."""
    split_list: str | None = None
    """The file that names the sequences of a {split}."""
    split_folders: tuple[str, ...] = ()
    """Folders that the trainer opens for a {split}, even if it is empty."""
    required_splits: tuple[str, ...] = ()
    """Those that the trainer's scripts name."""

    @property
    def columns(self) -> list[str]:
        return [tree.column_prefix + content.value for tree in self.trees for content in tree.paths]
