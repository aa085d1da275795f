"""Final masks against the true ones: all objects together, and each by itself."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from mqc.evaluate.protocol import against
from mqc.evaluate.verdicts import BAD_J, Verdict
from mqc.export.labels import FinalLabels
from mqc.imaging.arrays import Mask
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import decode_image
from mqc.imaging.regions import resize_labels
from mqc.pick.records import POOR_J
from mqc.progress import Job, Progress
from mqc.project.mask_quality import mask_qualities
from mqc.project.segments import SegmentedShot
from mqc.project.sequence import OpenSequence
from mqc.score.matching import ObjectMatch, match_objects
from mqc.score.metrics import Metrics
from mqc.stages.run import Run
from mqc.threads import in_order


def measure_together(
    sequence: OpenSequence, shots: Sequence[SegmentedShot], scored: Sequence[int]
) -> Job[list[Metrics]]:
    runs = {frame: Run(sequence.results.store, shot.run) for shot in shots for frame in shot.frames}

    def measure(item: tuple[int, bytes]) -> Metrics:
        return against(decode_image(item[1]), sequence.clip.annotation(item[0]))

    pngs = ((frame, runs[frame].png(frame)) for frame in scored)
    measured: list[Metrics] = []
    for metrics in in_order(measure, pngs):
        yield Progress(f"Evaluating {sequence.name}", len(measured), len(scored))
        measured.append(metrics)
    return measured


def mask_verdicts(
    sequence: OpenSequence, shots: Sequence[SegmentedShot], measured: Mapping[int, Metrics]
) -> Iterator[Verdict]:
    for frame, quality in mask_qualities(sequence.references, range(len(sequence.clip)), shots).items():
        if truth := measured.get(frame):
            yield Verdict(quality.together, truth.j, quality.together < POOR_J, truth.j < BAD_J)


def measure_each(sequence: OpenSequence, shots: Sequence[SegmentedShot]) -> list[ObjectMatch]:
    """On all masked frames of these shots: DAVIS's unsupervised task keeps the first and the last."""
    clip, final = sequence.clip, FinalLabels(sequence, shots)

    def frames() -> Iterator[tuple[NDArray[Any], NDArray[Any], Mask | None]]:
        for frame in clip.masked_frames():
            if clip.masks and any(frame in shot.frames for shot in shots):
                truth = clip.masks.annotation(clip.numbers[frame], numbered=True)
                found = resize_labels(final.reader(frame)(), Size.of(truth.objects))
                yield found, truth.objects if truth.numbers is None else truth.numbers, truth.void

    return match_objects(frames())
