"""The LIMS scheme on a clip's frames."""

from collections.abc import Callable
from contextlib import closing
from statistics import fmean
from typing import cast

import numpy as np
from numpy.typing import NDArray

from mqc.footage.clip import Clip
from mqc.models import loading
from mqc.models.batches import BatchRunner
from mqc.models.devices import resolve_device
from mqc.models.interfaces import ColorModel
from mqc.progress import Job, Report, timed
from mqc.saliency.color import DinoColorModel
from mqc.segment.cues import ShotInputs, ShotSummary
from mqc.segment.features import Features, Frames
from mqc.segment.scheme import SchemeOutput, segment_shot
from mqc.segment.views import whole_view
from mqc.settings import Settings


class Segmenter:
    """Makes a shot's maps, on the thread that owns the device."""

    def __init__(self, settings: Settings, device: str, report: Report, color: ColorModel | None) -> None:
        """`settings` name DINOv2 as the color model. It is loaded unless `color` is that model."""
        self.runner, self._working_side = BatchRunner(resolve_device(device)), settings.working_size
        self._model = cast(DinoColorModel, color or loading.load_color(settings, self.runner.device, report))

    def features(self, clip: Clip, kept: Callable[[int], NDArray[np.float16] | None]) -> closing[Features]:
        """For the runs of one shot to share. `kept` gives a whole frame's, if the analysis left them."""
        frames = Frames(clip.cropped_picture, clip.survey.crop.size, clip.working_size(self._working_side), kept)
        return closing(Features(self._model, self.runner, frames))

    def scheme(
        self, clip: Clip, shot: ShotInputs, features: Features, output: SchemeOutput, seed: int
    ) -> Job[ShotSummary]:
        outcome, seconds = yield from timed(segment_shot(shot, features, output, seed))
        whole = fmean(features.seconds_of([whole_view(frame, clip.survey.crop.size) for frame in shot.frames]) or [0])
        return ShotSummary(outcome, seconds + features.settle(), whole * len(shot.frames))
