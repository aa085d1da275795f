"""How long an analysis will take, and how much room it needs."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mqc.cost import Cost
from mqc.errors import MqcError
from mqc.files import free_bytes
from mqc.imaging.arrays import Picture
from mqc.imaging.geometry import Size
from mqc.inference.records import map_size
from mqc.inference.scorer import Scorer
from mqc.models.model_set import Models
from mqc.project.project import Project
from mqc.project.remaining import Remaining
from mqc.settings import Settings

_LONG_WORK = 100
_SCREENED_SHARE = 0.5
_REPLACED_SHARE = 0.4
_MOST_TRIED = 12
_BYTES_A_FLOW_PIXEL = 1.5
_BYTES_A_MAP = 4000


def analysis_cost(project: Project, names: Sequence[str], models: Sequence[Models]) -> Cost | None:
    """None for work so short that estimating it would be a delay. Time is measured on this machine.

    `models` are the project's own, and then those of its compared flow model, if it has one.
    """
    own = _remaining(project, names, compared=False)
    parts = [(own, project.settings, models[0])]
    if len(models) > 1 and not project.settings.compare_on_request:
        # It needs adjacent flows alone, and shares the color maps.
        parts.append(
            (Remaining(_remaining(project, names, compared=True).flows), replace(project.settings, n=0), models[1])
        )
    frames = max(remaining.flows for remaining, _, _ in parts)
    if frames < _LONG_WORK:
        return None
    seconds, sizes = zip(*(_seconds_and_bytes(*part) for part in parts if part[0].flows), strict=True)
    return Cost(frames=frames, seconds=sum(seconds), size=round(sum(sizes)), free=free_bytes(project.folder))


def _seconds_and_bytes(remaining: Remaining, settings: Settings, models: Models) -> tuple[float, float]:
    side = settings.working_size
    size = Size(side * 16 // 9, side)
    noise = np.random.default_rng(0).integers(256, size=(*size.shape, 3), dtype=np.uint8)

    def read(frame: int) -> Picture:
        return np.roll(noise, frame, 1)

    frames_tried = range(min(models.runner.frames_a_step // 2, _MOST_TRIED))
    scorer = Scorer(models, read, reach=1, size=size)
    maps = dict.fromkeys(frames_tried, np.zeros(map_size(size).shape, np.uint8))
    pairs = [(frame, 1) for frame in frames_tried]
    color_seconds = _seconds(lambda: scorer.color(frames_tried)) / len(pairs)
    flow_seconds = _seconds(lambda: scorer.flows(pairs, maps)) / len(pairs)
    flows = 1 + max(2 * settings.n - 1, 0) * (_SCREENED_SHARE if settings.screening else 1)
    flows += settings.repairs  # A repair takes about as long as a flow.
    stored_flows = 1 + _REPLACED_SHARE * (settings.n > 0) + settings.repairs
    frame_bytes = stored_flows * models.flow_grid(size).area * _BYTES_A_FLOW_PIXEL + (flows + 1) * _BYTES_A_MAP
    frame_seconds = flows * flow_seconds
    return remaining.color_maps * color_seconds + remaining.flows * frame_seconds, remaining.flows * frame_bytes


def _seconds(work: Callable[[], object]) -> float:
    work()  # A first call is slow.
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _remaining(project: Project, names: Sequence[str], *, compared: bool) -> Remaining:
    each = []
    for name in names:
        with suppress(MqcError):  # A sequence that can't be read is reported when its turn comes.
            each.append(project.remaining(name, compared=compared))
    return Remaining(sum(one.flows for one in each), sum(one.color_maps for one in each))
