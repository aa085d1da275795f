"""What a layout can say about the files of an export. The layouts themselves are in `layouts`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from mqc.export.mask_formats import MaskFormat, black_and_white
from mqc.export.splits import FrameChoice, SequenceFrames, every_frame
from mqc.imaging.arrays import Labels
from mqc.imaging.geometry import Size

FLO_PATH = "flo/{sequence}/{stem}.flo"
CANDIDATE_PATH = "candidates/{sequence}/{stem}_{offset:+d}"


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
    least_frames: int = 1
    """A sequence with fewer is left out."""
    column_prefix: str = ""
    """Tells this tree's files in the manifest from those of another tree with the same content."""

    def frames_with(self, content: Content, frames: SequenceFrames) -> set[int]:
        if len(chosen := sorted(self.frames(frames))) < self.least_frames:
            return set()
        if content == Content.FLOW_PICTURE and not self.last_frame_has_flow:
            return set(chosen[:-1])
        if content == Content.MASK and not self.blank_masks:
            return set(chosen) & frames.masked
        return set(chosen)


MOTION_MAPS = Tree(frames=every_frame, paths={Content.MOTION_SALIENCY: "motion_saliency/{sequence}/{stem}.png"})
"""For trainers that don't read them, so no frame has to be left out."""


class Sample(NamedTuple):
    """A frame in a layout's first tree."""

    sequence: str
    number: int
    size: Size
    paths: Mapping[Content, str]
    instances: Any = None
    """What the layout's `instances` made of its mask, if it has one."""


Index = Callable[[Mapping[str, Sequence[Sample]]], Mapping[str, str]]
"""From each split's samples, to the text of the files that list them, by path."""


def sequence_lists(samples: Mapping[str, Sequence[Sample]]) -> dict[str, str]:
    """As in DAVIS 2017. They name no sequence without a sample, on which a loader would fail."""
    return {
        f"ImageSets/2016/{split}.txt": "".join(f"{name}\n" for name in sorted({each.sequence for each in listed}))
        for split, listed in samples.items()
    }


@dataclass(frozen=True, kw_only=True)
class Layout:
    purpose: str
    """A few words for someone who chooses a layout."""
    naming: Naming
    trees: tuple[Tree, ...]
    label_trees: tuple[Tree, ...] = ()
    """What it gains when final masks are asked for, if `trees` hold no frames and masks."""
    needs_masks: bool = False
    """Whether the trainer learns from masks."""
    defaults: Mapping[str, object] = field(default_factory=dict)
    """The options whose default differs for this layout."""
    not_in_names: tuple[str, ...] = ()
    """Text at which the loader splits a file's name."""
    not_in_paths: tuple[str, ...] = ()
    """Text that the loader replaces wherever it stands in a path."""
    index: Index | None = None
    instances: Callable[[Labels], Any] | None = None
    """Describes a mask's objects, for an `index` that holds the labels itself."""
    split_name: Callable[[str], str] = str
    split_folders: tuple[str, ...] = ()
    """Folders that the trainer opens for a {split}, even if it is empty."""
    required_splits: tuple[str, ...] = ()
    """Those that the trainer's scripts name."""

    @property
    def columns(self) -> list[str]:
        return [tree.column_prefix + content.value for tree in self.trees for content in tree.paths]

    @property
    def image_patterns(self) -> list[str]:
        """Shell patterns for the paths of its frames."""
        paths = (tree.paths.get(Content.IMAGE) for tree in (*self.trees, *self.label_trees))
        return [re.sub(r"{\w+}|\w+$", "*", path) for path in paths if path]
