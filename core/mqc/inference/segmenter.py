"""The LIMS scheme on a clip's frames."""

from contextlib import closing
from statistics import fmean
from typing import cast

from mqc.footage.clip import Clip
from mqc.models import loading
from mqc.models.batches import BatchRunner
from mqc.models.devices import resolve_device
from mqc.models.interfaces import ColorModel
from mqc.progress import Job, Report, timed
from mqc.saliency.color import DinoColorModel
from mqc.segment.cues import ShotInputs, ShotSummary
from mqc.segment.features import Features
from mqc.segment.scheme import SchemeOutput, segment_shot
from mqc.segment.views import whole_view
from mqc.settings import Settings


class Segmenter:
    """Makes a shot's maps, on the thread that owns the device."""

    def __init__(self, settings: Settings, device: str, report: Report, color: ColorModel | None) -> None:
        """`settings` name DINOv2 as the color model. It is loaded unless `color` is that model."""
        self.runner = BatchRunner(resolve_device(device))
        self._model = cast(DinoColorModel, color or loading.load_color(settings, self.runner.device, report))

    def features(self, clip: Clip) -> closing[Features]:
        """For the runs of one shot to share."""
        return closing(Features(self._model, self.runner, clip.cropped_picture, clip.survey.crop.size))

    def scheme(
        self, clip: Clip, shot: ShotInputs, features: Features, output: SchemeOutput, seed: int
    ) -> Job[ShotSummary]:
        outcome, seconds = yield from timed(segment_shot(shot, features, output, seed))
        whole = fmean(features.seconds_of([whole_view(frame, clip.survey.crop.size) for frame in shot.frames]) or [0])
        return ShotSummary(outcome, seconds + features.settle(), whole * len(shot.frames))
