"""Samba reads a list of each split's samples, and knows only the splits train and test."""

from collections.abc import Mapping, Sequence

from mqc.export.layout import MOTION_MAPS, Content, Layout, Naming, Sample, Tree
from mqc.export.splits import (
    UNLABELED,
    frames_by_split,
    is_test_split,
)
from mqc.footage.source import TEST, TRAIN

# Its scripts name this data set both for training and for testing.
_ROOT = "vsod_dataset/{split}/DAVIS"
_LISTED = Content.IMAGE, Content.MASK, Content.FLOW_PICTURE


def _lists(samples: Mapping[str, Sequence[Sample]]) -> dict[str, str]:
    files = {}
    for split, listed in samples.items():
        root = _ROOT.format(split=split)
        lines = (" ".join(each.paths[content].removeprefix(root) for content in _LISTED) for each in listed)
        files[f"{root}/{split}.txt"] = "".join(f"{line}\n" for line in lines)
    return files


def _split_name(split: str) -> str:
    return UNLABELED if split.endswith(UNLABELED) else TEST if is_test_split(split) else TRAIN


LAYOUT = Layout(
    purpose="Samba",
    naming=Naming.SORTABLE,
    needs_masks=True,
    index=_lists,
    split_name=_split_name,
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: _ROOT + "/{sequence}/Imgs/{sequence}_{number}.jpg",
                Content.MASK: _ROOT + "/{sequence}/GT/{sequence}_{number}.png",
                Content.FLOW_PICTURE: _ROOT + "/{sequence}/Flow/{sequence}_{number}.jpg",
            },
            blank_masks=True,
        ),
        MOTION_MAPS,
    ),
)
