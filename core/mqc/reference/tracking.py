"""Following a boxed object through a shot.

The path is the best over the whole shot (Viterbi), so it passes through every drawn box and survives frames in
which the object is lost. A place is likely if it looks like the drawn boxes' content and the flow leads there.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import cv2
import numpy as np

from mqc.imaging.arrays import Floats, Map
from mqc.imaging.flow_field import resize_flow
from mqc.imaging.geometry import Box, Size, resize
from mqc.progress import Progress
from mqc.reference.base import AnalyzedFrame

_GRID_AREA = 128 * 72
_MATCH_AREA = 448 * 256
# How far, in box sizes a frame, the object may stray from where the flow carries it at a cost of 1/2.
_STRAY = 0.15
_PINNED = 1e4


class Tracker:
    def __init__(self, frames: Sequence[int], drawn: Mapping[int, Box], read: Callable[[int], AnalyzedFrame]) -> None:
        self._frames = frames
        self._drawn = dict(sorted(drawn.items()))
        self._read = read
        keys = {frame: read(frame) for frame in self._drawn}
        self._size = Size.of(next(iter(keys.values())).picture)
        self._grid = self._size.with_area(_GRID_AREA, min_side=2)
        self._match_size = self._size.with_area(min(self._size.area, _MATCH_AREA), min_side=2)
        self._templates = {
            frame: resize(analyzed.picture, self._match_size)[self._scaled(drawn[frame], self._match_size).slices]
            for frame, analyzed in keys.items()
        }
        # A map has a say only as far as it marks the object in the drawn boxes.
        self._trust = np.mean(
            [
                [self._contrast(saliency, frame)[self._cell(frame)] for saliency in keys[frame].saliency]
                for frame in keys
            ],
            axis=0,
        ).clip(0)
        self._best = np.zeros(self._grid.shape, np.float32)
        self._came_from: list[np.ndarray] = []

    def steps(self) -> Iterator[Progress]:
        """Goes forward through the shot, as a video decodes."""
        before: AnalyzedFrame | None = None
        for done, frame in enumerate(self._frames):
            yield Progress("Following the box", done, len(self._frames))
            analyzed = self._read(frame)
            if before is not None:
                self._carry(before, frame - 1)
            self._best += self._likelihood(analyzed, frame)
            self._best -= self._best.max()
            before = analyzed

    def track(self) -> dict[int, Box]:
        """After `steps`."""
        cells = [int(self._best.argmax())]
        for came_from in reversed(self._came_from):
            cells.append(int(came_from.flat[cells[-1]]))
        boxes = {}
        for frame, cell in zip(self._frames, reversed(cells), strict=True):
            row, column = divmod(cell, self._grid.width)
            width, height = self._box_size(frame, self._size)
            x, y = (
                (column + 0.5) * self._size.width / self._grid.width,
                (row + 0.5) * self._size.height / self._grid.height,
            )
            boxes[frame] = Box(round(x - width / 2), round(y - height / 2), width, height).within(self._size)
        return boxes | self._drawn

    def _carry(self, before: AnalyzedFrame, frame: int) -> None:
        """Moves each cell's best path along the flow, then lets it stray."""
        grid, box = self._grid, self._box_size(frame, self._grid)
        shifts = cv2.blur(resize_flow(before.flow, grid), (max(1, box.width // 2), max(1, box.height // 2)))
        rows, columns = np.indices(grid.shape)
        lands = (rows + shifts[..., 1]).round().clip(0, grid.height - 1) * grid.width
        lands = (lands + (columns + shifts[..., 0]).round().clip(0, grid.width - 1)).astype(np.intp).ravel()
        order = self._best.argsort(axis=None)  # Where paths land together, the best is written last.
        carried, origin = np.full(grid.area, -np.inf, np.float32), np.zeros(grid.area, np.uint16)
        carried[lands[order]], origin[lands[order]] = self._best.ravel()[order], order
        spread = max(_STRAY * math.sqrt(box.area), 1.5)
        across, from_column = _relax(carried.reshape(grid.shape), spread)
        down, from_row = _relax(across.T, spread)
        self._best = down.T.copy()
        self._came_from.append(origin.reshape(grid.shape)[from_row.T, from_column[from_row.T, columns]])

    def _likelihood(self, analyzed: AnalyzedFrame, frame: int) -> Floats:
        if frame in self._drawn:
            pinned = np.full(self._grid.shape, -_PINNED, np.float32)
            pinned[self._cell(frame)] = 0
            return pinned
        picture, box = resize(analyzed.picture, self._match_size), self._box_size(frame, self._match_size)
        margins = box.height // 2, (box.height - 1) // 2, box.width // 2, (box.width - 1) // 2
        padded = cv2.copyMakeBorder(picture, *margins, cv2.BORDER_REPLICATE)
        nearest = sorted(self._drawn, key=lambda key: abs(key - frame))[:2]
        matches = [
            cv2.matchTemplate(padded, resize(self._templates[key], box), cv2.TM_CCOEFF_NORMED) for key in nearest
        ]
        likelihood = resize(np.max(matches, axis=0), self._grid).clip(0)
        for trust, saliency in zip(self._trust, analyzed.saliency, strict=True):
            likelihood += 2 * trust * self._contrast(saliency, frame)
        return np.asarray(likelihood, np.float32)

    def _contrast(self, saliency: Map, frame: int) -> Floats:
        """How much more salient a box at each cell is than its surroundings."""
        values, box = resize(saliency, self._grid).astype(np.float32) / 255, self._box_size(frame, self._grid)
        inside, around = (
            cv2.blur(values, (scale * box.width | 1, scale * box.height | 1), borderType=cv2.BORDER_CONSTANT)
            for scale in (1, 2)
        )
        return np.asarray((inside - around) * 4 / 3, np.float32)

    def _box_size(self, frame: int, on: Size) -> Size:
        """Between the drawn boxes' sizes."""
        sizes = np.array([self._scaled(box, on).size for box in self._drawn.values()])
        return Size(*(round(float(np.interp(frame, list(self._drawn), sides))) for sides in sizes.T))

    def _scaled(self, box: Box, on: Size) -> Box:
        return box.scaled(self._size, on)

    def _cell(self, frame: int) -> tuple[int, int]:
        box = self._drawn[frame]
        row = (box.top + box.height / 2) * self._grid.height / self._size.height
        return int(row), int((box.left + box.width / 2) * self._grid.width / self._size.width)


def _relax(values: Floats, spread: float) -> tuple[Floats, np.ndarray]:
    """Along each row, the best of value less squared distance, and the column that it comes from."""
    positions = np.arange(values.shape[1], dtype=np.float32)
    options = values[:, None, :] - np.square((positions[:, None] - positions) / np.float32(spread)) / 2
    best = options.argmax(2)
    return np.asarray(np.take_along_axis(options, best[..., None], 2)[..., 0], np.float32), best
