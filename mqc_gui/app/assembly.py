"""One window with its state and its controllers, and the order in which they stop."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QCloseEvent

from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.controllers.candidate_loader import CandidateLoader
from mqc_gui.controllers.commands import CommandEnabler
from mqc_gui.controllers.contact_sheet import SheetController
from mqc_gui.controllers.demo_guide import DemoGuide
from mqc_gui.controllers.doctor import DoctorController
from mqc_gui.controllers.editor import Editor
from mqc_gui.controllers.evaluation import EvaluationController
from mqc_gui.controllers.exports import ExportController
from mqc_gui.controllers.figures import FigureController
from mqc_gui.controllers.file_chooser import FileChooser
from mqc_gui.controllers.flow_trial import FlowTrialController
from mqc_gui.controllers.frame_loader import FrameLoader
from mqc_gui.controllers.history import History
from mqc_gui.controllers.inputs import InputController
from mqc_gui.controllers.marking import MarkingController
from mqc_gui.controllers.navigation import NavigationController
from mqc_gui.controllers.objects import ObjectController
from mqc_gui.controllers.projects import ProjectController
from mqc_gui.controllers.reference import ReferenceController
from mqc_gui.controllers.remedies import RemedyController
from mqc_gui.controllers.resume import ResumeController
from mqc_gui.controllers.review import ReviewController
from mqc_gui.controllers.segmentation import SegmentationController
from mqc_gui.controllers.sequences import SequenceController
from mqc_gui.controllers.settings import SettingsController
from mqc_gui.controllers.snapshot_loader import SnapshotLoader
from mqc_gui.controllers.threads import Threads
from mqc_gui.controllers.viewer import ViewerController
from mqc_gui.controllers.watcher import FootageWatcher
from mqc_gui.controllers.window import WindowController
from mqc_gui.controllers.zoom import ZoomFollower
from mqc_gui.state.display import Display
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.preferences import Preferences
from mqc_gui.state.session import Session
from mqc_gui.views.main_window import MainWindow
from mqc_gui.views.theme import ThemeChoice


class App(QObject):
    """The window and all that lives as long as it does. Each controller connects its own commands and signals."""

    def __init__(self, device: str = "auto") -> None:
        preferences = Preferences()
        theme = next((each for each in ThemeChoice if each == preferences.text("theme", "")), ThemeChoice.SYSTEM)
        window = MainWindow(preferences, theme=theme, device=device)
        super().__init__(window)
        self.window = window
        session = self.session = Session(self)
        playhead = self.playhead = Playhead(session)
        display = Display(session)

        threads = self.threads = Threads(session, device)
        snapshots = SnapshotLoader(session, threads)
        queue = self.queue = AnalysisQueue(session, threads, snapshots)
        frames = self.frames = FrameLoader(session, playhead, display, threads)
        self.candidates = CandidateLoader(session, playhead, display, threads, snapshots, frames, queue)
        history = self.history = History(session, playhead, threads, snapshots, queue)
        editor = Editor(session, playhead, history)
        self.watcher = FootageWatcher(session, playhead, threads, snapshots, queue)

        chooser = FileChooser(window, preferences)
        self.projects = ProjectController(window, session, threads, snapshots, chooser, preferences)
        self._exports = ExportController(
            window, session, threads, snapshots, editor, chooser, self.projects, preferences
        )
        self._segmentation = SegmentationController(window, session, threads, snapshots, queue)
        self.sheet = SheetController(window, history, threads)
        self._doctor = DoctorController(window)
        self._controllers = (
            WindowController(window, session, preferences, threads, queue),
            CommandEnabler(window, session, history),
            InputController(window, session, threads, editor, chooser),
            SettingsController(window, session, threads, history, queue),
            SequenceController(window, editor),
            NavigationController(window, session, playhead, snapshots),
            ReviewController(window, editor, self.candidates, self.sheet),
            RemedyController(window, editor, frames),
            ReferenceController(window, session, editor),
            MarkingController(window, history, threads, frames),
            ObjectController(window, history, frames),
            ViewerController(window, session, display, frames),
            ZoomFollower(window, frames),
            FigureController(window, session, chooser),
            EvaluationController(window, session, threads),
            FlowTrialController(window, history, threads),
            DemoGuide(window, session),
        )
        self._resume = ResumeController(window, session, playhead, preferences)
        history.footage_changed.connect(self.watcher.reload)
        queue.finished.connect(playhead.show_worst)
        window.on_commands(cancel=self._cancel)
        window.closing.connect(self._close)

    def _cancel(self) -> None:
        self._segmentation.cancel()  # Or else it would start, once the analysis that it waits for is gone.
        self.queue.cancel()

    def _close(self, event: QCloseEvent) -> None:
        if not self._exports.may_discard("quitting"):
            event.ignore()
            return
        self.window.save_layout()
        self._resume.save()
        self.window.hide()  # The threads may take a moment to stop.
        self.watcher.stop()
        self._doctor.stop()
        self.playhead.play(False)
        self.threads.shut_down()
        self.history.clear()  # Otherwise its destructor would, and would signal from a half-deleted object.
        if self.session.project:
            self.session.project.close()
        for timeline in self.window.workspace.timelines:
            timeline.dispose()
