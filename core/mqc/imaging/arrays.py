"""Names for the arrays that pass between the steps."""

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
"""(H, W, 3) RGB."""

Map = NDArray[np.uint8]
"""(H, W) saliency, 0 to 255."""

Mask = NDArray[np.bool_]
"""(H, W), true on the object."""

Flow = NDArray[np.float32]
"""(H, W, 2) displacement (u, v), in pixels of its own grid."""

Floats = NDArray[np.float32]

Labels = NDArray[np.uint16]
"""(H, W): each pixel's object, or 0."""
