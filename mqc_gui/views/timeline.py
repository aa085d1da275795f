"""Scores, spans and the frame × offset heat map, on one zoomable axis."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QVBoxLayout, QWidget

from mqc.view.snapshot import LANES, Snapshot
from mqc_gui.views.common import signed, tooltip
from mqc_gui.views.score_plot import ScorePlot
from mqc_gui.views.theme import Theme, theme_of
from mqc_gui.views.words import S_M_HELP, STATE_HELP

_AXIS_WIDTH = 76
_COLOR_BAR_WIDTH = 50
_LANES_ALWAYS_SHOWN = 4
_LANE_HEIGHT = 11
_HEAT_HEIGHT = 76
_LEAST_FRAMES = 8
_HEAT_LEVELS = (0.4, 1.0)
_MOST_CUTS = 100


class _Track(pg.ViewBox):  # type: ignore[misc]
    """Drag pans, the wheel zooms, a click goes to a frame, and Shift+drag selects a range."""

    clicked = Signal(float, float, object)
    swept = Signal(int, int)

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setMouseEnabled(x=True, y=False)
        self.disableAutoRange()

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        point = self.mapSceneToView(event.scenePos())
        menu_at = event.screenPos().toPoint() if event.button() == Qt.MouseButton.RightButton else None
        self.clicked.emit(point.x(), point.y(), menu_at)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            event.accept()
            ends = (self.mapSceneToView(point).x() for point in (event.buttonDownScenePos(), event.scenePos()))
            self.swept.emit(*map(round, ends))
        else:
            super().mouseDragEvent(event, axis)


class Timeline(QWidget):
    frame_clicked = Signal(int)
    candidate_clicked = Signal(int)
    range_swept = Signal(int, int)
    threshold_dragged = Signal(float)
    menu_requested = Signal(QPoint)

    def __init__(self, theme: Theme | None = None, weight: float = 1) -> None:
        """With a `theme` it is a figure, and has no playhead."""
        super().__init__()
        self._own_theme = theme
        self._snapshot: Snapshot | None = None
        self._frame = 0
        self._shows_true = False
        self.lane_names: list[str] = []
        self.canvas = pg.GraphicsLayoutWidget()
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.ci.setContentsMargins(0, 0, 2, 0)
        self.canvas.ci.setSpacing(3)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.canvas)
        self.setMinimumHeight(252)

        legend = pg.LegendItem(horSpacing=4, verSpacing=0, frame=False)
        legend.layout.setContentsMargins(_AXIS_WIDTH, 0, 0, 0)
        legend.setFixedHeight(22)
        legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.canvas.addItem(legend, 0, 0, colspan=2)
        self.plots = [self._add_row(row) for row in (1, 2, 3)]
        top, lanes, heat = self.plots
        self.scores = ScorePlot(top, legend, weight)
        self.scores.handle.sigPositionChangeFinished.connect(lambda line: self.threshold_dragged.emit(line.value()))
        top.getAxis("left").setToolTip(tooltip(S_M_HELP))
        lanes.invertY()
        heat.showAxis("bottom")
        heat.setFixedHeight(_HEAT_HEIGHT)
        heat.setToolTip(tooltip("Each candidate's S-M, from dark (0.4) to yellow (1). A pause shows as a dark wedge."))
        self.lanes, self.heat = (pg.ImageItem(axisOrder="row-major") for _ in range(2))
        self.heat.setLookupTable(pg.colormap.get("viridis").getLookupTable(nPts=256))
        self._color_bar = self._add_color_bar()
        lanes.addItem(self.lanes)
        heat.addItem(self.heat)
        self.cuts = pg.PlotCurveItem(connect="pairs")
        self.region = pg.LinearRegionItem(movable=False)
        self.region.hide()
        self.playheads = [pg.InfiniteLine() for _ in self.plots] if theme is None else []
        for plot, item in ((top, self.cuts), (top, self.region), *zip(self.plots, self.playheads, strict=False)):
            plot.addItem(item, ignoreBounds=True)
        top.sigXRangeChanged.connect(self._draw)
        self._restyle()

    def show_snapshot(self, snapshot: Snapshot | None) -> None:
        old, self._snapshot = self._snapshot, snapshot
        self.canvas.ci.setVisible(snapshot is not None)
        if snapshot is None:
            return
        offsets, used = snapshot.curves.offsets, [lane.any() for lane in snapshot.curves.lanes]
        always = 0 if self._own_theme else _LANES_ALWAYS_SHOWN
        lanes = self.lane_names = [name for row, name in enumerate(LANES) if row < always or used[row]] or [LANES[0]]
        self.plots[1].setToolTip("".join(tooltip(f"{name.capitalize()}: {STATE_HELP[name]}") for name in lanes))
        self.scores.keep_outdated(old.curves if old and old.numbering == snapshot.numbering else None, snapshot.curves)
        self.plots[1].setFixedHeight(len(lanes) * _LANE_HEIGHT)
        self.plots[1].getAxis("left").setTicks([[(row + 0.5, name) for row, name in enumerate(lanes)]])
        self.plots[1].setYRange(0, len(lanes), padding=0)
        labelled = [(row + 0.5, signed(offsets[row])) for row in (0, len(offsets) - 1)]
        self.plots[2].getAxis("left").setTicks([labelled])
        self.plots[2].setYRange(0, len(offsets), padding=0)
        if old is None or len(old.frames) != len(snapshot.frames):
            count = len(snapshot.frames)
            for plot in self.plots:
                plot.setLimits(xMin=-0.5, xMax=count - 0.5, minXRange=min(_LEAST_FRAMES, count))
            self.fit()
        self._draw()

    def show_frame(self, frame: int) -> None:
        self._frame = frame
        for playhead in self.playheads:
            playhead.setValue(frame)
        left, right = self.span()
        if not left <= frame <= right:
            start = frame - (0.1 if frame > right else 0.9) * (right - left)
            self.set_span(start, start + right - left)
        self._place_handle()

    def show_range(self, frames: range | None) -> None:
        self.region.setVisible(frames is not None)
        if frames:
            self.region.setRegion((frames.start - 0.5, frames.stop - 0.5))

    def show_true_scores(self, shown: bool) -> None:
        self._shows_true = shown
        self._draw()

    def span(self) -> tuple[float, float]:
        left, right = self.plots[0].viewRange()[0]
        return left, right

    def set_span(self, left: float, right: float) -> None:
        self.plots[0].setXRange(left, right, padding=0)

    def fit(self) -> None:
        if self._snapshot:
            self.set_span(-0.5, len(self._snapshot.frames) - 0.5)

    def position_of(self, frame: float, value: float, row: int = 0) -> QPoint:
        """In the canvas's viewport."""
        point: QPoint = self.canvas.mapFromScene(self.plots[row].vb.mapViewToScene(QPointF(frame, value)))
        return point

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

    def dispose(self) -> None:
        """pyqtgraph's items must go while the application is still there."""
        self._snapshot = None
        if not self.canvas.closed:
            self.canvas.close()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and not self.canvas.closed:
            self._restyle()

    def _add_row(self, row: int) -> pg.PlotItem:
        track = _Track()
        plot = self.canvas.addPlot(row=row, col=0, viewBox=track, enableMenu=False)
        plot.hideButtons()
        plot.hideAxis("bottom")
        small = self.font()
        small.setPixelSize(10)
        axis = plot.getAxis("left")
        axis.setWidth(_AXIS_WIDTH)
        axis.setStyle(tickFont=small, tickLength=0 if row > 1 else 3, maxTickLevel=1, hideOverlappingLabels=False)
        plot.getAxis("bottom").setStyle(tickFont=small, tickLength=3, maxTickLevel=1)
        if row > 1:
            plot.setXLink(self.canvas.getItem(1, 0))
        track.clicked.connect(lambda x, y, menu_at: self._click(round(x), y if row == 3 else None, menu_at))
        track.swept.connect(self.range_swept)
        return plot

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

    def _restyle(self) -> None:
        theme = self._theme = self._own_theme or theme_of(self.palette())
        self.canvas.setBackground(theme.base)
        for plot, label in zip(self.plots, ("S-M", None, "offset"), strict=True):
            for side in ("left", "bottom"):
                plot.getAxis(side).setPen(theme.line)
                plot.getAxis(side).setTextPen(theme.faint)
            plot.getAxis("left").setLabel(label, color=theme.faint)
        axis = self._color_bar.getAxis("right")
        axis.setPen(theme.line)
        axis.setTextPen(theme.faint)
        axis.setLabel("S-M", color=theme.faint)
        for playhead in self.playheads:
            playhead.setPen(pg.mkPen(theme.text))
        shade = QColor(theme.adjacent)
        shade.setAlpha(45)
        self.region.setBrush(shade)
        for edge in self.region.lines:
            edge.setPen(pg.mkPen(theme.adjacent))
        self.cuts.setPen(pg.mkPen(theme.alarm, style=Qt.PenStyle.DashDotLine))
        self.scores.restyle(theme)
        self._draw()

    def _draw(self) -> None:
        if (snapshot := self._snapshot) is None:
            return
        left, right = self.span()
        frames = range(len(snapshot.frames))[max(math.floor(left), 0) : math.ceil(right) + 1]
        if not frames:
            return
        curves, theme, window = snapshot.curves, self._theme, slice(frames.start, frames.stop)
        self.scores.draw(curves, frames, shows_true=self._shows_true and snapshot.has_masks)
        # Where frames outnumber pixels, a group shows its worst, so that no lone frame vanishes.
        starts = np.arange(0, len(frames), math.ceil(len(frames) / max(self.plots[0].vb.width(), 200)))
        marks = (theme.low, theme.picked, theme.adjacent, theme.alarm, theme.faint, theme.text, theme.true)
        shown = [LANES.index(name) for name in self.lane_names]
        colors = [QColor((*marks, theme.text)[row]).getRgb() for row in shown]
        spans = np.logical_or.reduceat(curves.lanes[shown, window], starts, axis=1)
        rows = np.repeat(spans[..., None] * np.array(colors, np.uint8)[:, None], 6, axis=0)
        rows[::6] = rows[5::6] = 0
        self.lanes.setImage(rows, levels=(0, 255))
        self.heat.setImage(np.fmin.reduceat(curves.heat[:, window], starts, axis=1), levels=_HEAT_LEVELS)
        for image, height in ((self.lanes, len(shown)), (self.heat, len(curves.offsets))):
            image.setRect(QRectF(frames.start - 0.5, 0, len(frames), height))
        cuts = [shot.start - 0.5 for shot in snapshot.review.shots[1:] if shot.start in frames][:_MOST_CUTS]
        self.cuts.setData(np.repeat(cuts, 2), np.tile([0, 1.1], len(cuts)), connect="pairs")
        self.plots[2].getAxis("bottom").setTickSpacing(*_tick_steps(len(frames)))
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

    def _click(self, frame: int, heat_row: float | None, menu_at: QPoint | None) -> None:
        self.frame_clicked.emit(frame)
        if menu_at is not None:
            self.menu_requested.emit(menu_at)
        elif heat_row is not None and self._snapshot and 0 <= heat_row < len(self._snapshot.curves.offsets):
            self.candidate_clicked.emit(self._snapshot.curves.offsets[int(heat_row)])


def _tick_steps(frames: int) -> tuple[int, int]:
    """Whole frames only."""
    step = next(digit * 10**power for power in range(8) for digit in (1, 2, 5) if frames / (digit * 10**power) <= 16)
    return step, step
