"""What the pipeline needs from a flow estimator."""

from typing import Protocol

from torch import Tensor

Encoding = tuple[Tensor, ...]
"""Whatever an estimator keeps of a batch of frames. Every tensor has the batch first."""


class FlowModel(Protocol):
    def encode(self, frames: Tensor) -> Encoding:
        """`frames` is (B, 3, H, W) uint8 RGB. A frame is encoded once for all its candidates."""

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        """(B, 2, h, w) float32, on a grid of the estimator's choice and in that grid's pixels."""
