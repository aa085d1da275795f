"""What the names of frames and masks say."""

import re
from collections.abc import Collection, Sequence

_MASK_WORD = r"(?:masks?|gt|labels?|seg|segmentation|annotation|matte|alpha)"
_OBJECT_TAG = re.compile(r"(?<![a-z])[ _.-]?(?:obj|object|id|inst|instance|label|class)[_-]?\d{1,3}(?!\d)", re.I)
MASK_ENDING = re.compile(rf"(?<![a-z])[ _.-]?(?:{_MASK_WORD}[_-]?\d?|(?:obj|object)[_-]?\d+)$", re.I)
MASK_WORD = re.compile(rf"(?<![a-z]){_MASK_WORD}(?![a-z])[ _.-]?", re.I)
_DIGITS = re.compile(r"\d+")


def number_in(stem: str) -> int | None:
    digits = _DIGITS.findall(stem)
    return int(digits[-1]) if digits else None


def pattern_of(stem: str) -> str:
    """The same for all frames of a sequence."""
    return re.sub(r"\d+(?=\D*$)", "#", stem)


def frame_name(stem: str) -> str:
    """`00000` of `00000_obj1` or `00000_mask`."""
    for tag in (_OBJECT_TAG, MASK_ENDING):
        if _DIGITS.search(shorter := tag.sub("", stem)):
            stem = shorter
    return stem.strip(" _.-")


def frame_numbers(names: Sequence[str], frame_stems: Collection[str] = ()) -> list[int | None]:
    """Of the numbers in each name, the one that counts frames, and not objects, cameras or takes."""
    found = [_DIGITS.findall(name) for name in names]
    numbered = [digits for digits in found if digits]

    def likelihood(place: int) -> tuple[bool, int, int, int]:
        column = {digits[place] for digits in numbered}
        padded = any(len(digits) > 2 and digits[0] == "0" for digits in column)
        counts_frames = len(column) > 1 or any(digits in frame_stems for digits in column)
        return padded and counts_frames, len(column), max(map(len, column)), place

    place = max(range(-min(map(len, numbered), default=0), 0), key=likelihood, default=-1)
    return [int(digits[place]) if digits else None for digits in found]
