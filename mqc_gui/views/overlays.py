"""What is drawn over the pictures: contours, arrows, tags and the color wheel."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from mqc.imaging.arrays import Floats, Flow
from mqc.imaging.flow_picture import flow_picture
from mqc.imaging.geometry import Box
from mqc.view.faults import FaultView
from mqc.view.flows import FlowView
from mqc.view.frame import Contour
from mqc_gui.views.common import to_image

CONTOURS = {
    Contour.REFERENCE: ("#4fd2ff", Qt.PenStyle.SolidLine, "──"),
    Contour.MOTION: ("#ffb52e", Qt.PenStyle.DashLine, "╌╌"),
    Contour.TRUE_MASK: ("#ffffff", Qt.PenStyle.DotLine, "···"),
}
_FAULT = "#ff7a6b"
_ARROW_SPACING = 20
_WHEEL = 38
_SHADE = QColor(0, 0, 0, 190)


def rectangle(box: Box) -> QRectF:
    return QRectF(*box)


def vector_at(flow: Flow, crop: Box, point: QPointF) -> tuple[float, float] | None:
    if (cell := cell_at(flow.shape, crop, point)) is None:
        return None
    return float(flow[cell][0]), float(flow[cell][1])


def cell_at(shape: tuple[int, ...], crop: Box, point: QPointF) -> tuple[int, int] | None:
    """The row and column under a source point, in an array that covers `crop`."""
    x, y = (point.x() - crop.left) / crop.width, (point.y() - crop.top) / crop.height
    return (int(y * shape[0]), int(x * shape[1])) if 0 <= x < 1 and 0 <= y < 1 else None


def polygons(lines: Sequence[Floats]) -> list[QPolygonF]:
    return [QPolygonF([QPointF(x, y) for x, y in line.tolist()]) for line in lines]


def draw_contour(painter: QPainter, transform: QTransform, kind: Contour, shapes: Sequence[QPolygonF]) -> None:
    color, style, _ = CONTOURS[kind]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(color), 1.5, style))
    for shape in shapes:
        painter.drawPolygon(transform.map(shape))


def draw_faults(painter: QPainter, transform: QTransform, area: QRectF | None, faults: Sequence[FaultView]) -> None:
    """Given an `area` to write in, each cause is named once, at its largest region."""
    shapes = [transform.map(each) for each in polygons([fault.contour for fault in faults])]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(_FAULT), 1.5))
    for shape in shapes:
        painter.drawPolygon(shape)
    if area is None:
        return
    taken: dict[str, QRectF] = {}
    for fault, shape in zip(faults, shapes, strict=True):
        text = fault.cause + f" · object {fault.object}" * bool(fault.object)
        place = QRectF(painter.fontMetrics().boundingRect(text).adjusted(0, 0, 16, 8))
        place.moveLeft(max(min(shape.boundingRect().left(), area.right() - place.width()), area.left()))
        place.moveBottom(max(shape.boundingRect().top(), area.top() + place.height()))
        is_free = fault.cause not in taken and not any(place.intersects(each) for each in taken.values())
        if is_free and area.intersects(shape.boundingRect()):
            taken[fault.cause] = draw_tag(painter, place, Qt.AlignmentFlag.AlignLeft, text, _FAULT)


def draw_arrows(painter: QPainter, transform: QTransform, area: QRectF, flow: FlowView, crop: Box) -> None:
    """On a grid in the widget, so that zooming in shows more of them. Full color is a full cell long."""
    to_source = transform.inverted()[0]
    lines = []
    for y in np.arange(area.top() + _ARROW_SPACING / 2, area.bottom(), _ARROW_SPACING):
        for x in np.arange(area.left() + _ARROW_SPACING / 2, area.right(), _ARROW_SPACING):
            start = QPointF(x, y)
            if vector := vector_at(flow.velocity, crop, to_source.map(start)):
                shaft = QLineF(start, start + QPointF(*vector) * (_ARROW_SPACING / flow.scale))
                if shaft.length() >= 1.5:
                    shaft.setLength(min(shaft.length(), 1.5 * _ARROW_SPACING))
                    barbs = (QLineF.fromPolar(min(4, shaft.length() / 2), shaft.angle() + turn) for turn in (150, -150))
                    lines += [shaft, *(barb.translated(shaft.p2()) for barb in barbs)]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor("#15181d"), 1))
    painter.drawLines(lines)


def draw_tag(painter: QPainter, area: QRectF, corner: Qt.AlignmentFlag, text: str, color: str = "#ffffff") -> QRectF:
    bounds = painter.boundingRect(area.adjusted(7, 4, -7, -4), corner, text)
    painter.fillRect(bounds.adjusted(-4, -1, 4, 1), _SHADE)
    painter.setPen(QColor(color))
    painter.drawText(bounds, text)
    return bounds


def draw_wheel(painter: QPainter, area: QRectF, scale: float) -> None:
    corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
    draw_tag(painter, area.adjusted(0, 0, -_WHEEL - 4, 0), corner, f"{scale:.1f} px")
    draw_disc(painter, QRectF(area.right() - _WHEEL - 3, area.bottom() - _WHEEL - 3, _WHEEL, _WHEEL))


def draw_disc(painter: QPainter, place: QRectF) -> None:
    """The color of each direction, fuller toward the rim."""
    disc = QPainterPath()
    disc.addEllipse(place)
    painter.save()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.setClipPath(disc, Qt.ClipOperation.IntersectClip)
    painter.drawImage(place, _wheel())
    painter.restore()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.strokePath(disc, QPen(QColor("#30343b"), 1.5))


@cache
def _wheel() -> QImage:
    y, x = np.mgrid[-1:1:128j, -1:1:128j].astype(np.float32)
    return to_image(flow_picture(np.dstack([x, y]), 1))
