"""The frame, its flow, the reference and the motion map, in linked panels. A click makes one the large one."""

import math
from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPolygonF, QResizeEvent, QTransform
from PySide6.QtWidgets import QWidget

from mqc.imaging.geometry import Box
from mqc.pick.records import FrameReview, MaskFault
from mqc.reference.kinds import REFERENCES
from mqc.view.frame import Contour, FrameView
from mqc_gui.timers import timer
from mqc_gui.views import overlays, panel_layout
from mqc_gui.views.brush_tool import BrushTool
from mqc_gui.views.camera import Camera
from mqc_gui.views.common import signed, to_image
from mqc_gui.views.mark_tool import MarkTool
from mqc_gui.views.object_layer import ObjectLayer
from mqc_gui.views.overlays import cell_at, draw_tag, rectangle
from mqc_gui.views.panel import Panel, Tool
from mqc_gui.views.theme import theme_of

_FLICKER_MS = 350
_TOP, _BOTTOM = Qt.AlignmentFlag.AlignTop, Qt.AlignmentFlag.AlignBottom
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class Viewer(QWidget):
    pointed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.camera = Camera(self)
        self.mark_tool, self.brush = MarkTool(self), BrushTool(self)
        self.view: FrameView | None = None
        self.contours: Collection[Contour] = ()
        self.arrows = self.shows_partner = self._without_camera = self._shows_masks = False
        self.readout = ""
        self.mask_caption = ""
        """While there is one, the objects are filled in."""
        self._chosen: Collection[int] = ()
        self._tool: Tool = self.mark_tool
        self._names: dict[int, str] = {}
        self._pointer: tuple[Panel, QPointF] | None = None
        self._images: dict[str, QImage] = {}
        self._shapes: dict[str, list[QPolygonF]] = {}
        self._objects: ObjectLayer | None = None
        self._flicker = timer(self, _FLICKER_MS, self._flip)
        draws = self._draw_frame, self._draw_flow, self._draw_reference, self._draw_motion
        self.panels = [Panel(self, self.camera, draw) for draw in draws]
        self.frame_panel, self.flow_panel, self.reference_panel, self.motion_panel = self.panels
        self.large = self.flow_panel
        for panel in self.panels:
            panel.hovered.connect(partial(self._point_at, panel))
            panel.clicked.connect(partial(self.enlarge, panel))
        for tool in (self.mark_tool, self.brush):
            tool.changed.connect(self.frame_panel.update)
        self.setMinimumSize(360, 200)

    def show_frame(self, view: FrameView | None) -> None:
        self.view, self._images, self._shapes = view, {}, {}
        self._objects = ObjectLayer(view.objects, view.crop) if view else None
        self.brush.show_saved()
        if view is None:
            self.mark_tool.show_objects(None, self.camera.size, ())
        else:
            self.mark_tool.show_objects(view.frame, view.size, view.objects.shown)
            if view.size != self.camera.size:
                self.camera.fit(view.size)
            arrays = {"frame": view.picture, "partner": view.partner, "error": view.warp_error}
            arrays["reference"] = view.reference_map
            for prefix, flow in {"": view.shown, "compared ": view.compared, "wiped ": view.wiped}.items():
                arrays |= {f"{prefix}flow": flow.picture, f"{prefix}motion": flow.motion_map} if flow else {}
            self._images = {name: to_image(array) for name, array in arrays.items() if array is not None}
        self.flow_panel.wipes = self.motion_panel.wipes = bool(view and view.wiped)
        if "partner" not in self._images or "error" in self._images:
            self._flicker.stop()
            self.shows_partner = False
        elif not self._flicker.isActive():
            self._flicker.start()
        self._read_pointer()
        self._arrange()

    def show_masks(self, shown: bool) -> None:
        """The frame alone, with the tool on it."""
        self._shows_masks = shown
        self._arrange()

    def show_tool(self, tool: Tool, chosen_objects: Collection[int]) -> None:
        self._tool, self._chosen = tool, chosen_objects
        self._arrange()

    def show_overlays(self, contours: Collection[Contour], *, arrows: bool, without_camera: bool) -> None:
        self.contours, self.arrows, self._without_camera = contours, arrows, without_camera
        self.update()

    def describe(self, view: FrameView, frame: FrameReview, *, mask_caption: str, badge: str) -> None:
        """Both are of the frame on show."""
        self.mask_caption, self.flow_panel.badge, offset = mask_caption, badge, view.offset
        self._names = {frame.automatic_offset: f"{signed(frame.automatic_offset)} ★", frame.adjacent_offset: "adjacent"}
        role = "adjacent" if offset == frame.adjacent_offset else "in use" if offset == frame.pick.offset else "preview"
        self.frame_panel.title = f"Frame {frame.frame} · {view.caption}"
        self.flow_panel.title = f"Flow {signed(offset)} · {role}" + " · repaired" * view.is_repaired
        self.reference_panel.title = f"{REFERENCES[frame.reference].title} · the reference"
        # A repaired map has seen the reference, so a score against that would mean nothing.
        score = frame.quality_of(offset, repaired=True) if view.is_repaired else frame.score_of(offset)
        name, figure = ("Repaired motion map", "expect") if view.is_repaired else ("Motion map", "S-M")
        self.motion_panel.title = name + (
            "" if score is None else f" · {figure} {score:.{2 if view.is_repaired else 3}f}"
        )
        self.update()

    def describe_comparison(self, names: Sequence[str], scores: Sequence[float]) -> None:
        """The compared model's pictures take the left side, in place of the frame and the reference."""
        sides = ((self.flow_panel, self.motion_panel), (self.frame_panel, self.reference_panel))
        for (flow, motion), name, score in zip(sides, names, scores, strict=True):
            flow.title, motion.title = f"Adjacent flow · {name}", f"Motion map · {name} · S-M {score:.3f}"

    def enlarge(self, panel: Panel) -> None:
        self.large = panel
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        if self._shows_masks:
            places = {self.frame_panel: self.rect()}
        elif self.view and self.view.compared:
            places = dict(zip(self.panels, panel_layout.grid(self.rect(), 2, 2), strict=True))
        else:
            cells = panel_layout.one_large(self.size(), self.camera.size, self.flow_panel.title_height)
            places = dict(zip(sorted(self.panels, key=lambda each: each is not self.large), cells, strict=True))
        self.frame_panel.has_title = not self._shows_masks
        self.frame_panel.tool = self._tool if self._shows_masks else None
        for panel in self.panels:
            panel.setGeometry(places.get(panel, panel.geometry()))
            panel.setVisible(panel in places)
        self.update()

    def _draw_frame(self, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        if (view := self.view) is None or self._objects is None:
            return
        if view.compared:
            self._draw_layer("compared flow", painter, transform, area)
            return
        whole = transform.mapRect(QRectF(0, 0, *view.size))
        painter.drawImage(whole, self._images["partner" if self.shows_partner else "frame"])
        caption = self.mask_caption
        if "error" in self._images:
            painter.drawImage(transform.mapRect(rectangle(view.crop)), self._images["error"])
            caption = "warp error: bright is wrong"
        elif self.shows_partner:
            caption = f"frame {view.frame + view.offset}"
        fills, chosen = bool(caption) and caption == self.mask_caption, self._chosen if self._shows_masks else ()
        self._objects.draw(painter, transform, fills=fills, chosen=chosen)
        self._draw_overlays(self.frame_panel, painter, transform, area)
        if caption:
            draw_tag(painter, area, _TOP | _LEFT, f"Frame {view.frame} · " * self._shows_masks + caption)
        if gone := [str(each.number) for each in view.objects.shown if each.mark.gone]:
            draw_tag(painter, area, _TOP | _RIGHT, f"not here: object {', '.join(gone)}")

    def _draw_overlays(self, panel: Panel, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        """On the frame, and on whichever panel is the large one."""
        is_large = panel is self.large or self._shows_masks
        if (view := self.view) is None or view.compared or not (is_large or panel is self.frame_panel):
            return
        legend = QRectF(area)
        for kind, (color, _, sample) in overlays.CONTOURS.items():
            if kind in self.contours and kind in view.contours:
                if kind not in self._shapes:
                    self._shapes[kind] = overlays.polygons(view.contours[kind])
                overlays.draw_contour(painter, transform, kind, self._shapes[kind])
                if panel is self.frame_panel:
                    legend.setLeft(draw_tag(painter, legend, _BOTTOM | _LEFT, f"{sample} {kind}", color).right() + 3)
        faults = [each for each in view.faults if panel is self.frame_panel or each.cause not in map(str, MaskFault)]
        overlays.draw_faults(painter, transform, area if is_large else None, faults)

    def _draw_reference(self, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        name = "compared motion" if self.view and self.view.compared else "reference"
        self._draw_layer(name, painter, transform, area)
        self._draw_overlays(self.reference_panel, painter, transform, area)

    def _draw_flow(self, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        self._draw_layer("flow", painter, transform, area)
        if (view := self.view) is None or view.shown is None:
            return
        self._draw_wipe("wiped flow", painter, transform, area)
        self._draw_overlays(self.flow_panel, painter, transform, area)
        if self.arrows:
            divider = area.width() * (self.flow_panel.wipe or 0)
            overlays.draw_arrows(painter, transform, area.adjusted(divider, 0, 0, 0), view.shown, view.crop)
        overlays.draw_wheel(painter, area, view.shown.scale)
        if self._without_camera:
            draw_tag(painter, area, _BOTTOM | _LEFT, "no camera")

    def _draw_motion(self, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        self._draw_layer("motion", painter, transform, area)
        self._draw_wipe("wiped motion", painter, transform, area)
        self._draw_overlays(self.motion_panel, painter, transform, area)

    def _draw_layer(self, name: str, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        if self.view and name in self._images:
            painter.drawImage(transform.mapRect(rectangle(self.view.crop)), self._images[name])
        elif self.view:
            is_followed = name == "reference" and self.view.objects.are_edited
            painter.setPen(QColor(theme_of(self.palette()).faint))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Following…" if is_followed else "Not computed yet")

    def _draw_wipe(self, name: str, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        """Draws the named image left of the divider."""
        if (view := self.view) is None or view.wiped is None:
            return
        left = QRectF(area.left(), area.top(), self.camera.divider * area.width(), area.height())
        painter.setClipRect(left)
        self._draw_layer(name, painter, transform, area)
        painter.setClipRect(area)
        painter.fillRect(QRectF(left.right() - 1, area.top(), 2, area.height()), QColor("#7d8796"))
        before, after = (self._names.get(offset) or signed(offset) for offset in (view.wiped.offset, view.offset))
        draw_tag(painter, area, _TOP | _LEFT, before)
        draw_tag(painter, area, _TOP | _RIGHT, after + ", repaired" * view.is_repaired)

    def _point_at(self, panel: Panel, point: QPointF | None) -> None:
        self._pointer = None if point is None else (panel, point)
        self._read_pointer()

    def _read_pointer(self) -> None:
        view, parts = self.view, []
        if view and self._pointer and cell_at(view.size.shape, Box(0, 0, *view.size), point := self._pointer[1]):
            parts.append(f"x {int(point.x())}  y {int(point.y())}")
            panel = self._pointer[0]
            is_compared = view.compared and panel in (self.frame_panel, self.reference_panel)
            flow = view.wiped if panel.is_left_of_wipe(point) else view.compared if is_compared else view.shown
            label = "repaired " * (flow is view.shown and view.is_repaired)
            if flow and (vector := overlays.vector_at(flow.velocity, view.crop, point)):
                parts.append(f"{label}u {vector[0]:+z.2f}  v {vector[1]:+z.2f}  magnitude {math.hypot(*vector):.2f} px")
            maps = {"reference": view.reference_map, f"{label}motion": flow.motion_map if flow else None}
            for name, saliency in maps.items():
                if saliency is not None and (cell := cell_at(saliency.shape, view.crop, point)):
                    parts.append(f"{name} {saliency[cell] / 255:.2f}")
        self.readout = "  ·  ".join(parts)
        self.pointed.emit(self.readout)

    def _flip(self) -> None:
        self.shows_partner = not self.shows_partner
        self.frame_panel.update()
