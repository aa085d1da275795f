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
        self._frames: dict[object, tuple[Any, dict[object, Floats]]] = {}

    def encoded(self, clip: Clip, frame: int) -> Any:
        return self._prepared(clip, frame)[0]

    def segment(self, clip: Clip, frame: int, mark: Mark) -> Floats:
        encoded, first_masks = self._prepared(clip, frame)
        return mask_of(mark, self.model, encoded, clip.survey.crop, first_masks)

    def _prepared(self, clip: Clip, frame: int) -> tuple[Any, dict[object, Floats]]:
        key = clip.source.path, clip.numbers[frame], clip.checksum(frame), clip.survey.crop
        prepared = self._frames.pop(key, None) or (self.model.encode([picture_for_sam(clip, frame)])[0], {})
        self._frames = dict([*self._frames.items(), (key, prepared)][-_KEPT_ENCODINGS:])
        return prepared


def picture_for_sam(clip: Clip, frame: int) -> Picture:
    return clip.working_picture(frame, _SHORTER_SIDE)
