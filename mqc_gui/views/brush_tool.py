"""The brush and the eraser. A stroke is drawn as it is made, and reported when it ends."""

import math

from PySide6.QtCore import QObject, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from mqc.marks.records import Point
from mqc.project.painting import Stroke

_ERASED = QColor(0, 0, 0, 130)
_PAINT_ALPHA = 140


class BrushTool(QObject):
    painted = Signal(object)
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.width, self.erases, self.color = 1, False, "#ffffff"
        self._pointer: QPointF | None = None
        self._points: list[Point] = []
        self._stroke: Stroke | None = None
        self._unsaved: list[Stroke] = []

    def show_saved(self) -> None:
        """The masks on show now hold the strokes that have ended, or those were refused."""
        self._unsaved = []
        self.changed.emit()

    def press(self, place: QPointF, scale: float, *, adds: bool) -> None:
        self._points = []
        self._stroke = Stroke(self._points, self.width, self.erases or not adds)
        self.move(place, scale)

    def move(self, place: QPointF | None, scale: float) -> Qt.CursorShape:
        self._pointer = place
        if self._stroke and place is not None:
            self._points.append(Point(math.floor(place.x()), math.floor(place.y())))
        self.changed.emit()
        return Qt.CursorShape.CrossCursor

    def release(self) -> None:
        stroke, self._stroke = self._stroke, None
        if stroke:
            self._unsaved.append(stroke)
            self.painted.emit(stroke)

    def takes_back_click(self) -> bool:
        return False

    def draw(self, painter: QPainter, transform: QTransform) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        (paint := QColor(self.color)).setAlpha(_PAINT_ALPHA)
        for points, width, erases in filter(None, [*self._unsaved, self._stroke]):
            line = transform.map(QPolygonF([QPointF(x + 0.5, y + 0.5) for x, y in points]))
            line.append(line.last() + QPointF(0.01, 0))  # A line of no length isn't drawn.
            pen = QPen(_ERASED if erases else paint, width * transform.m11(), c=Qt.PenCapStyle.RoundCap)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            painter.drawPolyline(line)
        if self._pointer is not None:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for color, radius in (("#000000", 1), ("#ffffff", 0)):
                painter.setPen(QColor(color))
                painter.drawEllipse(transform.map(self._pointer), *[radius + self.width * transform.m11() / 2] * 2)
