"""Step 6: a frame's map from its close-ups."""

from collections.abc import Sequence

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Map
from mqc.imaging.geometry import Size, resize
from mqc.score.metrics import measure
from mqc.segment.cues import Cues
from mqc.segment.key_frames import LEAST_SCORE
from mqc.segment.mining import SURE_LOGIT
from mqc.segment.regions import MOVES, RegionKind, find_regions, is_sure
from mqc.segment.views import View, part_of

_SURE = 0.01
_TUNED_DOUBT = 1.5
_VETO = 3
_VETO_SLACK = 3


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def probabilities(saliency: Map) -> Floats:
    return np.asarray(saliency / np.float32(255), np.float32)


def locate(cues: Cues, class_logits: Floats, *, tuned: bool = False) -> Floats:
    """Roughly where the salient objects are. The color map, the motion map and the classifier have a vote each."""
    support = _support(cues, class_logits)
    if tuned:  # A tuned color map is surer than one frame's flow, which may miss the object.
        support = np.maximum(support, class_logits - _TUNED_DOUBT)
    located = sigmoid(_logits(cues.color) + support)
    for region in find_regions(cues):
        # An object smaller than a patch gets only a weak logit, and would be outvoted.
        if region.kind == RegionKind.MOVING and region.motion > MOVES and class_logits[region.mask].max() > -SURE_LOGIT:
            located[region.mask] = 1
    return located


def frame_map(
    views: Sequence[View], close_ups: Sequence[Floats], cues: Cues, class_logits: Floats, picture: Size
) -> Map:
    """The close-ups' logits are the finest, so the other cues only take out what they reject together."""
    if cues.mask is not None:
        return cues.mask * np.uint8(255)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _VETO_SLACK + 1,) * 2)
    support = np.asarray(cv2.dilate(_support(cues, class_logits), disc), np.float32)
    kept = [
        np.minimum(logits, part_of(support, view, picture, Size.of(logits)) + _VETO)
        for view, logits in zip(views, close_ups, strict=True)
    ]
    final = pasted(views, kept, picture)
    return resize(cues.motion, picture) if cues.marked and agreement(final, cues) < LEAST_SCORE else final


def pasted(views: Sequence[View], logits: Sequence[Floats], picture: Size) -> Map:
    whole = np.zeros(picture.shape, np.uint8)
    for view, each in zip(views, logits, strict=True):
        whole[view.box.slices] = sigmoid(resize(each, view.box.size)) * 255 + 0.5
    # Benchmarks and trainers stretch a map, which would turn a faint one into an object.
    return whole if whole.max() > 127 else np.zeros_like(whole)


def agreement(saliency: Map, cues: Cues) -> float:
    moving = cues.motion > 127
    if not saliency.any() or not find_regions(cues):
        return 0.0
    return measure(resize(saliency, Size.of(moving)), moving).s_measure


def _support(cues: Cues, class_logits: Floats) -> Floats:
    """An empty or vague motion map has no vote."""
    return class_logits + _logits(cues.motion) if is_sure(cues.motion) else class_logits


def _logits(saliency: Map) -> Floats:
    levels = (np.arange(256, dtype=np.float32) / 255).clip(_SURE, 1 - _SURE)
    return np.asarray(np.log(levels / (1 - levels))[saliency], np.float32)
