"""Marks on the frame, and the mouse gestures that make, move and remove marks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QLineF, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from mqc.imaging.geometry import Box, Size
from mqc.imaging.render import object_color
from mqc.marks.records import Mark, Point
from mqc.view.objects import ObjectView

# In pixels of the screen.
_RADIUS = 5.5
_LEAST_DRAG = 4
_NO_OBJECT = 0
"""A box that is being drawn. Its object is chosen once it is saved."""
_DARK = QColor("#15181d")


@dataclass(frozen=True)
class _Handle:
    """A point, or a corner of a box."""

    place: QPointF
    moved: Callable[[Point], Mark]
    removed: Mark


class MarkTool(QObject):
    """Draws and edits marks. Places are in source pixels, and `scale` screen pixels make one of those."""

    clicked = Signal(object, bool)
    """A `Point`, and whether it is on the object."""
    boxed = Signal(object)
    moved = Signal(object)
    """An object's `Mark` as it is after the gesture, as for `removed`."""
    removed = Signal(object)
    pressed = Signal()
    taken_back = Signal()
    """The last click was the first half of a double click."""
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.objects: Sequence[ObjectView] = ()
        self._frame: int | None = None
        self._size = Size(1, 1)
        self._start: QPointF | None = None
        self._adds = True
        self._handle: _Handle | None = None
        self._draft: Mark | None = None

    def show_objects(self, frame: int | None, size: Size, objects: Sequence[ObjectView]) -> None:
        if frame != self._frame:
            self._start = self._draft = None
        self._frame, self._size, self.objects = frame, size, objects

    def press(self, place: QPointF, scale: float, *, adds: bool) -> None:
        self.pressed.emit()
        self._start, self._adds, self._handle, self._draft = place, adds, self._handle_at(place, scale), None

    def move(self, place: QPointF | None, scale: float) -> Qt.CursorShape:
        start = self._start
        if place is None or start is None:
            grips = place is not None and self._handle_at(place, scale)
            return Qt.CursorShape.PointingHandCursor if grips else Qt.CursorShape.CrossCursor
        if self._draft or QLineF(start, place).length() * scale >= _LEAST_DRAG:
            drawn = Mark(object=_NO_OBJECT, box=_box(self._pixel(start), self._pixel(place)))
            self._draft = self._handle.moved(self._pixel(place)) if self._handle else drawn
            self.changed.emit()
        return Qt.CursorShape.CrossCursor

    def release(self) -> None:
        start, draft, self._start, self._draft = self._start, self._draft, None, None
        if start is None:
            return
        if self._handle:
            self.moved.emit(draft) if draft else self.removed.emit(self._handle.removed)
        elif draft and self._adds:
            self.boxed.emit(draft.box)
        elif QRectF(0, 0, *self._size).contains(start):
            self.clicked.emit(self._pixel(start), self._adds)
        self.changed.emit()

    def takes_back_click(self) -> bool:
        self.taken_back.emit()
        return True

    def draw(self, painter: QPainter, transform: QTransform) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        marks = {each.mark.object: each.mark for each in self.objects}
        colors = {each.mark.object: object_color(each.number) for each in self.objects}
        if draft := self._draft:
            marks[draft.object] = draft
        for mark in marks.values():
            color = QColor(colors.get(mark.object, "#ffffff"))
            if mark.box:
                drawn = transform.mapRect(QRectF(*mark.box))
                painter.setPen(QPen(color, 1, Qt.PenStyle.DashLine))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(drawn)
                for corner in _corners(drawn):
                    painter.fillRect(QRectF(corner.x() - 2.5, corner.y() - 2.5, 5, 5), color)
            for points, on_object in ((mark.points, True), (mark.not_points, False)):
                for point in points:
                    _draw_point(painter, transform.map(_middle(point)), color, on_object=on_object)

    def _pixel(self, place: QPointF) -> Point:
        return Point(*Box(int(place.x()), int(place.y()), 1, 1).within(self._size)[:2])

    def _handle_at(self, place: QPointF, scale: float) -> _Handle | None:
        handles = (handle for each in self.objects for handle in _handles(each.mark))
        near = [handle for handle in handles if QLineF(handle.place, place).length() * scale <= _RADIUS]
        return min(near, key=lambda handle: QLineF(handle.place, place).length(), default=None)


def _handles(mark: Mark) -> Iterator[_Handle]:
    def with_points(field: str, index: int, *new: Point) -> Mark:
        points = getattr(mark, field)
        return replace(mark, **{field: (*points[:index], *new, *points[index + 1 :])})  # type: ignore[arg-type]

    def with_corner(fixed: QPointF, corner: Point) -> Mark:
        return mark.with_box(_box(Point(int(fixed.x()), int(fixed.y())), corner))

    for field in ("points", "not_points"):
        for index, point in enumerate(getattr(mark, field)):
            yield _Handle(_middle(point), partial(with_points, field, index), with_points(field, index))
    corners = _corners(QRectF(*mark.box).adjusted(0.5, 0.5, -0.5, -0.5)) if mark.box else []
    for corner, opposite in zip(corners, reversed(corners), strict=True):
        yield _Handle(corner, partial(with_corner, opposite), replace(mark, box=None))


def _corners(box: QRectF) -> list[QPointF]:
    return [box.topLeft(), box.topRight(), box.bottomLeft(), box.bottomRight()]


def _box(first: Point, second: Point) -> Box:
    return Box(*first, 1, 1).joined(Box(*second, 1, 1))


def _middle(point: Point) -> QPointF:
    return QPointF(point.x + 0.5, point.y + 0.5)


def _draw_point(painter: QPainter, middle: QPointF, color: QColor, *, on_object: bool) -> None:
    """A plus in the object's color, or a dark minus."""
    ground, ink = (color, _DARK) if on_object else (_DARK, color)
    painter.setPen(QPen(ink, 1.2))
    painter.setBrush(ground)
    painter.drawEllipse(middle, _RADIUS, _RADIUS)
    for arm in (QPointF(3, 0), QPointF(0, 3))[: 1 + on_object]:
        painter.drawLine(middle - arm, middle + arm)
