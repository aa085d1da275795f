"""The masks' expected quality by frame, above a track for each object."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import Qt

from mqc.imaging.render import object_color
from mqc.pick.records import POOR_J
from mqc.project.review_list import State
from mqc.view.snapshot import Snapshot
from mqc_gui.views.common import tooltip
from mqc_gui.views.frame_axis import FrameAxis, Lane

_HEIGHT = 108
"""It is fixed, so that a new track doesn't move the frame under the pointer."""
_MOST_LANES = 6
_AXIS_HEIGHT = 15
_MOST_TRACKS = 4
_LONGEST_NAME = 10


class MaskTimeline(FrameAxis):
    def __init__(self) -> None:
        super().__init__(("mask J", None))
        self._numbers: Sequence[int] = ()
        self.quality, self._poor = pg.PlotCurveItem(connect="finite"), pg.InfiniteLine(POOR_J, angle=0)
        top = self.plots[0]
        top.addItem(self._poor)
        top.addItem(self.quality)
        top.getAxis("left").setTicks([[(level, f"{level:g}") for level in (POOR_J, 1)]])
        top.setYRange(0.3, 1.15, padding=0)
        top.setToolTip(tooltip("The masks' expected overlap with the truth. Frames under the line need review."))
        self.plots[1].getAxis("bottom").setHeight(_AXIS_HEIGHT)
        self.setFixedHeight(_HEIGHT)
        self._restyle()

    def show_objects(self, numbers: Sequence[int]) -> None:
        """The first few get a track."""
        if (shown := sorted(numbers[:_MOST_TRACKS])) != self._numbers:
            self._numbers = shown
            self._choose_lanes()
            self._draw()

    def _lanes_of(self, snapshot: Snapshot) -> Sequence[Lane]:
        lanes = []
        for each in (each for each in snapshot.objects if each.number in self._numbers):
            seen = np.zeros(len(snapshot.frames), bool)
            seen[list(each.frames)] = True
            name = each.name[:_LONGEST_NAME] or f"object {each.number}"
            lanes.append(Lane(name, object_color(each.number), seen, "It is seen on these frames."))
        states = "locked", State.TO_REVIEW, "marks", State.EXCLUDED
        lanes += self._state_lanes(snapshot, states, () if lanes else [State.TO_REVIEW])
        return lanes[:_MOST_LANES]

    def _restyle(self) -> None:
        self.quality.setPen(pg.mkPen(self._theme.picked))
        self._poor.setPen(pg.mkPen(self._theme.faint, style=Qt.PenStyle.DashLine))
        super()._restyle()

    def _draw_rows(self, snapshot: Snapshot, frames: range, groups: NDArray[np.intp]) -> None:
        worst = np.fmin.reduceat(snapshot.curves.mask_quality[frames.start : frames.stop], groups)
        self.quality.setData(groups + frames.start, worst.clip(0.32), connect="finite", antialias=True)
