"""Joins the viewer to the View menu and to the loaded frames."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QRectF

from mqc.view.explain import describe_final
from mqc.view.frame import Contour, FrameMode, FrameView
from mqc.view.repair_status import repair_status
from mqc_gui.controllers.frame_loader import FrameLoader
from mqc_gui.state.display import Display, DisplayOptions
from mqc_gui.state.session import Session
from mqc_gui.views.main_window import MainWindow

_MODES = {"flicker": FrameMode.FLICKER, "warp_error": FrameMode.WARP_ERROR, "compare": FrameMode.COMPARE}
_CONTOURS = {
    "contour_reference": Contour.REFERENCE,
    "contour_motion": Contour.MOTION,
    "contour_mask": Contour.TRUE_MASK,
}
_ROOM = 0.8


class ViewerController(QObject):
    def __init__(self, window: MainWindow, session: Session, display: Display, frames: FrameLoader) -> None:
        super().__init__(session)
        self._commands, self._workspace, self._viewer = window.commands, window.workspace, window.workspace.viewer
        self._session, self._display = session, display
        camera = self._viewer.camera
        window.on_commands(
            zoom_in=partial(camera.zoom_by, 1.5), zoom_out=partial(camera.zoom_by, 1 / 1.5), fit=self._workspace.fit
        )
        window.on_toggles(**{name: partial(self._set_mode, name) for name in _MODES})
        window.on_toggles(
            **dict.fromkeys(
                (*_CONTOURS, "final_mask", "arrows", "wipe", "without_camera"), lambda _: self._set_options()
            )
        )
        self._workspace.scale_changed.connect(self._set_options)
        display.changed.connect(self._show_options)
        frames.loaded.connect(self._show_frame)
        session.selected.connect(camera.fit)
        session.opened.connect(partial(self._viewer.enlarge, None))
        camera.changed.connect(self._frame_tiles)
        window.on_toggles(frame_tiles=lambda _: self._frame_tiles())
        window.commands["frame_tiles"].setChecked(True)
        session.refreshed.connect(self._describe_frame)

    def _set_mode(self, name: str, checked: bool) -> None:
        for rival in _MODES.keys() - {name} if checked else ():
            self._commands[rival].setChecked(False)
        self._set_options()

    def _set_options(self) -> None:
        checked = {name for name, command in self._commands.items() if command.isChecked()}
        options = DisplayOptions(
            scale=replace(self._workspace.color_scale(), without_camera="without_camera" in checked),
            mode=next((mode for name, mode in _MODES.items() if name in checked), FrameMode.FRAME),
            wipe="wipe" in checked,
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
        self._workspace.mark_bar.show_objects(view.objects.names if view else {})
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
        snapshot, view = self._session.snapshot, self._viewer.view
        if snapshot and view and view.frame < len(snapshot.frames):
            frame, curves = view.frame, snapshot.curves
            final_caption = describe_final(frame, snapshot) if self._display.options.final_mask else ""
            self._viewer.describe(snapshot.frames[frame], final_caption)
            status = repair_status(snapshot.frames[frame], view.offset, snapshot)
            self._viewer.describe_repair(status, beside=snapshot.settings.repairs)
            self._workspace.show_exported(status.summary)
            if view.compared and len(curves.flow_names) > 1:
                self._viewer.describe_comparison(curves.flow_names, (curves.adjacent[frame], curves.compared[frame]))
