"""Outlining objects close up on a clip's frames."""

from collections.abc import Iterator

from mqc.footage.clip import Clip
from mqc.marks.model import ObjectModel
from mqc.models.batches import BatchRunner
from mqc.models.devices import resolve_device
from mqc.segment.refinement import Refinement
from mqc.segment.tracks import Outlined, RoughTrack


class Outliner:
    """For the thread that owns the device."""

    def __init__(self, model: ObjectModel, device: str) -> None:
        self._model, self._runner = model, BatchRunner(resolve_device(device))

    def steps(self, clip: Clip, track: RoughTrack) -> Iterator[list[Outlined]]:
        size = clip.survey.crop.size
        return Refinement(
            track=track, read=clip.cropped_picture, size=size, model=self._model, runner=self._runner
        ).steps()
