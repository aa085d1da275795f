"""Where each trainer expects its files. The paths follow the loaders' source; no trainer was run."""

from dataclasses import dataclass
from enum import Enum, auto

from mqc.footage.discover import SEGTRACK
from mqc.footage.source import Source


class Naming(Enum):
    LIMS = auto()
    NUMBERED = auto()
    SORTABLE = auto()
    """The frames' own names if they sort as text in frame order, as the loader sorts them; else numbers."""
    OWN = auto()


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Each path may use {dataset}, {split}, {sequence}, {stem} and {next_stem}."""

    naming: Naming
    flow_picture: str
    motion_saliency: str = "motion_saliency/{sequence}/{stem}.png"
    color_saliency: str | None = None
    frame: str | None = None
    mask: str | None = None
    last_frame_has_flow: bool = True
    allows_gaps: bool = False
    """Whether the loader still pairs its files correctly when a frame is left out."""


def _lims(frame_suffix: str, mask_folder: str) -> Layout:
    return Layout(
        naming=Naming.LIMS,
        frame="frames/{dataset}/{sequence}/Imgs/{stem}" + frame_suffix,
        mask="frames/{dataset}/{sequence}/" + mask_folder + "/{stem}.png",
        flow_picture="flow/{dataset}/{sequence}/Imgs/{stem}.jpg",
        motion_saliency="motion_saliency/{dataset}/{sequence}/{stem}.png",
        allows_gaps=True,
    )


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

LAYOUTS = {
    "lims": LIMS_DATASETS["davis_test"],
    "tmo": Layout(
        naming=Naming.NUMBERED,
        frame="JPEGImages/480p/{sequence}/{stem}.jpg",
        mask="Annotations/480p/{sequence}/{stem}.png",
        flow_picture="JPEGFlows/480p/{sequence}/{stem}.jpg",
    ),
    "fsnet": Layout(
        naming=Naming.SORTABLE,
        frame="{sequence}/Frame/{stem}.jpg",
        mask="{sequence}/GT/{stem}.png",
        flow_picture="{sequence}/OF_FlowNet2/{stem}.jpg",
        motion_saliency="{sequence}/motion_saliency/{stem}.png",
        last_frame_has_flow=False,
    ),
    "matnet": Layout(
        naming=Naming.NUMBERED,
        frame="JPEGImages/480p/{sequence}/{stem}.jpg",
        mask="Annotations/480p/{sequence}/{stem}.png",
        flow_picture="davis2017-flow/{sequence}/{stem}_{next_stem}.png",
        last_frame_has_flow=False,
    ),
    "hfan": Layout(
        naming=Naming.SORTABLE,
        frame="frame/{split}/{sequence}/{stem}.jpg",
        mask="mask/{split}/{sequence}/{stem}.png",
        flow_picture="flow/{split}/{sequence}/{stem}.jpg",
    ),
    "plain": Layout(
        naming=Naming.OWN,
        flow_picture="flow/{sequence}/{stem}.png",
        color_saliency="color_saliency/{sequence}/{stem}.png",
        allows_gaps=True,
    ),
}
FLO_PATH = "flo/{sequence}/{stem}.flo"
CANDIDATE_PATH = "candidates/{sequence}/{stem}_{offset:+d}"


def lims_dataset(source: Source) -> str:
    """LIMS reads only its own five names, so other footage goes under the one with no special case."""
    folder = (source.dataset or "").lower()
    return next((name for hint, name in _LIMS_HINTS.items() if folder.startswith(hint.lower())), "davis_test")
