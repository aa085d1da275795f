"""What a model that segments and follows objects must do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

import numpy as np

from mqc.imaging.arrays import Floats, Mask, Picture


class Framing(Enum):
    """What a picture shows. Each needs less detail than the one before, and is quicker."""

    WHOLE = auto()
    CLOSE_UP = auto()
    MINOR = auto()
    """A close-up of one of many objects."""


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """A mark as the model takes it. Places are (x, y), from 0 to 1 across the picture."""

    points: Floats
    not_points: Floats = field(default_factory=lambda: np.zeros((0, 2), np.float32))
    box: Floats | None = None
    """Its top left and bottom right corners."""
    start: Mask | None = None
    """A mask to correct."""


class ObjectMask(NamedTuple):
    logits: Floats
    """Positive on the object, on a grid of the model's choice over the whole picture."""
    sureness: float = 1.0
    """From 0 to 1: that the mask is right, or where it is empty, that the object is gone."""


class Follower(Protocol):
    """Follows one object through frames in the order in which it is given them. Its memory is bounded."""

    def remember(self, encoded: Any, logits: Floats, *, marked: bool) -> None:
        """A `marked` frame is never forgotten."""

    def follow(self, encoded: Any) -> ObjectMask: ...


class ObjectModel(Protocol):
    frames_a_batch: int

    def encode(self, pictures: Sequence[Picture], framing: Framing = Framing.WHOLE) -> list[Any]:
        """The slow part, which all of a frame's clicks and objects share. The pictures may differ in size.

        A follower takes encodings of one `framing`.
        """

    def segment(self, encoded: Any, prompt: Prompt) -> ObjectMask: ...

    def follower(self) -> Follower: ...
