"""The main window: it arranges the views, and holds the menus."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, Signal
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QDockWidget,
    QLineEdit,
    QMainWindow,
    QScrollArea,
    QStackedWidget,
)

from mqc_gui.views.actions import MENUS, OTHER_CONTROLS, Task, build_actions, key_text
from mqc_gui.views.banner import Banner
from mqc_gui.views.common import column_of
from mqc_gui.views.contact_sheet import ContactSheet
from mqc_gui.views.help import ShortcutSheet
from mqc_gui.views.manual import Manual
from mqc_gui.views.overview import OverviewPage
from mqc_gui.views.settings_panel import SettingsPanel
from mqc_gui.views.status import StatusBar
from mqc_gui.views.task_bar import TaskBar
from mqc_gui.views.theme import ThemeChoice, apply_theme
from mqc_gui.views.welcome import RecentProject, Welcome
from mqc_gui.views.workspace import Workspace
from mqc_resources import ICON

_SETTINGS_WIDTH = 300


def first_size(screen: QSize) -> QSize:
    """It leaves room for the title bar and borders, and for a window manager's offset."""
    return (screen - QSize(60, 90)).boundedTo(QSize(1600, 940))


class LayoutStore(Protocol):
    def layout(self, key: str) -> QByteArray: ...

    def set_layout(self, key: str, value: QByteArray) -> None: ...


class MainWindow(QMainWindow):
    dropped = Signal(object)
    """A list of paths."""
    closing = Signal(object)
    """With the event, which a receiver ignores to keep the window open."""
    task_changed = Signal()

    def __init__(self, layouts: LayoutStore, *, theme: ThemeChoice, device: str) -> None:
        super().__init__()
        self._layouts = layouts
        self.commands = build_actions(self)
        self.choose_one([f"theme_{name}" for name in ThemeChoice], f"theme_{theme}")
        apply_theme(theme)

        self.banner, self.task_bar, self.workspace = Banner(), TaskBar(self.commands), Workspace(self.commands)
        self.welcome = Welcome([self.commands[name] for name in ("demo", "open_video", "open_folder")])
        self.sheet, self.overview = ContactSheet(self.commands), OverviewPage(self.commands)
        self._pages = QStackedWidget()
        for page in (self.welcome, self.workspace, self.sheet, self.overview):
            self._pages.addWidget(page)
        self.setCentralWidget(column_of(self.task_bar, self.banner, self._pages, stretched=[self._pages]))
        self.status = StatusBar(self.commands["cancel"])
        self.setStatusBar(self.status)
        self.settings, self._settings_dock = SettingsPanel(device), QDockWidget("Settings")
        self._settings_dock.setWidget(scroll := QScrollArea(widgetResizable=True))
        scroll.setMinimumWidth(_SETTINGS_WIDTH)
        scroll.setWidget(self.settings)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self._settings_dock)

        self.task = Task.FLOWS
        self.choose_one(list(Task), self.task).setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        self.on_toggles(**dict.fromkeys(Task, lambda _: self._show_task()))
        self.resize(first_size(self.screen().availableSize()))
        self.restoreGeometry(layouts.layout("window"))
        self.workspace.restore_splitters(layouts.layout)
        self.setWindowIcon(QIcon(str(ICON)))
        self.setAcceptDrops(True)
        self.on_commands(
            quit=self.close,
            settings=lambda: self._settings_dock.setVisible(self._settings_dock.isHidden()),
            shortcuts=self._show_shortcuts,
            about=self._show_about,
            manual=lambda: Manual(self).show(),
        )

    def choose_one(self, names: Sequence[str], first: str) -> QActionGroup:
        """Makes these commands rivals."""
        group = QActionGroup(self)
        for name in names:
            group.addAction(self.commands[name]).setChecked(name == first)
        return group

    def on_commands(self, **handlers: Callable[[], object]) -> None:
        """By the commands' names in `actions.MENUS`."""
        for name, handler in handlers.items():
            # Qt would pass the checked state as a first argument.
            self.commands[name].triggered.connect(lambda _=False, handler=handler: handler())

    def on_toggles(self, **handlers: Callable[[bool], object]) -> None:
        for name, handler in handlers.items():
            self.commands[name].toggled.connect(handler)

    def show_welcome(self, recent: Sequence[RecentProject]) -> None:
        self.set_task(Task.FLOWS)
        self.task_bar.hide()
        self._settings_dock.hide()
        self._pages.setCurrentWidget(self.welcome)
        self.welcome.show_recent(recent)

    def show_project(self, sequences: Sequence[str]) -> None:
        self.task_bar.show()
        self.task_bar.show_sequences(sequences)
        self._settings_dock.setVisible(self._pages.currentWidget() is not self.welcome and self.settings.isVisible())
        self.set_task(Task.FLOWS)
        self._show_page()

    def set_task(self, task: Task) -> None:
        self.commands[task].setChecked(True)

    def show_frames(self) -> None:
        """Leaves the contact sheet or the overview."""
        self.set_task(self.task if self.task == Task.MASKS else Task.FLOWS)

    def save_layout(self) -> None:
        for key, value in {"window": self.saveGeometry(), **self.workspace.splitter_states()}.items():
            self._layouts.set_layout(key, value)

    def show_title(self, title: str) -> None:
        # Qt would take "[*]" in a name for its marker of unsaved work; doubling it keeps it as text.
        self.setWindowTitle(title.replace("[*]", "[*][*]"))

    def event(self, event: QEvent) -> bool:
        """While a field has the focus, Enter, arrows and letters are its own, and pick no flow."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            in_field = isinstance(self.focusWidget(), QAbstractSpinBox | QComboBox | QLineEdit)
            if in_field and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                event.accept()
                return True
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.dropped.emit([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closing.emit(event)

    def _show_task(self) -> None:
        """A task's key leads back to the flows when it is pressed again."""
        if (task := next((each for each in Task if self.commands[each].isChecked()), None)) is None:
            self.set_task(Task.FLOWS)
        elif task != self.task:
            self.task = task
            self._show_page()
            self.task_changed.emit()

    def _show_page(self) -> None:
        page = {Task.SHEET: self.sheet, Task.OVERVIEW: self.overview}.get(self.task, self.workspace)
        self._pages.setCurrentWidget(page)
        self.workspace.show_masks(self.task == Task.MASKS)
        page.setFocus()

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
