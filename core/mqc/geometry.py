"""Sizes, boxes and resizing."""

import math
from typing import Any, NamedTuple, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)


class Size(NamedTuple):
    width: int
    height: int

    @classmethod
    def of(cls, image: NDArray[Any]) -> "Size":
        return cls(image.shape[1], image.shape[0])

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def with_area(self, area: float, *, multiple: int = 1, min_side: int = 1) -> "Size":
        """About the same proportions, with about `area` pixels."""
        scale = math.sqrt(area / self.area)
        return Size(*(max(min_side, round(side * scale / multiple) * multiple) for side in self))

    def __str__(self) -> str:
        return f"{self.width}×{self.height}"


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


def resize(image: NDArray[Scalar], size: Size) -> NDArray[Scalar]:
    """Averages when shrinking, so that fine texture doesn't alias."""
    if Size.of(image) == size:
        return image
    shrinks = size.area < Size.of(image).area
    resized = cv2.resize(
        cast(Any, image), size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    )
    return cast(NDArray[Scalar], resized)
