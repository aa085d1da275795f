"""The DAVSOD toolbox's rules on which masks count, and how a map meets one."""

from collections.abc import Sequence

from mqc.errors import ProjectError
from mqc.footage.discover import SEGTRACK
from mqc.footage.mask_file import Annotation
from mqc.footage.source import Source
from mqc.imaging.arrays import Map, Mask
from mqc.imaging.geometry import Size, resize
from mqc.score.metrics import Metrics, measure

# The published SegTrack-v2 figures are over 13 of the download's 14 sequences.
_NOT_IN_BENCHMARK = (SEGTRACK, "penguin")


def scored_frames(source: Source, masked: Sequence[int]) -> Sequence[int]:
    if (source.dataset, source.name) == _NOT_IN_BENCHMARK:
        raise ProjectError(f"{source.name} isn't part of the benchmark.")
    if len(masked) < 3:
        raise ProjectError(f"{source.name} has {len(masked)} masks, and the protocol drops the first and the last.")
    return masked[1:-1]


def against(prediction: Map, truth: Annotation | Mask) -> Metrics:
    mask, void = (truth.objects, truth.void) if isinstance(truth, Annotation) else (truth, None)
    return measure(resize(prediction, Size.of(mask)), mask, void)
