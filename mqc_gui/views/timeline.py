"""The flows' scores, the frames' states and the frame × offset heat map."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPoint, QRectF, Qt, Signal

from mqc.project.review_list import State
from mqc.view.snapshot import LANES, Snapshot
from mqc_gui.views.common import signed, tooltip
from mqc_gui.views.frame_axis import AXIS_WIDTH, FrameAxis, Lane
from mqc_gui.views.score_plot import ScorePlot
from mqc_gui.views.theme import Theme
from mqc_gui.views.words import S_M_HELP

_COLOR_BAR_WIDTH = 50
_HEAT_HEIGHT = 58
_HEAT_LEVELS = (0.4, 1.0)
_MOST_CUTS = 100


class Timeline(FrameAxis):
    candidate_clicked = Signal(int)
    threshold_dragged = Signal(float)

    def __init__(self, theme: Theme | None = None, weight: float = 1) -> None:
        super().__init__(("S-M", None, "offset"), theme)
        self._shows_true = False
        self.setMinimumHeight(240)
        legend = pg.LegendItem(horSpacing=4, verSpacing=0, frame=False)
        legend.layout.setContentsMargins(AXIS_WIDTH // 4, 0, 0, 0)
        legend.setFixedHeight(22)
        legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.canvas.addItem(legend, 0, 0, colspan=2)
        top, _, heat = self.plots
        self.scores = ScorePlot(top, legend, weight)
        self.scores.handle.sigPositionChangeFinished.connect(lambda line: self.threshold_dragged.emit(line.value()))
        top.getAxis("left").setToolTip(tooltip(S_M_HELP))
        heat.setFixedHeight(_HEAT_HEIGHT)
        heat.setToolTip(tooltip("Each candidate's S-M, from dark (0.4) to yellow (1). A pause shows as a dark wedge."))
        self.heat, self.cuts = pg.ImageItem(axisOrder="row-major"), pg.PlotCurveItem(connect="pairs")
        self.heat.setLookupTable(pg.colormap.get("viridis").getLookupTable(nPts=256))
        self._color_bar = self._add_color_bar()
        heat.addItem(self.heat)
        top.addItem(self.cuts, ignoreBounds=True)
        self._restyle()

    def show_snapshot(self, snapshot: Snapshot | None) -> None:
        if snapshot:
            old, offsets = self._snapshot, snapshot.curves.offsets
            same_frames = old and old.numbering == snapshot.numbering
            self.scores.keep_outdated(old.curves if old and same_frames else None, snapshot.curves)
            self.plots[2].getAxis("left").setTicks(
                [[(row + 0.5, signed(offsets[row])) for row in (0, len(offsets) - 1)]]
            )
            self.plots[2].setYRange(0, len(offsets), padding=0)
        super().show_snapshot(snapshot)

    def show_frame(self, frame: int) -> None:
        super().show_frame(frame)
        self._place_handle()

    def show_true_scores(self, shown: bool) -> None:
        self._shows_true = shown
        self._draw()

    def figure(self, theme: Theme, weight: float) -> "Timeline":
        """A copy of what is in view, for saving."""
        copy = Timeline(theme, weight)
        copy.plots[2].setLabel("bottom", "frame", color=theme.faint)
        for plot in (copy.plots[2], copy._color_bar):
            plot.setFixedHeight(110)
            plot.getAxis("bottom").setHeight(34)
        copy.show_true_scores(self._shows_true)
        copy.show_snapshot(self._snapshot)
        copy.set_span(*self.span())
        return copy

    def _add_color_bar(self) -> pg.PlotItem:
        bar = self.canvas.addPlot(row=3, col=1, enableMenu=False)
        low, high = _HEAT_LEVELS
        ramp = pg.ImageItem(np.arange(256, dtype=np.uint8)[:, None], axisOrder="row-major", lut=self.heat.lut)
        ramp.setRect(QRectF(0, low, 1, high - low))
        bar.addItem(ramp)
        bar.setMouseEnabled(False, False)
        bar.hideButtons()
        bar.hideAxis("left")
        bar.showAxis("right")
        bar.setRange(xRange=(0, 1), yRange=_HEAT_LEVELS, padding=0)
        bar.setFixedWidth(_COLOR_BAR_WIDTH)
        bar.setFixedHeight(_HEAT_HEIGHT)
        axis, under = bar.getAxis("right"), bar.getAxis("bottom")
        axis.setTicks([[(level, f"{level:.1f}") for level in _HEAT_LEVELS]])
        axis.setStyle(
            tickFont=self.plots[2].getAxis("left").style["tickFont"], tickLength=0, hideOverlappingLabels=False
        )
        axis.setWidth(_COLOR_BAR_WIDTH - 12)
        bar.showAxis("bottom")
        under.setHeight(17)
        under.setTicks([[]])
        under.setPen(pg.mkPen(None))
        return bar

    def _lanes_of(self, snapshot: Snapshot) -> Sequence[Lane]:
        return self._state_lanes(snapshot, LANES, [State.FLAGGED, *[State.TO_REVIEW] * (self._own_theme is None)])

    def _restyle(self) -> None:
        theme, axis = self._theme, self._color_bar.getAxis("right")
        axis.setPen(theme.line)
        axis.setTextPen(theme.faint)
        axis.setLabel("S-M", color=theme.faint)
        self.cuts.setPen(pg.mkPen(theme.alarm, style=Qt.PenStyle.DashDotLine))
        self.scores.restyle(theme)
        super()._restyle()

    def _draw_rows(self, snapshot: Snapshot, frames: range, groups: NDArray[np.intp]) -> None:
        curves = snapshot.curves
        self.scores.draw(curves, frames, shows_true=self._shows_true and snapshot.has_masks)
        heat = np.fmin.reduceat(curves.heat[:, frames.start : frames.stop], groups, axis=1)
        self.heat.setImage(heat, levels=_HEAT_LEVELS)
        self.heat.setRect(QRectF(frames.start - 0.5, 0, len(frames), len(curves.offsets)))
        cuts = [shot.start - 0.5 for shot in snapshot.review.shots[1:] if shot.start in frames][:_MOST_CUTS]
        self.cuts.setData(np.repeat(cuts, 2), np.tile([0, 1.1], len(cuts)), connect="pairs")
        self._place_handle()

    def _place_handle(self) -> None:
        """The threshold that can be dragged is the playhead's shot's."""
        handle, snapshot = self.scores.handle, self._snapshot
        frame = snapshot.frames[self._frame] if snapshot and self._frame < len(snapshot.frames) else None
        handle.setVisible(frame is not None and frame.threshold is not None and self._own_theme is None)
        if frame is None or frame.threshold is None or handle.moving:
            return
        left, right = self.span()
        ends = ((edge - 0.5 - left) / (right - left) for edge in (frame.shot.start, frame.shot.stop))
        handle.setSpan(*(min(max(end, 0), 1) for end in ends))
        handle.setValue(frame.threshold)
        settled = (
            snapshot is not None and np.isfinite(snapshot.curves.adjacent[frame.shot.start : frame.shot.stop]).all()
        )
        name = "threshold" if frame.threshold != frame.avg_sm else "avgSM" if settled else "avgSM so far"
        self.scores.name_threshold(name, frame.threshold)

    def _click(self, frame: int, row: int, value: float, menu_at: QPoint | None) -> None:
        super()._click(frame, row, value, menu_at)
        offsets = self._snapshot.curves.offsets if self._snapshot else ()
        if menu_at is None and row == 2 and 0 <= value < len(offsets):
            self.candidate_clicked.emit(offsets[int(value)])
