"""Suggesting the next step while the demo is open."""

from PySide6.QtCore import QObject

from mqc.view.snapshot import Snapshot
from mqc_gui.state.places import demo_folder
from mqc_gui.state.session import Session
from mqc_gui.views.main_window import MainWindow


class DemoGuide(QObject):
    def __init__(self, window: MainWindow, session: Session) -> None:
        super().__init__(session)
        self._hint, self._session = window.workspace.hint, session
        for signal in (session.selected, session.refreshed):
            signal.connect(self._show)

    def _show(self) -> None:
        project, snapshot = self._session.project, self._session.snapshot
        is_demo = project and snapshot and project.entry(snapshot.name).source.path.is_relative_to(demo_folder())
        self._hint.setText(f"Demo: {_next_step(snapshot)}" if is_demo and snapshot else "")
        self._hint.setVisible(bool(is_demo))


def _next_step(snapshot: Snapshot) -> str:
    if not snapshot.summary.complete:
        return "the plot fills in with a score for each frame's flow. Watch for the dip where the ladybird rests."
    if snapshot.summary.unapplied and not any(frame.by_hand for frame in snapshot.frames):
        return "on a frame in the dip, click the ★ tile to see a better flow, and press Enter to use it."
    if snapshot.summary.unapplied:
        return "PgDown goes to the next flagged frame. Or press Ctrl+Enter to apply all the proposals."
    if snapshot.summary.to_review:
        return "N goes to the frames that need you. Do what the button by the sentence offers, or accept with Enter."
    if not snapshot.segmented:
        return "press W and drag the divider to see what repair changed. Then press Ctrl+G to make the final masks."
    return "press Ctrl+E to export the flows. Then open a video of your own; Help ▸ Manual has more."
