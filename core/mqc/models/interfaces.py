"""What a model of each role must do. Saliency models give float32 logits (B, 1, h, w) on a grid of their own."""

from typing import Protocol

from torch import Tensor

Encoding = tuple[Tensor, ...]
"""Whatever an estimator keeps of a batch of frames. Every tensor has the batch first."""


class FlowModel(Protocol):
    def encode(self, frames: Tensor) -> Encoding:
        """`frames` is (B, 3, H, W) uint8 RGB. A frame is encoded once for all its candidates."""

    def estimate(self, first: Encoding, second: Encoding) -> Tensor:
        """(B, 2, h, w) float32, on a grid of the estimator's choice and in that grid's pixels."""


class ColorModel(Protocol):
    """Finds the object in a frame. Its halves are apart, so that the decoder can be tuned on cached features."""

    def features(self, frames: Tensor) -> tuple[Tensor, ...]:
        """`frames` is (B, 3, H, W) uint8 RGB."""

    def decode(self, features: tuple[Tensor, ...]) -> Tensor: ...


class MotionModel(Protocol):
    def predict(self, flows: Tensor) -> Tensor:
        """`flows` is (B, 2, h, w) raw displacement. A model that saw the frame wouldn't measure the flow."""
