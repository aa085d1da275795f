"""Joins the editor to the Edit menu and the candidates, and shows what is decided at the playhead."""

from functools import partial

from PySide6.QtCore import QObject

from mqc.view.explain import explain
from mqc_gui.controllers.candidate_loader import CandidateLoader
from mqc_gui.controllers.contact_sheet import SheetController
from mqc_gui.controllers.editor import Editor
from mqc_gui.views.actions import Task
from mqc_gui.views.common import signed
from mqc_gui.views.main_window import MainWindow


class ReviewController(QObject):
    def __init__(self, window: MainWindow, editor: Editor, candidates: CandidateLoader, sheet: SheetController) -> None:
        session, playhead = editor.history.session, editor.history.playhead
        super().__init__(session)
        self._window, self._commands, self._workspace = window, window.commands, window.workspace
        self._session, self._playhead, self._editor = session, playhead, editor
        window.on_commands(
            undo=editor.history.undo,
            redo=editor.history.redo,
            accept=lambda: (sheet if window.task == Task.SHEET else editor).accept(),
            keep_adjacent=self._keep_adjacent,
            clear_pick=editor.clear_pick,
            exclude=lambda: (sheet if window.task == Task.SHEET else editor).toggle_excluded(),
            lock=lambda: (sheet if window.task == Task.SHEET else editor).toggle_locked(),
            repair=editor.toggle_repair,
            apply=editor.apply_proposals,
            apply_all=lambda: editor.apply_all_proposals(
                [name for name, each in session.finished().items() if each.summary.unapplied]
            ),
            escape=self._escape,
            cut=lambda: editor.toggle_cut(playhead.frame),
            reset_threshold=partial(editor.set_threshold, None),
        )
        grid = window.workspace.candidates
        grid.chosen.connect(playhead.choose)
        grid.accepted.connect(lambda: editor.accept())
        window.workspace.timeline.threshold_dragged.connect(editor.set_threshold)
        candidates.loaded.connect(grid.show_tiles)
        for signal in (
            session.selected,
            session.refreshed,
            playhead.moved,
            playhead.range_changed,
            window.task_changed,
        ):
            signal.connect(self._show_decision)

    def _show_decision(self) -> None:
        snapshot, playhead, workspace = self._session.snapshot, self._playhead, self._workspace
        frame, span = playhead.review, playhead.range
        if snapshot is None or frame is None:
            workspace.candidates.show_frame(None)
            workspace.explanation.clear()
            return
        workspace.candidates.show_frame(frame, playhead.offset, n=snapshot.settings.n, length=len(snapshot.frames))
        workspace.candidates.true_scores = snapshot.true_scores.get(frame.frame, {})
        workspace.candidates.refusals = frame.refusals
        workspace.show_explanation(explain(frame, snapshot))
        offset = signed(playhead.offset if playhead.has_choice else frame.preferred_offset)
        scope = f" for {len(span)} frames" if span else ""
        accept = "Accept" + ("" if span and not playhead.has_choice else f" {offset}") + scope
        own, task = snapshot.frames[span.start : span.stop] if span else [frame], self._window.task
        is_locked = task != Task.SHEET and all(each.frame in snapshot.locked for each in own)
        texts = {
            "accept": accept if task == Task.FLOWS else "Accept",
            "exclude": "Include" if frame.excluded and not span and task != Task.SHEET else "Exclude",
            "repair": f"Turn repair {'on' if all(each.repair_off for each in own) else 'off'}{scope}",
            "lock": ("Unlock" if is_locked else "Lock")
            + (f" {len(own):,} frames" if span and task != Task.SHEET else ""),
        }
        for name, text in texts.items():
            self._commands[name].setIconText(text)

    def _keep_adjacent(self) -> None:
        self._editor.keep_adjacent()
        self._playhead.choose(None)

    def _escape(self) -> None:
        objects = self._workspace.mask_panel.objects
        if not (self._playhead.range or objects.chosen):
            self._window.set_task(Task.FLOWS)
        objects.choose(())
        self._playhead.set_range(None)
        self._playhead.choose(None)
