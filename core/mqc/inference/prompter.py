"""SAM on a clip's frames."""

from typing import Any

from mqc.footage.clip import Clip
from mqc.imaging.arrays import Floats, Picture
from mqc.marks.model import ObjectModel
from mqc.marks.prompts import mask_of
from mqc.marks.records import Mark

_SHORTER_SIDE = 512
_KEPT_ENCODINGS = 3


class Prompter:
    """Turns marks into masks, for one thread. It keeps the latest frames encoded, so that a click costs little."""

    def __init__(self, model: ObjectModel) -> None:
        self.model = model
        self._encodings: dict[object, Any] = {}

    def encoded(self, clip: Clip, frame: int) -> Any:
        key = clip.source.path, clip.numbers[frame], clip.checksum(frame), clip.survey.crop
        encoded = (
            self._encodings.pop(key) if key in self._encodings else self.model.encode([picture_for_sam(clip, frame)])[0]
        )
        self._encodings = dict([*self._encodings.items(), (key, encoded)][-_KEPT_ENCODINGS:])
        return encoded

    def segment(self, clip: Clip, frame: int, mark: Mark) -> Floats:
        return mask_of(mark, self.model, self.encoded(clip, frame), clip.survey.crop)


def picture_for_sam(clip: Clip, frame: int) -> Picture:
    return clip.working_picture(frame, _SHORTER_SIDE)
