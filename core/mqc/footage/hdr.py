"""Tone mapping of HLG and PQ video (ITU-R BT.2100) to ordinary 8-bit pictures."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from mqc.imaging.arrays import Floats, Picture

PQ, HLG = 16, 18
"""Transfer characteristics, as numbered in ITU-T H.273."""

_WHITE_NITS = 203
_KNEE = 0.5
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


@cache
def _light(transfer: int) -> Floats:
    """Light for each 16-bit code, with 1 at paper white."""
    signal = np.linspace(0, 1, 65536)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    return np.asarray(nits / _WHITE_NITS, np.float32)


def tone_map(signal: NDArray[np.uint16], transfer: int) -> Picture:
    """Shadows and mid-tones keep their light, and highlights roll off smoothly toward white."""
    light = np.maximum(cv2.transform(_light(transfer)[signal], _BT2020_TO_BT709), 0)
    excess = np.maximum(light - _KNEE, 0)
    light += excess * ((1 - _KNEE) / (excess + 1 - _KNEE) - 1)
    return np.asarray(cv2.convertScaleAbs(cv2.pow(light, 1 / 2.2), alpha=255), np.uint8)
