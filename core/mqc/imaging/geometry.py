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

    @classmethod
    def between(cls, left: int, top: int, right: int, bottom: int) -> "Box":
        return cls(left, top, right - left, bottom - top)

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def within(self, frame: Size) -> "Box":
        """The part inside the frame, and at least its nearest pixel."""
        left, top = min(max(self.left, 0), frame.width - 1), min(max(self.top, 0), frame.height - 1)
        right, bottom = min(self.left + self.width, frame.width), min(self.top + self.height, frame.height)
        return Box(left, top, max(right - left, 1), max(bottom - top, 1))

    def joined(self, other: "Box") -> "Box":
        """The least box that holds both."""
        left, top = min(self.left, other.left), min(self.top, other.top)
        right = max(self.left + self.width, other.left + other.width)
        return Box(left, top, right - left, max(self.top + self.height, other.top + other.height) - top)

    def holds(self, other: "Box") -> bool:
        return self.joined(other) == self

    def overlaps(self, other: "Box") -> bool:
        both = self.joined(other)
        return both.width < self.width + other.width and both.height < self.height + other.height

    def shifted(self, across: int, down: int) -> "Box":
        return Box(self.left + across, self.top + down, *self.size)

    def grown(self, share: float) -> "Box":
        """By `share` of its size on each side."""
        across, down = round(share * self.width), round(share * self.height)
        return Box(self.left - across, self.top - down, self.width + 2 * across, self.height + 2 * down)

    def scaled(self, frame: Size, to: Size) -> "Box":
        x, y = to.width / frame.width, to.height / frame.height
        return Box(round(self.left * x), round(self.top * y), round(self.width * x), round(self.height * y)).within(to)


def box_round(mask: NDArray[np.bool_]) -> Box | None:
    box = Box(*cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8)))
    return box if box.width else None


def resize(image: NDArray[Scalar], size: Size) -> NDArray[Scalar]:
    """Averages when shrinking, so that fine texture doesn't alias."""
    if Size.of(image) == size:
        return image
    shrinks = size.area < Size.of(image).area
    resized = cv2.resize(cast(Any, image), size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    return cast(NDArray[Scalar], resized)
