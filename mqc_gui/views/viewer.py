"""The frame, its flow and both saliency maps, in four linked panels."""

import math
from collections.abc import Collection, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF, QTransform
from PySide6.QtWidgets import QGridLayout, QWidget

from mqc.imaging.geometry import Box
from mqc.pick.records import FrameReview
from mqc.reference.kinds import REFERENCES
from mqc.view.frame import FrameView
from mqc_gui.timers import timer
from mqc_gui.views import overlays
from mqc_gui.views.common import signed, to_image
from mqc_gui.views.overlays import cell_at, draw_tag, rectangle
from mqc_gui.views.panel import Camera, Panel
from mqc_gui.views.theme import theme_of

_FLICKER_MS = 350
_TOP, _BOTTOM = Qt.AlignmentFlag.AlignTop, Qt.AlignmentFlag.AlignBottom
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class Viewer(QWidget):
    boxed = Signal(int, object)
    pointed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.camera = Camera(self)
        self.view: FrameView | None = None
        self.outlines: Collection[str] = ()
        self.arrows = False
        self.readout = ""
        self.final_caption = ""
        self.shows_partner = False
        self._box: Box | None = None
        self._pointer: QPointF | None = None
        self._images: dict[str, QImage] = {}
        self._shapes: dict[str, list[QPolygonF]] = {}
        self._flicker = timer(self, _FLICKER_MS, self._flip)
        self.frame_panel = Panel(self.camera, self._draw_frame)
        self.flow_panel = Panel(self.camera, self._draw_flow)
        self.reference_panel = Panel(self.camera, self._draw_reference)
        self.motion_panel = Panel(self.camera, lambda *place: self._draw_layer("motion", *place))
        self.panels = (self.frame_panel, self.flow_panel, self.reference_panel, self.motion_panel)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        for position, panel in enumerate(self.panels):
            grid.addWidget(panel, *divmod(position, 2))
            panel.hovered.connect(self._point_at)
            panel.boxed.connect(self._emit_box)
            panel.enlarged.connect(lambda position=position: self._enlarge(position))

    def show_frame(self, view: FrameView | None) -> None:
        self.view = view
        self._images, self._shapes = {}, {}
        if view is not None:
            if view.size != self.camera.size:
                self.camera.fit(view.size)
            arrays = {
                "frame": view.picture if view.with_final_mask is None else view.with_final_mask,
                "partner": view.partner,
                "error": view.warp_error,
                "reference": view.reference_map,
                "flow": view.shown.picture if view.shown else None,
                "motion": view.shown.motion_map if view.shown else None,
                "compared flow": view.compared.picture if view.compared else None,
                "compared motion": view.compared.motion_map if view.compared else None,
                "adjacent flow": view.adjacent.picture if view.adjacent else None,
                "adjacent motion": view.adjacent.motion_map if view.adjacent else None,
            }
            self._images = {name: to_image(array) for name, array in arrays.items() if array is not None}
        for panel in (self.flow_panel, self.motion_panel):
            panel.wipe = (panel.wipe or 0.5) if view and view.adjacent else None
        if "partner" not in self._images or "error" in self._images:
            self._flicker.stop()
            self.shows_partner = False
        elif not self._flicker.isActive():
            self._flicker.start()
        self._point_at(self._pointer)
        self.update()

    def show_overlays(self, outlines: Collection[str], *, arrows: bool) -> None:
        self.outlines, self.arrows = outlines, arrows
        self.update()

    def describe(self, frame: FrameReview, box: Box | None, final_caption: str) -> None:
        """`frame` is the one on show."""
        self._box, self.final_caption = box, final_caption
        view = self.view
        offset = view.shown.offset if view and view.shown else frame.pick.offset
        score = frame.score_of(offset)
        role = (
            "picked"
            if offset == frame.pick.offset and frame.replaced
            else "adjacent"
            if offset == frame.adjacent_offset
            else "preview"
        )
        self.frame_panel.title = f"Frame {frame.frame} · {view.caption}" if view else ""
        self.flow_panel.title = f"Flow {signed(offset)} · {role}"
        self.reference_panel.title = f"{REFERENCES[frame.reference].title} · the reference"
        self.motion_panel.title = "Motion saliency" + ("" if score is None else f" · S-M {score:.3f}")
        self.update()

    def describe_comparison(self, names: Sequence[str], scores: Sequence[float]) -> None:
        """The compared model's pictures take the left side, in place of the frame and the reference."""
        sides = ((self.flow_panel, self.motion_panel), (self.frame_panel, self.reference_panel))
        for (flow, motion), name, score in zip(sides, names, scores, strict=True):
            flow.title, motion.title = f"Adjacent flow · {name}", f"Motion saliency · {name} · S-M {score:.3f}"

    def set_drawing_boxes(self, drawing: bool) -> None:
        for panel in self.panels:
            panel.draws_boxes = drawing

    def _draw_frame(self, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        if (view := self.view) is None:
            return
        if view.compared:
            self._draw_layer("compared flow", painter, transform, area)
            return
        whole = transform.mapRect(QRectF(0, 0, *view.size))
        painter.drawImage(whole, self._images["partner" if self.shows_partner else "frame"])
        if "error" in self._images:
            painter.drawImage(transform.mapRect(rectangle(view.crop)), self._images["error"])
            draw_tag(painter, area, _TOP | _LEFT, "warp error: bright is wrong")
        elif self.shows_partner and view.shown:
            draw_tag(painter, area, _TOP | _LEFT, f"frame {view.frame + view.shown.offset}")
        elif self.final_caption:
            draw_tag(painter, area, _TOP | _LEFT, self.final_caption)
        legend = QRectF(area)
        for kind, (color, _, sample) in overlays.OUTLINES.items():
            if kind in self.outlines:
                if kind not in self._shapes:
                    self._shapes[kind] = overlays.polygons(view.outlines[kind])
                overlays.draw_outline(painter, transform, kind, self._shapes[kind])
                legend.setLeft(draw_tag(painter, legend, _BOTTOM | _LEFT, f"{sample} {kind}", color).right() + 3)
        if self._box:
            painter.setPen(QPen(QColor("#ffe14d"), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(transform.mapRect(rectangle(self._box)))

    def _draw_reference(self, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        self._draw_layer(
            "compared motion" if self.view and self.view.compared else "reference", painter, transform, area
        )

    def _draw_flow(self, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        self._draw_layer("flow", painter, transform, area)
        if self.view and self.view.shown:
            if self.arrows:
                divider = area.width() * (self.flow_panel.wipe or 0)
                overlays.draw_arrows(
                    painter, transform, area.adjusted(divider, 0, 0, 0), self.view.shown, self.view.crop
                )
            overlays.draw_wheel(painter, area, self.view.shown.scale)

    def _draw_layer(self, name: str, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        if (view := self.view) is None:
            return
        if name not in self._images:
            painter.setPen(QColor(theme_of(self.palette()).faint))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Not computed yet")
            return
        place = transform.mapRect(rectangle(view.crop))
        painter.drawImage(place, self._images[name])
        wipe = (self.flow_panel if name == "flow" else self.motion_panel).wipe
        if wipe and view.shown and (adjacent := self._images.get(f"adjacent {name}")):
            left = QRectF(area.left(), area.top(), wipe * area.width(), area.height())
            painter.setClipRect(left)
            painter.drawImage(place, adjacent)
            painter.setClipRect(area)
            painter.fillRect(QRectF(left.right() - 1, area.top(), 2, area.height()), QColor("#7d8796"))
            draw_tag(painter, area, _TOP | _LEFT, "adjacent")
            draw_tag(painter, area, _TOP | _RIGHT, signed(view.shown.offset))

    def _point_at(self, point: QPointF | None) -> None:
        self._pointer, view = point, self.view
        parts = []
        if point is not None and view and cell_at(view.size.shape, Box(0, 0, *view.size), point):
            parts.append(f"x {int(point.x())}  y {int(point.y())}")
            if view.shown and (vector := overlays.vector_at(view.shown.velocity, view.crop, point)):
                parts.append(f"u {vector[0]:+z.2f}  v {vector[1]:+z.2f}  magnitude {math.hypot(*vector):.2f} px")
            maps = {"reference": view.reference_map, "motion": view.shown.motion_map if view.shown else None}
            for name, saliency in maps.items():
                if saliency is not None and (cell := cell_at(saliency.shape, view.crop, point)):
                    parts.append(f"{name} {saliency[cell] / 255:.2f}")
        self.readout = "  ·  ".join(parts)
        self.pointed.emit(self.readout)

    def _emit_box(self, drawn: QRectF) -> None:
        if self.view and drawn.intersects(QRectF(0, 0, *self.view.size)):
            box = Box(*(round(value) for value in (drawn.left(), drawn.top(), drawn.width(), drawn.height())))
            self.boxed.emit(self.view.frame, box.within(self.view.size))

    def _enlarge(self, position: int) -> None:
        all_shown = not any(panel.isHidden() for panel in self.panels)
        for other, panel in enumerate(self.panels):
            panel.setVisible(other == position or not all_shown)

    def _flip(self) -> None:
        self.shows_partner = not self.shows_partner
        self.frame_panel.update()
