"""What the pipeline needs from the saliency models. Both give float32 logits (B, 1, h, w) on a grid of their own."""

from typing import Protocol

from torch import Tensor


class ColorModel(Protocol):
    """Its halves are apart, so that the decoder can be tuned on cached features."""

    def features(self, frames: Tensor) -> tuple[Tensor, ...]:
        """`frames` is (B, 3, H, W) uint8 RGB."""

    def decode(self, features: tuple[Tensor, ...]) -> Tensor: ...


class MotionModel(Protocol):
    def predict(self, flows: Tensor) -> Tensor:
        """`flows` is (B, 2, h, w) raw displacement. A model that saw the frame wouldn't measure the flow."""
