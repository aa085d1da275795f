"""One zoomable picture. Panels that share a camera zoom and pan together."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform, QWheelEvent
from PySide6.QtWidgets import QWidget

from mqc.imaging.geometry import Size
from mqc_gui.views.common import fitted
from mqc_gui.views.theme import theme_of

_MAX_ZOOM = 64
_WIPE_GRIP = 8

Draw = Callable[[QPainter, QTransform, QRectF], None]
"""Paints a panel's content, given the map from source pixels to the widget, and the area."""


class Camera(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.size = Size(16, 9)
        self.zoom = 1.0
        self.center = QPointF(8, 4.5)

    def fit(self, size: Size | None = None) -> None:
        self.size = size or self.size
        self.move(1, QPointF())

    def move(self, zoom: float, center: QPointF) -> None:
        self.zoom = min(max(zoom, 1), _MAX_ZOOM)
        x, y = (
            min(max(value, side / self.zoom / 2), side - side / self.zoom / 2)
            for value, side in zip((center.x(), center.y()), self.size, strict=True)
        )
        self.center = QPointF(x, y)
        self.changed.emit()

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        """The anchor stays where it is on the screen."""
        anchor = self.center if anchor is None else anchor
        zoom = min(max(self.zoom * factor, 1), _MAX_ZOOM)
        self.move(zoom, anchor + (self.center - anchor) * (self.zoom / zoom))

    def transform(self, area: QRectF) -> QTransform:
        scale = fitted(*self.size, area).width() / self.size.width * self.zoom
        middle = area.center()
        return (
            QTransform()
            .translate(middle.x(), middle.y())
            .scale(scale, scale)
            .translate(-self.center.x(), -self.center.y())
        )


class Panel(QWidget):
    hovered = Signal(object)
    boxed = Signal(QRectF)
    enlarged = Signal()

    def __init__(self, camera: Camera, draw: Draw) -> None:
        super().__init__()
        self.title = ""
        self.badge = ""
        """It stands at the title's right, and puts a border round the picture."""
        self.draws_boxes = False
        self.wipe: float | None = None
        """Where the divider stands, from 0 to 1, if there is one."""
        self._camera, self._draw = camera, draw
        self._pressed: QPointF | None = None
        self._dragged: QPointF | None = None
        self._drags_wipe = False
        self.setMouseTracking(True)
        self.setMinimumSize(120, 80)
        camera.changed.connect(self.update)

    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(0, self.fontMetrics().height() + 3, 0, 0)

    def to_widget(self, x: float, y: float) -> QPointF:
        return self._camera.transform(self.area()).map(QPointF(x, y))

    def is_left_of_wipe(self, point: QPointF) -> bool:
        """`point` is in source pixels."""
        return self.wipe is not None and self.to_widget(point.x(), point.y()).x() < self.wipe * self.width()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, area = theme_of(self.palette()), self.area()
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.faint))
            line, metrics = QRectF(2, 0, self.width() - 4, area.top()), self.fontMetrics()
            room = int(line.width()) - metrics.horizontalAdvance(self.badge)
            title = metrics.elidedText(self.title, Qt.TextElideMode.ElideRight, room)
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, title)
            painter.setPen(QColor(theme.picked))
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, self.badge)
            painter.fillRect(area, QColor(theme.base))
            painter.setClipRect(area)
            transform = self._camera.transform(area)
            # Close up, pixels stay square, so that one sees what the estimator saw.
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, transform.m11() < 3)
            self._draw(painter, transform, area)
            if self.badge:
                painter.setPen(QPen(QColor(theme.picked), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(area.adjusted(1, 1, -1, -1))
            if self.draws_boxes and self._pressed and self._dragged:
                painter.setPen(QPen(QColor("#ffe14d"), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(QRectF(self._pressed, self._dragged).normalized())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._camera.zoom_by(1.0025 ** event.angleDelta().y(), self._to_source(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = self._dragged = event.position()
            self._drags_wipe = self._on_wipe(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._dragged is None:
            cursor = Qt.CursorShape.CrossCursor if self.draws_boxes else Qt.CursorShape.ArrowCursor
            self.setCursor(Qt.CursorShape.SplitHCursor if self._on_wipe(position) else cursor)
        else:
            if self._drags_wipe:
                self.wipe = min(max(position.x() / self.width(), 0.02), 0.98)
            elif not self.draws_boxes:
                shift = self._to_source(self._dragged) - self._to_source(position)
                self._camera.move(self._camera.zoom, self._camera.center + shift)
            self._dragged = position
            self.update()
        self.hovered.emit(self._to_source(position))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, self._pressed, self._dragged = self._pressed, None, None
        if start is not None and self.draws_boxes and not self._drags_wipe:
            drawn = QRectF(start, event.position()).normalized()
            if min(drawn.width(), drawn.height()) >= 3:
                self.boxed.emit(QRectF(self._to_source(drawn.topLeft()), self._to_source(drawn.bottomRight())))
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.enlarged.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _on_wipe(self, position: QPointF) -> bool:
        return (
            self.wipe is not None and not self.draws_boxes and abs(position.x() - self.wipe * self.width()) < _WIPE_GRIP
        )

    def _to_source(self, position: QPointF) -> QPointF:
        return self._camera.transform(self.area()).inverted()[0].map(position)
