"""Where each trainer expects its files. To add a layout, define it here and name it in `LAYOUTS`."""

import re

from mqc.export.layout import Content, Layout, Naming, Tree
from mqc.export.mask_formats import class_labels, davis_palette
from mqc.export.splits import TRAIN, VAL, every_frame, frames_by_split, not_excluded, training_frames
from mqc.footage.discover import SEGTRACK
from mqc.footage.source import Source

# For trainers that don't read them, so no frame has to be left out.
_MOTION_MAPS = Tree(frames=every_frame, paths={Content.MOTION_SALIENCY: "motion_saliency/{sequence}/{stem}.png"})


def _lims(frame_suffix: str, mask_folder: str) -> Layout:
    paths = {
        Content.IMAGE: "{split_folder}frames/{dataset}/{sequence}/Imgs/{stem}" + frame_suffix,
        Content.MASK: "{split_folder}frames/{dataset}/{sequence}/" + mask_folder + "/{stem}.png",
        Content.FLOW_PICTURE: "{split_folder}flow/{dataset}/{sequence}/Imgs/{stem}.jpg",
        Content.MOTION_SALIENCY: "{split_folder}motion_saliency/{dataset}/{sequence}/{stem}.png",
    }
    return Layout(naming=Naming.LIMS, trees=(Tree(frames=not_excluded, paths=paths),))


BARE_NUMBER_DATASET = "Easy-35"
LIMS_DATASETS = {
    "davis_test": _lims(".jpg", "ground-truth"),
    "Segtrack-v2": _lims(".jpg", "ground-truth"),
    "Visal": _lims(".jpg", "ground-truth"),
    BARE_NUMBER_DATASET: _lims(".png", "GT_object_level"),
    "VOS_test_png": _lims(".png", "ground-truth"),
}
_LIMS_HINTS = {
    SEGTRACK: "Segtrack-v2",
    "visal": "Visal",
    "easy": "Easy-35",
    "davsod": "Easy-35",
    "vos": "VOS_test_png",
}

_TMO = Layout(
    naming=Naming.NUMBERED,
    needs_masks=True,
    split_list="ImageSets/2016/{split}.txt",
    required_splits=(TRAIN, VAL),
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: "JPEGImages/480p/{sequence}/{stem}.jpg",
                Content.MASK: "Annotations/480p/{sequence}/{stem}.png",
                Content.FLOW_PICTURE: "JPEGFlows/480p/{sequence}/{stem}.jpg",
            },
            mask_format=davis_palette,  # It reads 255 as background.
            blank_masks=True,
        ),
        _MOTION_MAPS,
    ),
)

_FSNET = Layout(
    naming=Naming.SORTABLE,
    needs_masks=True,
    trees=(
        Tree(
            frames=training_frames,
            paths={
                Content.IMAGE: "training/{split}/Imgs/{sequence}_{number}.jpg",
                Content.MASK: "training/{split}/ground-truth/{sequence}_{number}.png",
                Content.FLOW_PICTURE: "training/{split}/Flow/{sequence}_{number}.jpg",
            },
            column_prefix="training_",
        ),
        # Its test loader takes every entry of testing/<split> for a sequence.
        Tree(
            frames=every_frame,
            paths={
                Content.IMAGE: "testing/{split}/{sequence}/Frame/{stem}.jpg",
                Content.MASK: "testing/{split}/{sequence}/GT/{stem}.png",
                Content.FLOW_PICTURE: "testing/{split}/{sequence}/OF_FlowNet2/{stem}.jpg",
            },
            last_frame_has_flow=False,
        ),
        _MOTION_MAPS,
    ),
)

_MATNET = Layout(
    naming=Naming.NUMBERED,
    needs_masks=True,
    split_list="ImageSets/2016/{split}.txt",
    required_splits=(TRAIN, VAL),
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: "JPEGImages/480p/{sequence}/{stem}.jpg",
                Content.MASK: "Annotations/480p/{sequence}/{stem}.png",
                Content.FLOW_PICTURE: "davis2017-flow/{sequence}/{stem}_{next_stem}.png",
            },
            mask_format=davis_palette,
            last_frame_has_flow=False,
        ),
        _MOTION_MAPS,
    ),
)

_HFAN = Layout(
    naming=Naming.NUMBERED,
    needs_masks=True,
    split_folders=("frame/{split}", "flow/{split}", "mask/{split}"),
    required_splits=(TRAIN, VAL),
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: "frame/{split}/{sequence}_{stem}.jpg",
                Content.MASK: "mask/{split}/{sequence}_{stem}.png",
                Content.FLOW_PICTURE: "flow/{split}/{sequence}_{stem}.jpg",
            },
            mask_format=class_labels,  # Its loss ignores 255.
        ),
        _MOTION_MAPS,
    ),
)

_PLAIN = Layout(
    naming=Naming.OWN,
    trees=(
        Tree(
            frames=not_excluded,
            paths={
                Content.FLOW_PICTURE: "{split_folder}flow/{sequence}/{stem}.png",
                Content.MOTION_SALIENCY: "{split_folder}motion_saliency/{sequence}/{stem}.png",
                Content.COLOR_SALIENCY: "{split_folder}color_saliency/{sequence}/{stem}.png",
            },
        ),
    ),
    label_trees=(
        Tree(
            frames=training_frames,
            paths={
                Content.IMAGE: "{split_folder}frames/{sequence}/{stem}.jpg",
                Content.MASK: "{split_folder}masks/{sequence}/{stem}.png",
            },
            mask_format=davis_palette,
        ),
    ),
)

LAYOUTS = {
    "lims": LIMS_DATASETS["davis_test"],
    "tmo": _TMO,
    "fsnet": _FSNET,
    "matnet": _MATNET,
    "hfan": _HFAN,
    "plain": _PLAIN,
}
FLO_PATH = "flo/{sequence}/{stem}.flo"
CANDIDATE_PATH = "candidates/{sequence}/{stem}_{offset:+d}"


def lims_dataset(source: Source) -> str:
    """LIMS reads only its own five names, so other footage goes under the one with no special case."""
    folder = (source.dataset or "").lower()
    return next((name for hint, name in _LIMS_HINTS.items() if folder.startswith(hint.lower())), "davis_test")


def image_patterns(name: str) -> list[str]:
    """Shell patterns for the paths of a layout's frames."""
    layout = LAYOUTS[name]
    paths = (tree.paths[Content.IMAGE] for tree in (*layout.trees, *layout.label_trees) if Content.IMAGE in tree.paths)
    return [re.sub(r"{\w+}|\w+$", "*", path) for path in paths]
