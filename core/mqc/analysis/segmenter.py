"""Running the LIMS scheme and its refinement on a project's shots, and storing what they give."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import cast

import numpy as np

from mqc.errors import ProjectError
from mqc.imaging.arrays import Map
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.marks.model import ObjectModel
from mqc.models import loading
from mqc.models.batches import BatchRunner
from mqc.models.devices import resolve_device
from mqc.models.interfaces import ColorModel
from mqc.progress import Job, Report, Result
from mqc.project.results import FlowResult
from mqc.project.segment_plan import ShotPlan
from mqc.project.segments import SegmentedShot
from mqc.project.sequence import OpenSequence
from mqc.reference.kinds import REFERENCES
from mqc.saliency.color import DinoColorModel
from mqc.segment.cues import Cues, KeyFrame, Outcome, ShotInputs
from mqc.segment.features import Features
from mqc.segment.refinement import Refinement
from mqc.segment.scheme import segment_shot
from mqc.segment.views import whole_view
from mqc.settings import Settings

Compute = Callable[[OpenSequence, int, Sequence[int]], list[FlowResult]]


class Segmenter:
    """Only the thread that owns the device may call it."""

    def __init__(self, settings: Settings, device: str, report: Report, color: ColorModel | None) -> None:
        """`settings` name DINOv2 as the color model. It is loaded unless `color` is that model."""
        self._runner = BatchRunner(resolve_device(device))
        self._model = cast(DinoColorModel, color or loading.load_color(settings, self._runner.device, report))

    def steps(self, sequence: OpenSequence, runs: dict[str, ShotPlan], compute: Compute) -> Job[None]:
        """The `runs` are of one shot, and share its features."""
        clip, segments = sequence.clip, sequence.segments
        size = clip.survey.crop.size
        with closing(Features(self._model, self._runner, clip.cropped_picture, size)) as features:
            for run, plan in runs.items():
                segments.begin(run, plan.inputs, plan.shot)
                shot, output = _inputs(sequence, plan, compute), _ProjectOutput(sequence, run, self._runner)
                outcome, seconds = yield from _timed(segment_shot(shot, features, output, plan.seed))
                whole = fmean(features.seconds_of([whole_view(frame, size) for frame in plan.shot]) or [0])
                segments.finish(run, outcome, seconds=seconds + features.settle(), color_seconds=whole * len(plan.shot))

    def refining_steps(
        self,
        sequence: OpenSequence,
        run: str,
        plan: ShotPlan,
        plain: SegmentedShot,
        model: ObjectModel,
        compute: Compute,
    ) -> Job[None]:
        """The run keeps the key frames and the outcome of the `plain` one, and is charged its time."""
        clip, segments = sequence.clip, sequence.segments
        segments.begin(run, plan.inputs, plan.shot)
        segments.copy_labels(plain.run, run)
        refinement = Refinement(
            shot=_inputs(sequence, plan, compute),
            moves=plain.outcome == Outcome.TUNED,
            scheme_map=lambda frame: decode_image(segments.final_map(plain.run, frame))[clip.survey.crop.slices],
            read=clip.cropped_picture,
            size=clip.survey.crop.size,
            model=model,
            runner=self._runner,
            output=_ProjectOutput(sequence, run, self._runner),
        )
        _, seconds = yield from _timed(refinement.steps())
        segments.finish(run, plain.outcome, seconds=plain.seconds + seconds, color_seconds=plain.color_seconds)


def _inputs(sequence: OpenSequence, plan: ShotPlan, compute: Compute) -> ShotInputs:
    cues = partial(_cues, sequence, plan, compute)
    return ShotInputs(frames=plan.shot, training_frames=plan.training_frames, cues=cues)


def _cues(sequence: OpenSequence, plan: ShotPlan, compute: Compute, frame: int) -> Cues:
    results, kind = sequence.results, plan.frames[frame - plan.shot.start].reference
    color = results.reference_map(frame)
    reference = results.reference_map(frame, plan.references[frame]) if frame in plan.references else color
    if color is None or reference is None:
        raise ProjectError(f"Frame {frame} of {sequence.name} isn't analyzed. Run it again.")
    if (offset := plan.offsets.get(frame)) is None:
        return Cues(color, np.zeros_like(color))
    if REFERENCES[kind].by_person:
        # What a person marked takes the motion map's place: it, too, says which of the objects is meant.
        mask = REFERENCES[kind].final_mask(sequence.clip, frame)
        return Cues(np.maximum(color, reference), reference, marked=True, mask=mask)
    motion = results.motion_map(frame, offset)
    return Cues(reference, compute(sequence, frame, [offset])[0].motion_map if motion is None else motion)


@dataclass(frozen=True)
class _ProjectOutput:
    sequence: OpenSequence
    run: str
    runner: BatchRunner

    def add_label(self, key: KeyFrame, label: Map) -> None:
        self.sequence.segments.add_label(self.run, key, self._png(label))

    def add_maps(self, frames: Sequence[int], maps: Sequence[Map]) -> None:
        pngs = self.runner.threads.map(self._png, maps)
        self.sequence.segments.add_maps(self.run, dict(zip(frames, pngs, strict=True)))

    def _png(self, saliency: Map) -> bytes:
        return encode_image(self.sequence.clip.survey.with_bars(saliency), ".png")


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
