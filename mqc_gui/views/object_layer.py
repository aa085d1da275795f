"""A frame's objects as they are drawn on it, each in its own color."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QPolygonF, QTransform

from mqc.imaging.geometry import Box
from mqc.imaging.render import object_color
from mqc.view.objects import ObjectsView

_FILL_ALPHA = 0x60


class ObjectLayer:
    def __init__(self, objects: ObjectsView, crop: Box) -> None:
        self._objects, self._crop = objects, crop

    def draw(self, painter: QPainter, transform: QTransform, *, fills: bool, chosen: Collection[int]) -> None:
        """Objects that a person has edited always have their contours."""
        for box in self._objects.ignored:
            painter.fillRect(transform.mapRect(QRectF(*box)), QBrush(QColor("#c0ffffff"), Qt.BrushStyle.BDiagPattern))
        if fills and self._fill:
            painter.drawImage(transform.mapRect(QRectF(*self._crop)), self._fill)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for number, shape in self._shapes if fills or self._objects.are_edited else ():
            painter.setPen(QPen(QColor("#ffffff" if number in chosen else object_color(number)), 1))
            painter.drawPolygon(transform.map(shape))

    @cached_property
    def _fill(self) -> QImage | None:
        if (labels := self._objects.labels) is None:
            return None
        colors = np.zeros(int(labels.max()) + 1, np.uint32)
        for number in (each.number for each in self._objects.shown if each.number < len(colors)):
            colors[number] = _FILL_ALPHA << 24 | int(object_color(number)[1:], 16)
        pixels = colors.take(labels)
        image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_ARGB32)
        return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)

    @cached_property
    def _shapes(self) -> list[tuple[int, QPolygonF]]:
        return [
            (each.number, QPolygonF([QPointF(x + 0.5, y + 0.5) for x, y in polygon]))
            for each in self._objects.shown
            for polygon in each.contour or ()
        ]
