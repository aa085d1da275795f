"""The main window: it assembles the parts, and owns what concerns the window as a whole."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QMainWindow,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from mqc.project.catalog import is_project
from mqc_gui.controllers.analysis_queue import AnalysisQueue
from mqc_gui.controllers.editor import Editor
from mqc_gui.controllers.evaluation import Evaluating
from mqc_gui.controllers.exports import Exporting
from mqc_gui.controllers.frame_loader import Pictures
from mqc_gui.controllers.projects import Opening
from mqc_gui.controllers.review import Reviewing
from mqc_gui.controllers.segmentation import Segmenting
from mqc_gui.controllers.settings import Configuring
from mqc_gui.controllers.watcher import Watching
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.preferences import Preferences
from mqc_gui.state.session import Session
from mqc_gui.timers import timer
from mqc_gui.views.actions import COMMANDS, MENUS, OTHER_CONTROLS, build_actions, connect_commands, key_text
from mqc_gui.views.banner import Banner
from mqc_gui.views.docks import Docks
from mqc_gui.views.flagged import FlaggedList
from mqc_gui.views.help import ShortcutSheet
from mqc_gui.views.sequences import SequenceList
from mqc_gui.views.settings_panel import SettingsPanel
from mqc_gui.views.status import StatusBar
from mqc_gui.views.theme import THEMES, apply_theme
from mqc_gui.views.welcome import Welcome
from mqc_gui.views.workspace import Workspace
from mqc_resources import ICON

_STATUS_MS = 150


class MainWindow(QMainWindow):
    def __init__(self, device: str = "auto") -> None:
        super().__init__()
        self.preferences = Preferences()
        self.commands, self._menus = build_actions(self)
        self._set_up_themes()
        self.session = Session(self, device)
        self.queue = AnalysisQueue(self.session)
        self.playhead = Playhead(self.session)
        self.pictures = Pictures(self.session, self.playhead, self.queue)
        self.editor = Editor(self.session, self.playhead, self.queue)
        self.watching = Watching(self.session, self.playhead, self.queue)
        self._build_views(device)
        self.opening = Opening(self, self.session, self.editor, self.preferences)
        self.exporting = Exporting(self.session, self.editor, self.workspace, self.preferences)
        self.segmenting = Segmenting(self.session, self.queue, self.commands)
        self.evaluating = Evaluating(self, self.session)
        self.configuring = Configuring(self.session, self.editor, self.queue, self.settings)
        self._connect()
        self.reviewing = Reviewing(
            session=self.session,
            playhead=self.playhead,
            pictures=self.pictures,
            editor=self.editor,
            workspace=self.workspace,
            flagged=self.flagged,
            actions=self.commands,
        )
        self.setWindowIcon(QIcon(str(ICON)))
        self.setAcceptDrops(True)
        self._show_project()
        self._status_timer = timer(self, _STATUS_MS, self._show_progress)
        self._status_timer.start()

    def event(self, event: QEvent) -> bool:
        """While a field has the focus, Enter, arrows and letters are its own, and pick no flow."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            in_field = isinstance(self.focusWidget(), QAbstractSpinBox | QComboBox)
            if in_field and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                event.accept()
                return True
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.session.open(paths[0])
        if len(paths) > 1:
            self.status.showMessage("Only the first was opened. To open several, drop their folder.", 8000)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.exporting.may_discard("quitting"):
            event.ignore()
            return
        self.docks.save()
        self.hide()  # The threads may take a moment to stop.
        self._status_timer.stop()
        self.watching.timer.stop()
        self.playhead.play(False)
        self.session.shut_down()
        self.workspace.timeline.dispose()

    def _build_views(self, device: str) -> None:
        self.banner, self.workspace = Banner(), Workspace(self.commands)
        self.welcome = Welcome([self.commands[name] for name in ("demo", "open_video", "open_folder")])
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.workspace)
        center = QWidget()
        layout = QVBoxLayout(center)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.banner)
        layout.addWidget(self.pages, 1)
        self.setCentralWidget(center)
        self.status = StatusBar(self.commands["cancel"])
        self.setStatusBar(self.status)

        self.sequences, self.flagged, self.settings = SequenceList(), FlaggedList(), SettingsPanel(device)
        self.resize(self.screen().availableSize().boundedTo(QSize(1600, 940)))
        self.docks = Docks(
            self,
            self.workspace,
            self.preferences,
            sequences=self.sequences,
            flagged=self.flagged,
            settings=self.settings,
        )
        self._menus["&View"].addActions(self.docks.toggles())

    def _connect(self) -> None:
        session, queue, stack = self.session, self.queue, self.editor.stack
        commands: dict[str, Callable[[], object]] = {
            "open_video": self.opening.open_video,
            "open_folder": self.opening.open_folder,
            "demo": session.open_demo,
            "load_masks": self.opening.load_masks,
            "load_maps": self.opening.load_maps,
            "load_flows": self.opening.load_flows,
            "forget_imports": self.opening.forget_imports,
            "relink": self.opening.relink,
            "show_project": self.opening.show_project,
            "export": self.exporting.export,
            "export_final": self.exporting.export_final_maps,
            "save_plot": self.exporting.save_plot,
            "save_sheet": self.exporting.save_sheet,
            "save_video": self.exporting.save_video,
            "close": session.close,
            "quit": self.close,
            "undo": stack.undo,
            "redo": stack.redo,
            "next_sequence": partial(self._step_sequence, 1),
            "previous_sequence": partial(self._step_sequence, -1),
            "analyze": lambda: queue.start([session.name]),
            "analyze_all": lambda: queue.start(session.project.names if session.project else []),
            "segment": lambda: self.segmenting.start([session.name]),
            "segment_all": lambda: self.segmenting.start(session.project.names if session.project else []),
            "evaluate": self.evaluating.evaluate,
            "cancel": self._cancel,
            "settings": self.docks.show_settings,
            "shortcuts": self._show_shortcuts,
            "about": self._show_about,
        }
        connect_commands(self.commands, commands)
        session.may_leave = self.exporting.may_discard
        session.needs_recovery.connect(self.opening.offer_recovery)
        self.editor.footage_changed.connect(self.watching.reload)
        stack.indexChanged.connect(self._show_undo)
        session.opened.connect(self._show_project)
        session.failed.connect(self.banner.show_error)
        session.noticed.connect(self.banner.show_notice)
        for signal in (session.selected, session.loaded):
            signal.connect(self._show_sequence)
        for signal in (session.summarized, queue.changed):
            signal.connect(self._show_states)
        queue.finished.connect(self.playhead.show_worst)
        queue.device_ready.connect(lambda name: self.status.device.setText(f"Device: {name}"))
        self.workspace.viewer.pointed.connect(self._show_readout)
        self.welcome.recent_chosen.connect(session.open)
        self.sequences.opened.connect(self._select)
        self.sequences.queued.connect(queue.start)

    def _set_up_themes(self) -> None:
        def choose(name: str) -> None:
            self.preferences.set("theme", name)
            apply_theme(name)

        current = self.preferences.text("theme", THEMES[0])
        group = QActionGroup(self)
        for name in THEMES:
            action = group.addAction(self.commands[f"theme_{name}"])
            action.setChecked(name == current)
            action.triggered.connect(lambda _=False, name=name: choose(name))
        apply_theme(current)

    def _show_project(self) -> None:
        project = self.session.project
        self.banner.clear()
        self.docks.show_for(len(project.names) if project else 0)
        self.pages.setCurrentWidget(self.workspace if project else self.welcome)
        self.sequences.set_names(project.names if project else [])
        if project:
            self.preferences.remember(project.folder)
            self.workspace.setFocus()
        else:
            self.welcome.show_recent([path for path in self.preferences.recent() if is_project(path)])
        self._show_undo()
        self._show_sequence()

    def _show_sequence(self) -> None:
        project, name = self.session.project, self.session.name
        for command in COMMANDS:
            if command.needs:
                present = project if command.needs == "project" else self.session.snapshot
                self.commands[command.name].setEnabled(present is not None)
        self.reviewing.show_decision()
        # Qt would take "[*]" in a name for its marker of unsaved work; doubling it keeps it as text.
        self.setWindowTitle(f"{name} — {project.folder} — mqc-gui".replace("[*]", "[*][*]") if project else "mqc-gui")
        if project:
            self.sequences.show_current(name)
            self.configuring.show_settings()
        self._show_states()

    def _show_states(self) -> None:
        snapshot = self.session.snapshot
        self.sequences.show_states(self.session.summaries, self.queue.waiting)
        stalled = not self.queue.waiting and not self.session.device.busy("models")
        unfinished = not (snapshot and snapshot.summary.complete and self.queue.usable)
        self.workspace.buttons["analyze"].setVisible(stalled and unfinished)
        self._show_readout(self.workspace.viewer.readout)

    def _show_readout(self, text: str) -> None:
        snapshot = self.session.snapshot
        self.status.message.setText(text or (f"{snapshot.name}: {snapshot.summary}" if snapshot else ""))

    def _show_progress(self) -> None:
        self.status.show_progress(self.session.files.progress() or self.session.device.progress())

    def _show_undo(self) -> None:
        stack = self.editor.stack
        for name, text, possible in (
            ("undo", stack.undoText(), stack.canUndo()),
            ("redo", stack.redoText(), stack.canRedo()),
        ):
            self.commands[name].setText(f"{name.capitalize()}: {text}" if possible else name.capitalize())
            self.commands[name].setEnabled(possible)

    def _cancel(self) -> None:
        self.segmenting.cancel()
        self.queue.cancel()

    def _select(self, name: str) -> None:
        if name != self.session.name or self.session.snapshot is None:
            self.session.select(name)

    def _step_sequence(self, direction: int) -> None:
        if project := self.session.project:
            self._select(project.names[(project.names.index(self.session.name) + direction) % len(project.names)])

    def _show_shortcuts(self) -> None:
        sections = {
            title.replace("&", ""): {
                key_text(self.commands[each.name]): each.text for each in commands if each and each.keys
            }
            for title, commands in MENUS.items()
        }
        sheet = ShortcutSheet(self, sections | {"More": OTHER_CONTROLS})
        sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        sheet.show()

    def _show_about(self) -> None:
        self.banner.show_notice(
            f"mqc-gui {version('mqc-gui')}. The code is MIT-licensed; the weights are for non-commercial research."
        )
