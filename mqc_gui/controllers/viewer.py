"""Joins the viewer to the View menu and to the loaded frames."""

from functools import partial

from PySide6.QtCore import QObject, QRectF

from mqc.pick.records import FrameReview
from mqc.view.explain import describe_final
from mqc.view.flows import ColorScale
from mqc.view.frame import Contour, FrameMode, FrameView
from mqc.view.repair_status import what_is_exported
from mqc_gui.controllers.frame_loader import FrameLoader
from mqc_gui.state.display import Display, DisplayOptions
from mqc_gui.state.session import Session
from mqc_gui.views.actions import SCALES, Task
from mqc_gui.views.dialogs import ask_for_number
from mqc_gui.views.main_window import MainWindow

_MODES = {"flicker": FrameMode.FLICKER, "warp_error": FrameMode.WARP_ERROR, "compare": FrameMode.COMPARE}
_CONTOURS = {
    "contour_reference": Contour.REFERENCE,
    "contour_motion": Contour.MOTION,
    "contour_mask": Contour.TRUE_MASK,
}
_SWITCHES = ("final_mask", "arrows", "wipe", "unrepaired", "without_camera", Task.MASKS)
_ROOM = 0.5


class ViewerController(QObject):
    def __init__(self, window: MainWindow, session: Session, display: Display, frames: FrameLoader) -> None:
        super().__init__(session)
        self._commands, self._workspace, self._viewer = window.commands, window.workspace, window.workspace.viewer
        self._session, self._display = session, display
        self._fixed_speed = ColorScale().fixed
        camera = self._viewer.camera
        window.on_commands(
            zoom_in=partial(camera.zoom_by, 1.5),
            zoom_out=partial(camera.zoom_by, 1 / 1.5),
            fit=self._workspace.fit,
            scale_fixed=lambda: ask_for_number(
                window, "Full color at, in pixels a frame", self._fixed_speed, self._fix
            ),
        )
        window.choose_one(list(SCALES), "scale_frame")
        window.on_toggles(**{name: partial(self._set_mode, name) for name in _MODES})
        window.on_toggles(**dict.fromkeys((*_CONTOURS, *_SWITCHES, *SCALES), lambda _: self._set_options()))
        display.changed.connect(self._show_options)
        frames.loaded.connect(self._show_frame)
        session.selected.connect(camera.fit)
        session.opened.connect(partial(self._viewer.enlarge, self._viewer.flow_panel))
        camera.changed.connect(self._frame_tiles)
        window.on_toggles(frame_tiles=lambda _: self._frame_tiles())
        window.commands["frame_tiles"].setChecked(True)
        for signal in (session.refreshed, session.export_read):
            signal.connect(self._describe_frame)

    def _fix(self, speed: float) -> None:
        self._fixed_speed = speed
        self._set_options()

    def _set_mode(self, name: str, checked: bool) -> None:
        for rival in _MODES.keys() - {name} if checked else ():
            self._commands[rival].setChecked(False)
        if name != "compare":  # These two show on the frame.
            self._viewer.enlarge(self._viewer.frame_panel if checked else self._viewer.flow_panel)
        self._set_options()

    def _set_options(self) -> None:
        checked = {name for name, command in self._commands.items() if command.isChecked()}
        scale = next((mode for name, mode in SCALES.items() if name in checked), ColorScale().mode)
        modes = {Task.MASKS: FrameMode.MASKS, **_MODES}
        options = DisplayOptions(
            scale=ColorScale(mode=scale, fixed=self._fixed_speed, without_camera="without_camera" in checked),
            mode=next((mode for name, mode in modes.items() if name in checked), FrameMode.FRAME),
            wipe="wipe" in checked,
            unrepaired="unrepaired" in checked,
            final_mask="final_mask" in checked,
            arrows="arrows" in checked,
            contours=frozenset(kind for name, kind in _CONTOURS.items() if name in checked),
        )
        self._display.set_options(options)

    def _show_options(self) -> None:
        options = self._display.options
        self._viewer.show_overlays(options.contours, arrows=options.arrows, without_camera=options.scale.without_camera)
        self._describe_frame()

    def _show_frame(self, view: FrameView | None) -> None:
        self._viewer.show_frame(view)
        self._frame_tiles()
        if view is None:
            self._workspace.show_exported("")
        self._describe_frame()

    def _frame_tiles(self) -> None:
        """They show what the viewer is zoomed in on, or else a small object with room round it."""
        view, camera, region = self._viewer.view, self._viewer.camera, None
        if view and camera.zoom > 1:
            region = camera.visible()
        elif view and view.small_object and self._commands["frame_tiles"].isChecked():
            region = QRectF(*view.small_object.grown(_ROOM))
        self._workspace.candidates.show_region(region, view.crop if view else None)

    def _describe_frame(self) -> None:
        snapshot, view, options = self._session.snapshot, self._viewer.view, self._display.options
        if not (snapshot and view and view.frame < len(snapshot.frames)):
            return
        frame, curves = snapshot.frames[view.frame], snapshot.curves
        shows_masks = options.final_mask or options.mode == FrameMode.MASKS or frame.only_mask_needs_review
        caption = describe_final(view.frame, snapshot) if shows_masks else ""
        self._viewer.describe(view, frame, mask_caption=caption, badge=self._badge(view, frame))
        self._workspace.show_exported(what_is_exported(frame, view.offset, snapshot.settings))
        if view.compared and len(curves.flow_names) > 1:
            self._viewer.describe_comparison(
                curves.flow_names, (curves.adjacent[view.frame], curves.compared[view.frame])
            )

    def _badge(self, view: FrameView, frame: FrameReview) -> str:
        """Whether the flow on show is the one that an export gets, and whether the last export has it."""
        is_output = view.offset == frame.pick.offset and view.is_repaired == frame.repaired
        if not (view.shown and is_output and frame.decided) or frame.excluded or view.compared:
            return ""
        on_disk = self._session.exported_flows.get(self._session.name, [])
        return " ✔ is exported" if on_disk[view.frame : view.frame + 1] == [view.flow_key] else " will be exported"
