"""How long an analysis will take, and how much room it needs."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress

import numpy as np

from mqc.arrays import Picture
from mqc.cost import Cost
from mqc.errors import MqcError
from mqc.files import free_bytes
from mqc.flow.dis import dis_grid
from mqc.footage.survey import open_reader
from mqc.geometry import Size
from mqc.pipeline.models import Models
from mqc.pipeline.scorer import Scorer
from mqc.project.project import Project

_LONG_WORK = 100
_EXAMINED_SHARE = 0.7
_BYTES_A_FLOW_PIXEL = 1.5
_BYTES_A_MAP = 4000


def analysis_cost(project: Project, names: Sequence[str], models: Models) -> Cost | None:
    """None for work so short that estimating it would be a delay. Time is measured on this machine."""
    frames = sum(_frames_left(project, name) for name in names)
    if frames < _LONG_WORK:
        return None
    side = project.settings.working_size
    size = Size(side * 16 // 9, side)
    noise = np.random.default_rng(0).integers(256, size=(*size.shape, 3), dtype=np.uint8)

    def read(frame: int) -> Picture:
        return np.roll(noise, frame, 1)

    scorer = Scorer(models, read, reach=1)
    maps = {0: scorer.color([0])[0].saliency}
    scorer.flows([(0, 1)], maps)  # First calls are slow.
    start = time.perf_counter()
    scorer.color([0, 1])
    middle = time.perf_counter()
    scorer.flows([(0, 1), (0, 2)], maps)
    color_seconds, flow_seconds = (middle - start) / 2, (time.perf_counter() - middle) / 2

    flows = 1 + _EXAMINED_SHARE * max(2 * project.settings.n - 1, 0)
    stored_flows = 1 + _EXAMINED_SHARE * (project.settings.n > 0)
    frame_bytes = stored_flows * dis_grid(size).area * _BYTES_A_FLOW_PIXEL + (flows + 1) * _BYTES_A_MAP
    return Cost(
        frames=frames,
        seconds=frames * (color_seconds + flows * flow_seconds),
        size=round(frames * frame_bytes),
        free=free_bytes(project.folder),
    )


def _frames_left(project: Project, name: str) -> int:
    entry = project.entry(name)
    # A sequence that can't be read is reported when its turn comes.
    with suppress(MqcError), closing(open_reader(entry.source)) as reader:
        return max(len(entry.selection.of(reader.declared_count)) - project.frames_analyzed(name), 0)
    return 0
