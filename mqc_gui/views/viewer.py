"""The frame, its flow before and after repair, and their saliency maps, in linked panels."""

import math
from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPolygonF, QTransform
from PySide6.QtWidgets import QGridLayout, QWidget

from mqc.imaging.geometry import Box
from mqc.pick.records import FrameReview
from mqc.reference.kinds import REFERENCES
from mqc.view.flows import FlowView
from mqc.view.frame import Contour, FrameView
from mqc.view.objects import ObjectsView
from mqc.view.repair_status import RepairStatus
from mqc_gui.timers import timer
from mqc_gui.views import overlays
from mqc_gui.views.common import signed, to_image
from mqc_gui.views.mark_tool import MarkTool
from mqc_gui.views.overlays import cell_at, draw_tag, rectangle
from mqc_gui.views.panel import Camera, Panel
from mqc_gui.views.theme import theme_of

_FLICKER_MS = 350
_TOP, _BOTTOM = Qt.AlignmentFlag.AlignTop, Qt.AlignmentFlag.AlignBottom
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight
_EXPORTED = " ✔ exported"
_NOT_YET = "Not computed yet"


class Viewer(QWidget):
    pointed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.camera = Camera(self)
        self.tool = MarkTool(self)
        self.tool.changed.connect(self.update)
        self.view: FrameView | None = None
        self.contours: Collection[Contour] = ()
        self.arrows = False
        self._without_camera = False
        self._names: dict[int, str] = {}
        self.readout = ""
        self.final_caption = ""
        self.shows_partner = False
        self._pointer: tuple[Panel, QPointF] | None = None
        self._enlarged: Panel | None = None
        self._shows_repair = False
        self.why_unrepaired = ""
        self._images: dict[str, QImage] = {}
        self._shapes: dict[str, list[QPolygonF]] = {}
        self._flicker = timer(self, _FLICKER_MS, self._flip)
        self.frame_panel = Panel(self.camera, self.tool, self._draw_frame)
        self.flow_panel = Panel(self.camera, self.tool, partial(self._draw_flow, repaired=False))
        self.repaired_panel = Panel(self.camera, self.tool, partial(self._draw_flow, repaired=True))
        self.reference_panel = Panel(self.camera, self.tool, self._draw_reference)
        self.motion_panel = Panel(self.camera, self.tool, partial(self._draw_motion, repaired=False))
        self.repaired_motion_panel = Panel(self.camera, self.tool, partial(self._draw_motion, repaired=True))
        self._repair_panels = (self.repaired_panel, self.repaired_motion_panel)
        self.panels = (
            *(self.frame_panel, self.flow_panel, self.repaired_panel),
            *(self.reference_panel, self.motion_panel, self.repaired_motion_panel),
        )
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        for position, panel in enumerate(self.panels):
            grid.addWidget(panel, *divmod(position, 3))
            panel.hovered.connect(partial(self._point_at, panel))
            panel.enlarged.connect(partial(self.enlarge, panel))
        self._arrange()

    def show_frame(self, view: FrameView | None) -> None:
        self.view = view
        self._images, self._shapes = {}, {}
        self.tool.show_objects(
            view.frame if view else None,
            view.size if view else self.camera.size,
            view.objects if view else ObjectsView(),
        )
        if view is not None:
            if view.size != self.camera.size:
                self.camera.fit(view.size)
            arrays = {
                "frame": view.picture if view.with_final_mask is None else view.with_final_mask,
                "partner": view.partner,
                "error": view.warp_error,
                "unrepaired error": view.unrepaired_warp_error,
                "reference": view.reference_map,
            }
            flows = {"": view.shown, "repaired ": view.repaired, "compared ": view.compared, "wiped ": view.wiped}
            for prefix, flow in flows.items():
                if flow:
                    arrays |= {f"{prefix}flow": flow.picture, f"{prefix}motion": flow.motion_map}
            self._images = {name: to_image(array) for name, array in arrays.items() if array is not None}
        self.flow_panel.wipes = self.motion_panel.wipes = bool(view and view.wiped)
        for panel in self._repair_panels:
            panel.wipes = bool(view and view.wipes and view.repaired)
        self.frame_panel.wipes = "unrepaired error" in self._images
        if "partner" not in self._images or "error" in self._images:
            self._flicker.stop()
            self.shows_partner = False
        elif not self._flicker.isActive():
            self._flicker.start()
        self._read_pointer()
        self.update()

    def show_overlays(self, contours: Collection[Contour], *, arrows: bool, without_camera: bool) -> None:
        self.contours, self.arrows, self._without_camera = contours, arrows, without_camera
        self.update()

    def describe(self, frame: FrameReview, final_caption: str) -> None:
        """`frame` is the one on show."""
        self.final_caption = final_caption
        self._names = {frame.automatic_offset: f"{signed(frame.automatic_offset)} ★", frame.adjacent_offset: "adjacent"}
        view = self.view
        offset = view.offset if view else frame.pick.offset
        score = frame.score_of(offset)
        role = (
            "in use"
            if offset == frame.pick.offset and frame.replaced
            else "adjacent"
            if offset == frame.adjacent_offset
            else "preview"
        )
        self.frame_panel.title = f"Frame {frame.frame} · {view.caption}" if view else ""
        self.flow_panel.title = f"Flow {signed(offset)} · {role}"
        self.reference_panel.title = f"{REFERENCES[frame.reference].title} · the reference"
        self.motion_panel.title = "Motion saliency" + ("" if score is None else f" · S-M {score:.3f}")
        self.repaired_panel.title = f"Repaired flow {signed(offset)}"
        # It has seen the reference, so a score against that would mean nothing.
        quality = frame.quality_of(offset, repaired=True)
        self.repaired_motion_panel.title = "Repaired motion" + ("" if quality is None else f" · expect {quality:.2f}")
        self.update()

    def describe_repair(self, status: RepairStatus, *, beside: bool) -> None:
        """`beside` gives the repaired flow its panels. Two flow models are compared without them."""
        compares = self.view is not None and self.view.compared is not None
        self.why_unrepaired = status.why_not
        exported = self.repaired_panel if status.repairs else self.flow_panel
        for panel in (self.flow_panel, self.repaired_panel):
            panel.badge = _EXPORTED if panel is exported and status.exported and not compares else ""
        if self._shows_repair != (beside and not compares):
            self._shows_repair, self._enlarged = not self._shows_repair, None
            self._arrange()
        self.update()

    def describe_comparison(self, names: Sequence[str], scores: Sequence[float]) -> None:
        """The compared model's pictures take the left side, in place of the frame and the reference."""
        sides = ((self.flow_panel, self.motion_panel), (self.frame_panel, self.reference_panel))
        for (flow, motion), name, score in zip(sides, names, scores, strict=True):
            flow.title, motion.title = f"Adjacent flow · {name}", f"Motion saliency · {name} · S-M {score:.3f}"

    def enlarge(self, panel: Panel | None) -> None:
        """None, or the panel that is enlarged already, shows them all again."""
        self._enlarged = None if self._enlarged else panel
        self._arrange()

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
            if not self._draw_wipe(self.frame_panel, "unrepaired error", painter, transform, area):
                draw_tag(painter, area, _TOP | _LEFT, "warp error" + (", repaired" if view.repaired else ""))
            draw_tag(painter, area, _BOTTOM | _RIGHT, "bright is wrong")
        elif self.shows_partner and view.shown:
            draw_tag(painter, area, _TOP | _LEFT, f"frame {view.frame + view.shown.offset}")
        elif self.final_caption:
            draw_tag(painter, area, _TOP | _LEFT, self.final_caption)
        legend = QRectF(area)
        for kind, (color, _, sample) in overlays.CONTOURS.items():
            if kind in self.contours:
                if kind not in self._shapes:
                    self._shapes[kind] = overlays.polygons(view.contours[kind])
                overlays.draw_contour(painter, transform, kind, self._shapes[kind])
                legend.setLeft(draw_tag(painter, legend, _BOTTOM | _LEFT, f"{sample} {kind}", color).right() + 3)
        overlays.draw_faults(painter, transform, area, view.faults)
        self.tool.draw_contours(painter, transform)
        if not self.tool.active:  # While it is, every panel shows them.
            self.tool.draw_marks(painter, transform)
        if gone := [str(each.number) for each in view.objects.shown if each.mark.gone]:
            draw_tag(painter, area, _TOP | _RIGHT, f"not here: object {', '.join(gone)}")

    def _draw_reference(self, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        self._draw_layer(
            "compared motion" if self.view and self.view.compared else "reference", painter, transform, area
        )

    def _draw_flow(self, painter: QPainter, transform: QTransform, area: QRectF, *, repaired: bool) -> None:
        if (view := self.view) is None:
            return
        panel, flow = (self.repaired_panel, view.repaired) if repaired else (self.flow_panel, view.shown)
        if flow is None:
            self._draw_note(painter, area, self.why_unrepaired if repaired else _NOT_YET)
            return
        self._draw_layer("repaired flow" if repaired else "flow", painter, transform, area)
        self._draw_wipe(panel, "flow" if repaired else "wiped flow", painter, transform, area)
        if self.arrows:
            divider = area.width() * (panel.wipe or 0)
            overlays.draw_arrows(painter, transform, area.adjusted(divider, 0, 0, 0), flow, view.crop)
        overlays.draw_wheel(painter, area, flow.scale)
        if self._without_camera:
            draw_tag(painter, area, _BOTTOM | _LEFT, "no camera")

    def _draw_motion(self, painter: QPainter, transform: QTransform, area: QRectF, *, repaired: bool) -> None:
        if not repaired:
            self._draw_layer("motion", painter, transform, area)
            if "motion" in self._images:
                self._draw_wipe(self.motion_panel, "wiped motion", painter, transform, area)
        elif "repaired motion" in self._images:
            self._draw_layer("repaired motion", painter, transform, area)
            self._draw_wipe(self.repaired_motion_panel, "motion", painter, transform, area)

    def _draw_layer(self, name: str, painter: QPainter, transform: QTransform, area: QRectF) -> None:
        if self.view and name in self._images:
            painter.drawImage(transform.mapRect(rectangle(self.view.crop)), self._images[name])
        elif self.view:
            self._draw_note(painter, area, _NOT_YET)

    def _draw_note(self, painter: QPainter, area: QRectF, text: str) -> None:
        painter.setPen(QColor(theme_of(self.palette()).faint))
        painter.drawText(area.adjusted(6, 0, -6, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)

    def _draw_wipe(self, panel: Panel, name: str, painter: QPainter, transform: QTransform, area: QRectF) -> bool:
        """Draws the named image left of the divider. False if the panel has none."""
        if not (panel.wipe and self.view):
            return False
        left = QRectF(area.left(), area.top(), panel.wipe * area.width(), area.height())
        painter.setClipRect(left)
        self._draw_layer(name, painter, transform, area)
        painter.setClipRect(area)
        painter.fillRect(QRectF(left.right() - 1, area.top(), 2, area.height()), QColor("#7d8796"))
        sides = ["unrepaired", "repaired"]
        if self.view.wiped and panel in (self.flow_panel, self.motion_panel):
            sides = [self._names.get(offset) or signed(offset) for offset in (self.view.wiped.offset, self.view.offset)]
        for side, text in zip((_LEFT, _RIGHT), sides, strict=True):
            draw_tag(painter, area, _TOP | side, text)
        return True

    def _point_at(self, panel: Panel, point: QPointF | None) -> None:
        self._pointer = None if point is None else (panel, point)
        self._read_pointer()

    def _read_pointer(self) -> None:
        view, parts = self.view, []
        if view and self._pointer and cell_at(view.size.shape, Box(0, 0, *view.size), point := self._pointer[1]):
            parts.append(f"x {int(point.x())}  y {int(point.y())}")
            flow = self._flow_under(view, *self._pointer)
            label = "repaired " if flow is view.repaired else ""
            if flow and (vector := overlays.vector_at(flow.velocity, view.crop, point)):
                parts.append(f"{label}u {vector[0]:+z.2f}  v {vector[1]:+z.2f}  magnitude {math.hypot(*vector):.2f} px")
            maps = {"reference": view.reference_map, f"{label}motion": flow.motion_map if flow else None}
            for name, saliency in maps.items():
                if saliency is not None and (cell := cell_at(saliency.shape, view.crop, point)):
                    parts.append(f"{name} {saliency[cell] / 255:.2f}")
        self.readout = "  ·  ".join(parts)
        self.pointed.emit(self.readout)

    def _flow_under(self, view: FrameView, panel: Panel, point: QPointF) -> FlowView | None:
        """The one that is drawn there. On the frame and the reference it is the one that would be exported."""
        wiped = panel.is_left_of_wipe(point)
        if panel in (self.flow_panel, self.motion_panel):
            return view.wiped if wiped else view.shown
        if panel in self._repair_panels and view.repaired is None:
            return None
        return view.shown if wiped else view.compared or view.repaired or view.shown

    def _arrange(self) -> None:
        for panel in self.panels:
            wanted = self._shows_repair or panel not in self._repair_panels
            panel.setVisible(wanted and self._enlarged in (None, panel))

    def _flip(self) -> None:
        self.shows_partner = not self.shows_partner
        self.frame_panel.update()
