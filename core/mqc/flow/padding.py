"""Padding frames to a size that a network takes, and cropping its flow back."""

from torch import Tensor
from torch.nn import functional

# Correlation pyramids need this much.
_LEAST_SIDE = 128


def padded(frames: Tensor, multiple: int = 1) -> Tensor:
    """On the right and below, by repeating the edge."""
    down, across = (max(side + -side % multiple, _LEAST_SIDE) - side for side in frames.shape[2:])
    return functional.pad(frames, (0, across, 0, down), "replicate")


def cropped(flows: Tensor, like: Tensor) -> Tensor:
    return flows[:, :, : like.shape[2], : like.shape[3]]
