"""Joins the workspace's views and commands to the session."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from mqc.imaging.geometry import Box
from mqc.pick.records import Reference
from mqc.view.explain import describe_final, explain
from mqc.view.frame import FrameMode, FrameView, ScaleMode
from mqc_gui.controllers.editor import Editor
from mqc_gui.controllers.frame_loader import Pictures
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session
from mqc_gui.views.actions import DIRECT_OFFSETS, connect_commands
from mqc_gui.views.common import signed, tooltip
from mqc_gui.views.flagged import FlaggedList
from mqc_gui.views.workspace import REFERENCE_NAMES, Workspace

_TIMELINE_MENU = ("cut", "mark_start", "mark_end", "escape", "reset_threshold", "true_score", "fit", "save_plot")
_MODES = {"flicker": FrameMode.FLICKER, "warp_error": FrameMode.WARP_ERROR, "compare": FrameMode.COMPARE}


class Reviewing(QObject):
    def __init__(
        self,
        *,
        session: Session,
        playhead: Playhead,
        pictures: Pictures,
        editor: Editor,
        workspace: Workspace,
        flagged: FlaggedList,
        actions: Mapping[str, QAction],
    ) -> None:
        super().__init__(session)
        self._session, self._playhead, self._pictures, self._editor = session, playhead, pictures, editor
        self._workspace, self._flagged, self._actions = workspace, flagged, actions
        self.timeline_menu = QMenu(workspace)
        self.timeline_menu.addActions([actions[name] for name in _TIMELINE_MENU])
        actions["loop"].setChecked(playhead.loops)
        self._connect_commands()
        self._connect_views()

    def _connect_commands(self) -> None:
        playhead, editor, viewer = self._playhead, self._editor, self._workspace.viewer
        commands: dict[str, Callable[[], object]] = {
            "accept": editor.accept,
            "accept_next": self._accept_and_go_on,
            "keep_adjacent": self._keep_adjacent,
            "clear_pick": editor.clear_pick,
            "exclude": editor.toggle_excluded,
            "apply": editor.apply_proposals,
            "mark_start": playhead.mark_start,
            "mark_end": playhead.mark_end,
            "escape": self._escape,
            "cut": lambda: editor.toggle_cut(playhead.frame),
            "reset_threshold": partial(editor.set_threshold, None),
            "remove_box": editor.remove_box,
            "next_frame": partial(playhead.step, 1),
            "previous_frame": partial(playhead.step, -1),
            "forward": partial(playhead.step, 10),
            "back": partial(playhead.step, -10),
            "first_frame": partial(playhead.go, 0),
            "last_frame": lambda: playhead.go(len(self._session.snapshot.frames) if self._session.snapshot else 0),
            "next_flagged": partial(playhead.next_flagged, 1),
            "previous_flagged": partial(playhead.next_flagged, -1),
            "next_key": partial(playhead.next_key_frame, 1),
            "previous_key": partial(playhead.next_key_frame, -1),
            "next_listed": partial(self._flagged.step, 1),
            "previous_listed": partial(self._flagged.step, -1),
            "next_candidate": partial(playhead.choose_next, 1),
            "previous_candidate": partial(playhead.choose_next, -1),
            "zoom_in": partial(viewer.camera.zoom_by, 1.5),
            "zoom_out": partial(viewer.camera.zoom_by, 1 / 1.5),
            "fit": self._fit,
        }
        for reach in DIRECT_OFFSETS:
            commands |= {f"offset{offset:+d}": partial(playhead.choose, offset) for offset in (reach, -reach)}
        connect_commands(self._actions, commands)
        toggles: dict[str, Callable[[bool], object]] = {
            "play": playhead.play,
            "loop": lambda loops: setattr(playhead, "loops", loops),
            "box": viewer.set_drawing_boxes,
            "true_score": self._workspace.timeline.show_true_scores,
        } | {name: partial(self._set_mode, name) for name in _MODES}
        for name in ("outline_reference", "outline_motion", "outline_mask", "final_mask", "arrows", "wipe"):
            toggles[name] = lambda _: self._apply_view_options()
        for name, toggle in toggles.items():
            self._actions[name].toggled.connect(toggle)

    def _connect_views(self) -> None:
        session, playhead, editor, workspace = self._session, self._playhead, self._editor, self._workspace
        timeline = workspace.timeline
        session.selected.connect(self._show_snapshot)
        session.selected.connect(workspace.viewer.camera.fit)
        session.refreshed.connect(self._show_snapshot)
        playhead.moved.connect(self._show_position)
        playhead.marked.connect(self.show_decision)
        playhead.playing_changed.connect(self._actions["play"].setChecked)
        self._pictures.frame_loaded.connect(self._show_pictures)
        self._pictures.candidates_loaded.connect(workspace.candidates.show_tiles)
        for view in (timeline, self._flagged):
            view.frame_clicked.connect(playhead.go)
        timeline.candidate_clicked.connect(playhead.choose)
        timeline.range_swept.connect(playhead.mark)
        timeline.threshold_dragged.connect(editor.set_threshold)
        timeline.menu_requested.connect(self._show_menu)
        workspace.candidates.chosen.connect(playhead.choose)
        workspace.candidates.accepted.connect(editor.accept)
        workspace.viewer.boxed.connect(self._box)
        workspace.reference.activated.connect(self._choose_reference)
        workspace.scale.currentIndexChanged.connect(self._apply_view_options)
        workspace.fixed_scale.valueChanged.connect(self._apply_view_options)

    def _show_snapshot(self) -> None:
        snapshot, workspace = self._session.snapshot, self._workspace
        workspace.timeline.show_snapshot(snapshot)
        self._flagged.show_snapshot(snapshot)
        if snapshot:
            workspace.reference.setCurrentText(REFERENCE_NAMES[snapshot.reference])
        self.show_decision()
        self._describe_pictures()

    def _show_position(self) -> None:
        self._workspace.timeline.show_frame(self._playhead.frame)
        self._flagged.show_frame(self._playhead.frame)
        self.show_decision()

    def show_decision(self) -> None:
        snapshot, playhead, workspace = self._session.snapshot, self._playhead, self._workspace
        workspace.timeline.show_range(playhead.range)
        frame = playhead.review
        if snapshot is None or frame is None:
            workspace.timeline.show_frame(0)
            workspace.candidates.show_frame(None)
            workspace.explanation.clear()
            return
        workspace.candidates.show_frame(frame, playhead.offset, n=snapshot.n, length=len(snapshot.frames))
        workspace.explanation.setText(explain(frame, snapshot))
        workspace.explanation.setToolTip(tooltip(workspace.explanation.text()))
        offset = signed(playhead.offset if playhead.has_choice else frame.preferred_offset)
        span = playhead.range
        scope = f" for {len(span)} frames" if span else ""
        unapplied = (
            sum(each.unapplied for each in snapshot.frames[span.start : span.stop])
            if span
            else snapshot.summary.unapplied
        )
        texts = {
            "accept": "Accept" + ("" if span and not playhead.has_choice else f" {offset}") + scope,
            "exclude": "Include" if frame.excluded and not span else "Exclude",
            "apply": f"Apply {unapplied} proposal{'s' * (unapplied != 1)}" if unapplied else "Apply proposals",
        }
        for name, text in texts.items():
            self._actions[name].setIconText(text)
        self._actions["apply"].setEnabled(unapplied > 0)
        for name in ("true_score", "outline_mask"):
            self._actions[name].setEnabled(snapshot.has_masks)
        for name in ("next_key", "previous_key"):
            self._actions[name].setEnabled(bool(snapshot.key_frames))
        compares = len(snapshot.curves.flow_names) > 1
        self._actions["compare"].setChecked(compares and self._actions["compare"].isChecked())
        self._actions["compare"].setEnabled(compares)
        workspace.buttons["compare"].setVisible(compares)

    def _show_pictures(self, view: FrameView | None) -> None:
        self._workspace.viewer.show_frame(view)
        self._describe_pictures()

    def _describe_pictures(self) -> None:
        snapshot, viewer = self._session.snapshot, self._workspace.viewer
        if snapshot and viewer.view and viewer.view.frame < len(snapshot.frames):
            shows_final = self._actions["final_mask"].isChecked()
            viewer.final_caption = describe_final(viewer.view.frame, snapshot) if shows_final else ""
            viewer.describe(snapshot.frames[viewer.view.frame], snapshot.boxes.get(viewer.view.frame))
            if viewer.view.compared and len(snapshot.curves.flow_names) > 1:
                curves, frame = snapshot.curves, viewer.view.frame
                viewer.describe_comparison(curves.flow_names, (curves.adjacent[frame], curves.compared[frame]))

    def _apply_view_options(self) -> None:
        actions, workspace, pictures = self._actions, self._workspace, self._pictures
        viewer = workspace.viewer
        viewer.outlines = {kind for kind in ("reference", "motion", "mask") if actions[f"outline_{kind}"].isChecked()}
        viewer.arrows = actions["arrows"].isChecked()
        viewer.update()
        mode = ScaleMode(workspace.scale.currentText())
        workspace.fixed_scale.setVisible(mode == ScaleMode.FIXED)
        pictures.scale = replace(pictures.scale, mode=mode, fixed=workspace.fixed_scale.value())
        pictures.final_mask = actions["final_mask"].isChecked()
        self._describe_pictures()
        pictures.wipe = actions["wipe"].isChecked()
        pictures.mode = next((mode for name, mode in _MODES.items() if actions[name].isChecked()), FrameMode.FRAME)
        pictures.update()

    def _set_mode(self, name: str, checked: bool) -> None:
        for rival in _MODES.keys() - {name} if checked else ():
            self._actions[rival].setChecked(False)
        self._apply_view_options()

    def _choose_reference(self, index: int) -> None:
        snapshot, reference = self._session.snapshot, list(REFERENCE_NAMES)[index]
        if snapshot is None or reference == snapshot.reference:
            return
        if reference == Reference.MASK and not snapshot.has_masks:
            self._session.noticed.emit("This sequence has no masks. File ▸ Load Masks adds them.")
        elif reference == Reference.IMPORTED and not snapshot.has_imported_maps:
            self._session.noticed.emit("This sequence has no loaded maps. File ▸ Load Saliency Maps adds them.")
        elif reference == Reference.BOX and not snapshot.boxes:
            self._actions["box"].setChecked(True)
            self._session.noticed.emit("Drag a box round the true object, on a frame or two.")
        else:
            self._editor.set_reference(reference)
            return
        self._workspace.reference.setCurrentText(REFERENCE_NAMES[snapshot.reference])

    def _box(self, frame: int, box: Box) -> None:
        self._editor.set_box(frame, box)
        self._actions["box"].setChecked(False)

    def _keep_adjacent(self) -> None:
        self._editor.keep_adjacent()
        self._playhead.choose(None)

    def _accept_and_go_on(self) -> None:
        self._editor.accept()
        self._playhead.next_flagged(1)

    def _escape(self) -> None:
        self._actions["box"].setChecked(False)
        self._playhead.mark(None)
        self._playhead.choose(None)

    def _fit(self) -> None:
        self._workspace.viewer.camera.fit()
        self._workspace.timeline.fit()

    def _show_menu(self, position: QPoint) -> None:
        self.timeline_menu.popup(position)
