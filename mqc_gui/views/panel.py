"""One zoomable picture. Panels that share a camera zoom and pan together."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from mqc_gui.views.camera import Camera
from mqc_gui.views.theme import theme_of

_WIPE_GRIP = 8
_DOUBLE_CLICK_ZOOM = 4
_LEFT, _RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton

Draw = Callable[[QPainter, QTransform, QRectF], None]
"""Paints a panel's content, given the map from source pixels to the widget, and the area."""


class Tool(Protocol):
    """What the mouse does on the masks. Places are in source pixels, and `scale` screen pixels make one of those."""

    def press(self, place: QPointF, scale: float, *, adds: bool) -> None: ...

    def move(self, place: QPointF | None, scale: float) -> Qt.CursorShape: ...

    def release(self) -> None: ...

    def takes_back_click(self) -> bool:
        """At a double click, which then zooms. False if it is just a second press to this tool."""

    def draw(self, painter: QPainter, transform: QTransform) -> None: ...


class Panel(QWidget):
    hovered = Signal(object)
    clicked = Signal()

    def __init__(self, parent: QWidget, camera: Camera, draw: Draw) -> None:
        super().__init__(parent)
        self.title = ""
        self.has_title = True
        self.badge = ""
        """It stands at the title's right. One with a tick puts a border round the picture."""
        self.wipes = False
        self.tool: Tool | None = None
        self._camera, self._draw = camera, draw
        self._pressed: QPointF | None = None
        self._dragged: QPointF | None = None
        self._drags_wipe = False
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        camera.changed.connect(self.update)

    @property
    def wipe(self) -> float | None:
        """Where the divider stands, from 0 to 1, if there is one."""
        return self._camera.divider if self.wipes else None

    @property
    def title_height(self) -> int:
        return self.has_title * (self.fontMetrics().height() + 3)

    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(0, self.title_height, 0, 0)

    def to_widget(self, x: float, y: float) -> QPointF:
        return self._camera.transform(self.area()).map(QPointF(x, y))

    def is_left_of_wipe(self, point: QPointF) -> bool:
        """`point` is in source pixels."""
        return self.wipe is not None and self.to_widget(point.x(), point.y()).x() < self.wipe * self.width()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, area, is_ticked = theme_of(self.palette()), self.area(), "✔" in self.badge
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.faint))
            line, metrics = QRectF(2, 0, self.width() - 4, area.top()), self.fontMetrics()
            room = int(line.width()) - metrics.horizontalAdvance(self.badge)
            title = metrics.elidedText(self.title, Qt.TextElideMode.ElideRight, room)
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, title)
            painter.setPen(QColor(theme.picked if is_ticked else theme.text))
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, self.badge)
            painter.fillRect(area, QColor(theme.base))
            painter.setClipRect(area)
            transform = self._camera.transform(area)
            # Close up, pixels stay square, so that one sees what the estimator saw.
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, transform.m11() < 3)
            self._draw(painter, transform, area)
            if is_ticked:
                painter.setPen(QPen(QColor(theme.picked), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(area.adjusted(1, 1, -1, -1))
            if self.tool:
                self.tool.draw(painter, transform)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._camera.zoom_by(1.0025 ** event.angleDelta().y(), self._to_source(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        if (
            self.tool
            and event.button() in (_LEFT, _RIGHT)
            and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        ):
            self.tool.press(self._to_source(event.position()), self._scale(), adds=event.button() == _LEFT)
        elif event.button() != _RIGHT:
            self._dragged, self._drags_wipe = event.position(), self._on_wipe(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._dragged is not None:
            if self._drags_wipe:
                self._camera.move_divider(position.x() / self.width())
            else:
                shift = self._to_source(self._dragged) - self._to_source(position)
                self._camera.move(self._camera.zoom, self._camera.center + shift)
            self._dragged = position
        elif self.tool:
            self.setCursor(self.tool.move(self._to_source(position), self._scale()))
        else:
            self.setCursor(Qt.CursorShape.SplitHCursor if self._on_wipe(position) else Qt.CursorShape.ArrowCursor)
        self.hovered.emit(self._to_source(position))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged = None
        if self.tool:
            self.tool.release()
        elif self._pressed and (event.position() - self._pressed).manhattanLength() < QApplication.startDragDistance():
            self.clicked.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:  # The first click was on what lay here before, such as a recent project.
            return
        if self.tool and not self.tool.takes_back_click():
            self.mousePressEvent(event)
        elif self._camera.zoom > 1:
            self._camera.fit()
        else:
            self._camera.zoom_by(_DOUBLE_CLICK_ZOOM, self._to_source(event.position()))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Move):
            self._pressed = None
        return super().event(event)

    def leaveEvent(self, event: QEvent) -> None:
        if self.tool:
            self.tool.move(None, self._scale())
        self.hovered.emit(None)

    def _on_wipe(self, position: QPointF) -> bool:
        return self.wipe is not None and abs(position.x() - self.wipe * self.width()) < _WIPE_GRIP

    def _scale(self) -> float:
        return self._camera.transform(self.area()).m11()

    def _to_source(self, position: QPointF) -> QPointF:
        return self._camera.transform(self.area()).inverted()[0].map(position)
