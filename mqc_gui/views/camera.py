"""Which part of the picture is in view."""

from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtGui import QTransform

from mqc.imaging.geometry import Size
from mqc_gui.views.common import fitted

_MAX_ZOOM = 64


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
