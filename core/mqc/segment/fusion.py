"""Combining an object's rough mask with SAM's two masks of it, so that the mistakes of neither win."""

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Mask
from mqc.segment.labels import sigmoid

# Chosen on DAVIS train, with the scheme's maps and with the color model's, which have gross errors.
_ROUGH_SHARE = 0.25
_FOLLOWED_LOGIT, _TOUCHING_LOGIT = 0.4, 1.5
_MOTION_WEIGHT = 20
_REACH = 0.12
"""Of the object's size: how large a disputed part must be for motion to settle it."""
# Separate pieces under these shares of the object would flicker.
_UNFOLLOWED_SHARE = 0.2
_TINY_SHARE = 0.004
_FAINT = 0.1
_SURE = 1e-3


def fuse(rough: Floats, prompted: Floats, followed: Floats, motion: Floats | None, *, touches: bool = False) -> Floats:
    """Logits, from probabilities on one grid. `prompted` started from `rough`, so the two share one vote.

    Where the object `touches` another, both move, and only following can tell them apart.
    """
    own = _ROUGH_SHARE * rough + (1 - _ROUGH_SHARE) * prompted
    dispute = followed - own
    trust = np.full_like(own, _TOUCHING_LOGIT if touches else _FOLLOWED_LOGIT)
    if motion is not None and not touches:
        reach = _REACH * np.sqrt(np.count_nonzero(np.maximum(own, followed) > 0.5)) + 1
        trust += _MOTION_WEIGHT * cv2.GaussianBlur(dispute * (2 * motion - 1), (0, 0), reach)
    fused = own + sigmoid(trust) * dispute
    fused[_small_pieces(fused > _FAINT, fused, _UNFOLLOWED_SHARE, spared=followed > 0.5)] = 0
    fused[_small_pieces(fused > 0.5, fused, _TINY_SHARE, spared=np.zeros_like(fused, bool))] = _FAINT
    fused = fused.clip(_SURE, 1 - _SURE)
    return np.asarray(np.log(fused / (1 - fused)), np.float32)


def _small_pieces(marked: Mask, weights: Floats, share: float, *, spared: Mask) -> Mask:
    """Those that weigh less than `share` of all pieces, and don't touch `spared`."""
    count, pieces = cv2.connectedComponents(marked.view(np.uint8))
    masses = np.bincount(pieces.ravel(), weights.ravel(), count)
    is_small = (masses < share * masses[1:].sum()) & (np.bincount(pieces[spared], None, count) == 0)
    return np.asarray(is_small[pieces] & marked, bool)
