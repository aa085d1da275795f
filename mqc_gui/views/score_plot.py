"""The timeline's top row: scores by frame, against the threshold."""

import html
import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from mqc.view.snapshot import Curves
from mqc_gui.views.common import tooltip
from mqc_gui.views.theme import Theme
from mqc_gui.views.words import AVG_SM_HELP

# Past this many frames in view, markers would hide the curves and slow every repaint.
_MOST_MARKED = 500
_MOST_POINTS = 1500
_TRUE = ("true_adjacent", "true_picked")
_MARKED = ("unmarked", "marked_output")
_LEGEND_ENTRY_WIDTH = 115
_DIMMED_ALPHA = "55"


class ScorePlot:
    def __init__(self, plot: pg.PlotItem, legend: pg.LegendItem, weight: float) -> None:
        """`weight` thickens the lines, which don't grow with a figure's resolution."""
        self._plot, self._legend, self._weight = plot, legend, weight
        self.lines = {
            name: pg.PlotCurveItem(connect="finite")
            for name in (*_TRUE, *_MARKED, "compared", "picked", "adjacent", "threshold")
        }
        self.dimmed = {name: pg.PlotCurveItem(connect="finite") for name in ("picked", "adjacent")}
        self._outdated: dict[str, np.ndarray] = {}
        self.marks = {name: pg.ScatterPlotItem() for name in ("proposed", "low", "doubtful")}
        for item in (*self.dimmed.values(), *self.lines.values(), *self.marks.values()):
            plot.addItem(item)
            item.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.handle = pg.InfiniteLine(angle=0, movable=True, bounds=(0, 1))
        self.handle.setCursor(Qt.CursorShape.SizeVerCursor)
        self.handle.setToolTip(tooltip(AVG_SM_HELP))
        self.handle.sigDragged.connect(lambda line: self.name_threshold("threshold", line.value()))
        plot.addItem(self.handle)
        self.threshold_name = "avgSM"
        self._named: list[str] = []
        self._pens: dict[str, tuple[str, Qt.PenStyle]] = {}
        self._text_color = ""

    def restyle(self, theme: Theme) -> None:
        dashed = pg.mkPen(theme.faint, width=self._weight, style=Qt.PenStyle.DashLine)
        self._pens = {
            "adjacent": (theme.adjacent, Qt.PenStyle.SolidLine),
            "picked": (theme.picked, Qt.PenStyle.SolidLine),
            "unmarked": (theme.faint, Qt.PenStyle.DotLine),
            "marked_output": (theme.text, Qt.PenStyle.SolidLine),
            "compared": (theme.alarm, Qt.PenStyle.DashDotLine),
            "true_adjacent": (theme.true, Qt.PenStyle.DotLine),
            "true_picked": (theme.true, Qt.PenStyle.SolidLine),
        }
        self.lines["threshold"].setPen(dashed)
        self.handle.setPen(pg.mkPen(0, 0, 0, 0))
        self.handle.setHoverPen(pg.mkPen(theme.text, width=2))
        styles = {
            "low": ("t", pg.mkPen(None), pg.mkBrush(theme.low)),
            "doubtful": ("x", pg.mkPen(None), pg.mkBrush(theme.faint)),
            "proposed": ("o", pg.mkPen(theme.picked, width=1.5 * self._weight), pg.mkBrush(None)),
        }
        for name, (symbol, pen, brush) in styles.items():
            self.marks[name].opts.update(symbol=symbol, pen=pen, brush=brush, size=7 if name == "proposed" else 9)
        self._text_color = theme.text
        self._named = []

    def keep_outdated(self, old: Curves | None, new: Curves) -> None:
        """Scores that are being computed again keep their old values, which are drawn dimmed."""
        for name in self.dimmed:
            values = getattr(new, name)
            latest = np.where(np.isnan(getattr(old, name)), self._outdated[name], getattr(old, name)) if old else np.nan
            self._outdated[name] = np.where(np.isnan(values), latest, np.nan)

    def draw(self, curves: Curves, frames: range, *, shows_true: bool) -> None:
        window = slice(frames.start, frames.stop)
        x = np.arange(frames.start, frames.stop, dtype=np.float32)
        values = {
            name: getattr(curves, name)[window]
            for name in ("adjacent", "picked", *_TRUE, *_MARKED, "compared", "proposed", "threshold")
        }
        values |= {} if shows_true else dict.fromkeys(_TRUE, np.full_like(x, np.nan))
        detailed = len(frames) <= _MOST_MARKED
        for name, (color, style) in self._pens.items():
            self.lines[name].setPen(pg.mkPen(color, width=(1.8 if detailed else 1) * self._weight, style=style))
            self.lines[name].setData(*_thinned(x, values[name]), connect="finite", antialias=detailed)
        for name, line in self.dimmed.items():
            values[f"outdated {name}"] = outdated = self._outdated[name][window]
            line.setPen(pg.mkPen(self._pens[name][0] + _DIMMED_ALPHA, width=1.8 if detailed else 1))
            line.setData(*_thinned(x, outdated), connect="finite", antialias=detailed)
        # Each shot's threshold reaches half a frame past its ends, and isn't joined to the next.
        levels = values["threshold"]
        edges = np.flatnonzero(np.diff(np.nan_to_num(levels, nan=-1), prepend=-2, append=-2))
        starts, stops = (part[np.isfinite(levels[edges[:-1]])] for part in (edges[:-1], edges[1:]))
        ends = np.column_stack([starts, stops]).ravel() + frames.start - 0.5
        self.lines["threshold"].setData(ends, np.repeat(levels[starts], 2), connect="pairs")
        doubtful = curves.doubtful[window]
        marked = {
            "low": (values["adjacent"], curves.lanes[0, window] & ~doubtful),
            "doubtful": (values["adjacent"], doubtful),
            "proposed": (values["proposed"], np.isfinite(values["proposed"])),
        }
        for name, (y, where) in marked.items():
            self.marks[name].setData(x=x[where & detailed], y=y[where & detailed])
        known = np.concatenate([part[np.isfinite(part)] for part in values.values()])
        if not self.handle.moving:
            self._plot.setYRange(min(math.floor(known.min(initial=1) * 10 - 0.3) / 10, 0.7), 1.02, padding=0)
        self._name_series(curves, shows_true)

    def name_threshold(self, name: str, value: float) -> None:
        """In the legend, where it hides no frame."""
        text = f"{name} {value:.3f}"
        if text != self.threshold_name and (label := self._legend.getLabel(self.lines["threshold"])):
            label.setText(text)
        self.threshold_name = text

    def _name_series(self, curves: Curves, shows_true: bool) -> None:
        series = {"adjacent flow": self.lines["adjacent"]}
        if len(curves.flow_names) > 1:
            own, other = map(html.escape, curves.flow_names)
            series = {f"adjacent flow, {own}": self.lines["adjacent"], f"compared, {other}": self.lines["compared"]}
        series |= {
            "after picking": self.lines["picked"],
            "avgSM": self.lines["threshold"],
            "flagged": self.marks["low"],
        }
        if np.isfinite(curves.unmarked).any():
            series |= {"before marking": self.lines["unmarked"], "exported now": self.lines["marked_output"]}
        if curves.doubtful.any():
            series["reference doubtful"] = self.marks["doubtful"]
        if np.isfinite(curves.proposed).any():
            series["proposed"] = self.marks["proposed"]
        if shows_true:
            series |= {"true, adjacent": self.lines["true_adjacent"], "true, picked": self.lines["true_picked"]}
        columns = min(max(int(self._plot.width() / _LEGEND_ENTRY_WIDTH), 4), len(series))
        if [*series, str(columns)] != self._named:
            self._named = [*series, str(columns)]
            self._legend.clear()
            self._legend.setLabelTextColor(self._text_color)
            self._legend.setColumnCount(columns)
            self._legend.setFixedHeight(20 * math.ceil(len(series) / columns))
            for name, item in series.items():
                self._legend.addItem(item, self.threshold_name if name == "avgSM" else name)


def _thinned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's lowest and highest value, so that no dip is lost."""
    if len(x) <= _MOST_POINTS:
        return x, y
    starts = np.arange(0, len(x), 2 * len(x) // _MOST_POINTS + 1)
    extremes = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
    return np.repeat(x[starts], 2), extremes.ravel()
