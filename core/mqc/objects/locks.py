"""A locked frame's masks. They are kept among the edits, so no model and no loss of the cache can change them."""

from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from mqc.imaging.arrays import Labels
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.imaging.regions import numbers_in, resize_labels
from mqc.objects.compose import Composite


class Lock(NamedTuple):
    objects: tuple[int, ...]
    """By the numbers that they began with."""
    png: str
    """In Base64: each pixel's object, over the picture without its bars."""

    @classmethod
    def of(cls, owners: Labels) -> "Lock":
        return cls(tuple(numbers_in(owners)), b64encode(encode_image(owners, ".png")).decode())

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Lock":
        return cls(tuple(map(int, stored["objects"])), str(stored["png"]))

    @property
    def is_readable(self) -> bool:
        return bool(data := b64decode(self.png)) and decode_image(data) is not None

    def owners(self, size: Size) -> Labels:
        return resize_labels(decode_image(b64decode(self.png)), size)

    def composite(self, size: Size, kept: Collection[int]) -> Composite:
        owners = self.owners(size)
        seen = np.isin(owners, list(kept))
        return Composite(seen * np.uint8(255), owners * seen)
