"""Plots and lanes that share one zoomable axis of frames, with the playhead and the selected range."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from mqc.project.review_list import State
from mqc.view.snapshot import LANES, Snapshot
from mqc_gui.views.common import tooltip
from mqc_gui.views.theme import Theme, theme_of
from mqc_gui.views.words import STATE_HELP

AXIS_WIDTH = 76
_LANE_HEIGHT = 11
_LEAST_FRAMES = 8


class Lane(NamedTuple):
    name: str
    color: str
    frames: NDArray[np.bool_]
    meaning: str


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


class FrameAxis(QWidget):
    """Its first row is a plot, and its second holds the lanes."""

    frame_clicked = Signal(int)
    range_swept = Signal(int, int)
    menu_requested = Signal(QPoint)

    def __init__(self, labels: Sequence[str | None], theme: Theme | None = None) -> None:
        """It has a row for each of the `labels`. With a `theme` it is a figure, and has no playhead."""
        super().__init__()
        self._labels, self._own_theme = labels, theme
        self._snapshot: Snapshot | None = None
        self._frame = 0
        self._lanes: Sequence[Lane] = ()
        self.canvas = pg.GraphicsLayoutWidget()
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.ci.setContentsMargins(0, 0, 2, 0)
        self.canvas.ci.setSpacing(3)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.canvas)
        self.plots = [self._add_row(row) for row in range(1, len(labels) + 1)]
        self.plots[-1].showAxis("bottom")
        self.lanes, self.region = pg.ImageItem(axisOrder="row-major"), pg.LinearRegionItem(movable=False)
        self.region.hide()
        self.plots[1].invertY()
        self.plots[1].addItem(self.lanes)
        self.playheads = [pg.InfiniteLine() for _ in self.plots] if theme is None else []
        for plot, item in ((self.plots[0], self.region), *zip(self.plots, self.playheads, strict=False)):
            plot.addItem(item, ignoreBounds=True)
            item.setZValue(1)
        self.plots[0].sigXRangeChanged.connect(self._draw)

    @property
    def lane_names(self) -> list[str]:
        return [lane.name for lane in self._lanes]

    def show_snapshot(self, snapshot: Snapshot | None) -> None:
        old, self._snapshot = self._snapshot, snapshot
        self.canvas.ci.setVisible(snapshot is not None)
        if snapshot is None:
            return
        self._choose_lanes()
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

    def show_range(self, frames: range | None) -> None:
        self.region.setVisible(frames is not None)
        if frames:
            self.region.setRegion((frames.start - 0.5, frames.stop - 0.5))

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

    def dispose(self) -> None:
        """pyqtgraph's items must go while the application is still there."""
        self._snapshot = None
        if not self.canvas.closed:
            self.canvas.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw()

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
        axis.setWidth(AXIS_WIDTH)
        axis.setStyle(tickFont=small, tickLength=0 if row > 1 else 3, maxTickLevel=1, hideOverlappingLabels=False)
        plot.getAxis("bottom").setStyle(tickFont=small, tickLength=3, maxTickLevel=1)
        if row > 1:
            plot.setXLink(self.canvas.getItem(1, 0))
        track.clicked.connect(lambda x, y, menu_at: self._click(round(x), row - 1, y, menu_at))
        track.swept.connect(self.range_swept)
        return plot

    @property
    def _theme(self) -> Theme:
        return self._own_theme or theme_of(self.palette())

    def _state_lanes(self, snapshot: Snapshot, names: Sequence[str], always: Sequence[str]) -> list[Lane]:
        """Those that are empty are left out, but for the ones to show `always`."""
        theme, frames = self._theme, dict(zip(LANES, snapshot.curves.lanes, strict=True))
        colors: dict[str, str] = {State.FLAGGED: theme.low, State.REPLACED: theme.picked, "key frames": theme.true}
        colors |= {State.HAND_PICKED: theme.adjacent, State.TO_REVIEW: theme.alarm, State.EXCLUDED: theme.faint}
        return [
            Lane(name, colors.get(name, theme.text), frames[name], STATE_HELP[name])
            for name in names
            if name in always or frames[name].any()
        ]

    def _lanes_of(self, snapshot: Snapshot) -> Sequence[Lane]:
        raise NotImplementedError

    def _draw_rows(self, snapshot: Snapshot, frames: range, groups: NDArray[np.intp]) -> None:
        """`groups` are the starts, within the `frames`, of the frames that share a pixel."""
        raise NotImplementedError

    def _choose_lanes(self) -> None:
        lanes = self._lanes = self._lanes_of(self._snapshot) if self._snapshot else ()
        plot, axis = self.plots[1], self.plots[1].getAxis("bottom")
        plot.setToolTip("".join(tooltip(f"{lane.name.capitalize()}: {lane.meaning}") for lane in lanes))
        plot.setFixedHeight(len(lanes) * _LANE_HEIGHT + axis.maximumHeight() * axis.isVisibleTo(plot))
        plot.getAxis("left").setTicks([[(row + 0.5, lane.name) for row, lane in enumerate(lanes)]])
        plot.setYRange(0, max(len(lanes), 1), padding=0)

    def _restyle(self) -> None:
        theme = self._theme
        self.canvas.setBackground(theme.base)
        for plot, label in zip(self.plots, self._labels, strict=True):
            for side in ("left", "bottom"):
                plot.getAxis(side).setPen(theme.line)
                plot.getAxis(side).setTextPen(theme.faint)
            plot.getAxis("left").setLabel(label, color=theme.faint)
        for playhead in self.playheads:
            playhead.setPen(pg.mkPen(theme.text))
        shade = QColor(theme.adjacent)
        shade.setAlpha(45)
        self.region.setBrush(shade)
        for edge in self.region.lines:
            edge.setPen(pg.mkPen(theme.adjacent))
        self._choose_lanes()
        self._draw()

    def _draw(self) -> None:
        if (snapshot := self._snapshot) is None:
            return
        left, right = self.span()
        if not (frames := range(len(snapshot.frames))[max(math.floor(left), 0) : math.ceil(right) + 1]):
            return
        # Where frames outnumber pixels, a group shows its worst, so that no lone frame vanishes.
        groups = np.arange(0, len(frames), math.ceil(len(frames) / max(self.plots[0].vb.width(), 200)))
        spans = np.logical_or.reduceat(
            [lane.frames[frames.start : frames.stop] for lane in self._lanes], groups, axis=1
        )
        colors = np.array([QColor(lane.color).getRgb() for lane in self._lanes], np.uint8)
        rows = np.repeat(spans[..., None] * colors[:, None], 6, axis=0)
        rows[::6] = rows[5::6] = 0
        self.lanes.setImage(rows, levels=(0, 255))
        self.lanes.setRect(QRectF(frames.start - 0.5, 0, len(frames), len(self._lanes)))
        self.plots[-1].getAxis("bottom").setTickSpacing(*_tick_steps(len(frames)))
        self._draw_rows(snapshot, frames, groups)

    def _click(self, frame: int, row: int, value: float, menu_at: QPoint | None) -> None:
        self.frame_clicked.emit(frame)
        if menu_at is not None:
            self.menu_requested.emit(menu_at)


def _tick_steps(frames: int) -> tuple[int, int]:
    """Whole frames only."""
    step = next(digit * 10**power for power in range(8) for digit in (1, 2, 5) if frames / (digit * 10**power) <= 16)
    return step, step
