"""LIMS takes three roots, and knows five data sets by name."""

from mqc.export.layout import Content, Layout, Naming, Tree
from mqc.export.splits import not_excluded
from mqc.footage.discover import SEGTRACK
from mqc.footage.source import Source


def _layout(frame_suffix: str, mask_folder: str) -> Layout:
    paths = {
        Content.IMAGE: "{split_folder}frames/{dataset}/{sequence}/Imgs/{stem}" + frame_suffix,
        Content.MASK: "{split_folder}frames/{dataset}/{sequence}/" + mask_folder + "/{stem}.png",
        Content.FLOW_PICTURE: "{split_folder}flow/{dataset}/{sequence}/Imgs/{stem}.jpg",
        Content.MOTION_SALIENCY: "{split_folder}motion_saliency/{dataset}/{sequence}/{stem}.png",
    }
    return Layout(
        purpose="LIMS, which reads the frames and the motion maps",
        naming=Naming.LIMS,
        not_in_names=("_", "mv", "sec", "T1"),
        trees=(Tree(frames=not_excluded, paths=paths),),
    )


LAYOUT = _layout(".jpg", "ground-truth")
BARE_NUMBER_DATASET = "Easy-35"
LIMS_DATASETS = {
    "davis_test": LAYOUT,
    "Segtrack-v2": LAYOUT,
    "Visal": LAYOUT,
    BARE_NUMBER_DATASET: _layout(".png", "GT_object_level"),
    "VOS_test_png": _layout(".png", "ground-truth"),
}
WHOLE_NAMES = ("bird_of_paradise", "snow_leopards")
"""It doesn't split these."""
_HINTS = {SEGTRACK: "Segtrack-v2", "visal": "Visal", "easy": "Easy-35", "davsod": "Easy-35", "vos": "VOS_test_png"}


def lims_dataset(source: Source) -> str:
    """Other footage goes under the name with no special case."""
    folder = (source.dataset or "").lower()
    return next((name for hint, name in _HINTS.items() if folder.startswith(hint.lower())), "davis_test")
