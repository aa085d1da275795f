"""The LIMS scheme and its refinement on a clip's frames."""

import time
from collections.abc import Callable
from contextlib import closing
from statistics import fmean
from typing import cast

from mqc.footage.clip import Clip
from mqc.imaging.arrays import Map
from mqc.marks.model import ObjectModel
from mqc.models import loading
from mqc.models.batches import BatchRunner
from mqc.models.devices import resolve_device
from mqc.models.interfaces import ColorModel
from mqc.progress import Job, Report, Result
from mqc.saliency.color import DinoColorModel
from mqc.segment.cues import Outcome, ShotInputs, ShotSummary
from mqc.segment.features import Features
from mqc.segment.refinement import Refinement
from mqc.segment.scheme import SchemeOutput, segment_shot
from mqc.segment.views import whole_view
from mqc.settings import Settings


class Segmenter:
    """Makes a shot's final maps, on the thread that owns the device."""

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
        outcome, seconds = yield from _timed(segment_shot(shot, features, output, seed))
        whole = fmean(features.seconds_of([whole_view(frame, clip.survey.crop.size) for frame in shot.frames]) or [0])
        return ShotSummary(outcome, seconds + features.settle(), whole * len(shot.frames))

    def refine(
        self,
        clip: Clip,
        shot: ShotInputs,
        plain: ShotSummary,
        scheme_map: Callable[[int], Map],
        model: ObjectModel,
        output: SchemeOutput,
    ) -> Job[ShotSummary]:
        """It keeps the outcome of the `plain` run, and is charged its time."""
        refinement = Refinement(
            shot=shot,
            moves=plain.outcome == Outcome.TUNED,
            scheme_map=scheme_map,
            read=clip.cropped_picture,
            size=clip.survey.crop.size,
            model=model,
            runner=self.runner,
            output=output,
        )
        _, seconds = yield from _timed(refinement.steps())
        return plain._replace(seconds=plain.seconds + seconds)


def _timed(job: Job[Result]) -> Job[tuple[Result, float]]:
    """Without the time that other jobs take wherever it yields."""
    seconds = 0.0
    with closing(job):
        while True:
            start = time.perf_counter()
            try:
                progress = next(job)
            except StopIteration as end:
                return end.value, seconds + time.perf_counter() - start
            seconds += time.perf_counter() - start
            yield progress
