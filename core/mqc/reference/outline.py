"""From a box round an object to the object's outline."""

from collections.abc import Callable

import cv2
import numpy as np

from mqc.imaging.arrays import Map, Picture
from mqc.imaging.geometry import Box, Size, resize

_CONTEXT = 0.5
_SLACK = 0.15
_LEAST_FILL = 0.15


def outline_in_box(picture: Picture, box: Box, size: Size, color_map: Callable[[Picture], Map]) -> Map:
    """A 0/255 map of `size`. Close up, the color model finds objects that it overlooks in the whole frame."""
    whole = Size.of(picture)
    view, allowed = box.grown(_CONTEXT).within(whole), box.grown(_SLACK).within(whole)
    seen = np.zeros(whole.shape, np.uint8)
    seen[view.slices] = resize(color_map(picture[view.slices]), view.size)
    outline = np.zeros(whole.shape, np.uint8)
    outline[allowed.slices] = seen[allowed.slices]
    if (outline > 127).sum() < _LEAST_FILL * box.size.area:
        # The person said that there is an object here, and an ellipse is the least that says so.
        outline[:] = 0
        middle = (box.left + box.width / 2, box.top + box.height / 2)
        cv2.ellipse(outline, (middle, (0.9 * box.width, 0.9 * box.height), 0), (255,), cv2.FILLED)
    return (resize(outline, size) > 127) * np.uint8(255)
