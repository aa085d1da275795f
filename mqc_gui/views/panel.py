"""One zoomable picture. Panels that share a camera zoom and pan together."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QShowEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QWidget

from mqc.imaging.geometry import Size
from mqc_gui.views.common import fitted
from mqc_gui.views.mark_tool import MarkTool
from mqc_gui.views.theme import theme_of

_MAX_ZOOM = 64
_WIPE_GRIP = 8
_MARKING_BUTTONS = (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton)
_PANNING_BUTTONS = (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton)

Draw = Callable[[QPainter, QTransform, QRectF], None]
"""Paints a panel's content, given the map from source pixels to the widget, and the area."""


class Camera(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.size = Size(16, 9)
        self.zoom = 1.0
        self.center = QPointF(8, 4.5)
        self.divider = 0.5
        """Where the wipe stands, from 0 to 1."""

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

    def move_divider(self, place: float) -> None:
        self.divider = min(max(place, 0.02), 0.98)
        self.changed.emit()

    def visible(self) -> QRectF:
        """In source pixels, as far as the picture's own proportions go."""
        half = QPointF(*self.size) / (2 * self.zoom)
        return QRectF(self.center - half, self.center + half)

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
    enlarged = Signal()

    def __init__(self, camera: Camera, tool: MarkTool, draw: Draw) -> None:
        super().__init__()
        self.title = ""
        self.badge = ""
        """It stands at the title's right, and puts a border round the picture."""
        self.wipes = False
        self._camera, self._tool, self._draw = camera, tool, draw
        self._dragged: QPointF | None = None
        self._drags_wipe = False
        self._was_pressed = False
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMinimumSize(120, 80)
        camera.changed.connect(self.update)

    @property
    def wipe(self) -> float | None:
        """Where the divider stands, from 0 to 1, if there is one."""
        return self._camera.divider if self.wipes else None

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
            if self._tool.active:
                self._tool.draw_marks(painter, transform)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._camera.zoom_by(1.0025 ** event.angleDelta().y(), self._to_source(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._was_pressed = True
        if self._tool.active and event.button() in _MARKING_BUTTONS:
            self._tool.press(self._to_source(event.position()), self._scale())
        elif event.button() in _PANNING_BUTTONS:
            self._dragged = event.position()
            self._drags_wipe = self._on_wipe(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._dragged is not None:
            if self._drags_wipe:
                self._camera.move_divider(position.x() / self.width())
            else:
                shift = self._to_source(self._dragged) - self._to_source(position)
                self._camera.move(self._camera.zoom, self._camera.center + shift)
            self._dragged = position
            self.update()
        elif self._tool.active:
            self._tool.drag(place := self._to_source(position), self._scale())
            grips = self._tool.grips(place, self._scale())
            self.setCursor(Qt.CursorShape.PointingHandCursor if grips else Qt.CursorShape.CrossCursor)
        else:
            self.setCursor(Qt.CursorShape.SplitHCursor if self._on_wipe(position) else Qt.CursorShape.ArrowCursor)
        self.hovered.emit(self._to_source(position))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged = None
        if self._tool.active and event.button() in _MARKING_BUTTONS:
            self._tool.release(on_object=event.button() == Qt.MouseButton.LeftButton)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click may have been on what lay here before, such as a recent project. While marking, the
        # second would remove the point that the first one made.
        if self._was_pressed and not self._tool.active:
            self.enlarged.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self._was_pressed = False

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _on_wipe(self, position: QPointF) -> bool:
        return (
            self.wipe is not None
            and not self._tool.active
            and abs(position.x() - self.wipe * self.width()) < _WIPE_GRIP
        )

    def _scale(self) -> float:
        return self._camera.transform(self.area()).m11()

    def _to_source(self, position: QPointF) -> QPointF:
        return self._camera.transform(self.area()).inverted()[0].map(position)
