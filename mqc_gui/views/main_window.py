"""The main window: it arranges the views, and holds the menus."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from mqc_gui.views.actions import MENUS, OTHER_CONTROLS, build_actions, key_text
from mqc_gui.views.banner import Banner
from mqc_gui.views.docks import Docks, LayoutStore
from mqc_gui.views.help import ShortcutSheet
from mqc_gui.views.manual import Manual
from mqc_gui.views.overview import OverviewPage
from mqc_gui.views.review_list import ReviewList
from mqc_gui.views.sequences import SequenceList
from mqc_gui.views.settings_panel import SettingsPanel
from mqc_gui.views.status import StatusBar
from mqc_gui.views.theme import ThemeChoice, apply_theme
from mqc_gui.views.welcome import Welcome
from mqc_gui.views.workspace import Workspace
from mqc_resources import ICON


def first_size(screen: QSize) -> QSize:
    """It leaves room for the title bar and borders, and for a window manager's offset."""
    return (screen - QSize(60, 90)).boundedTo(QSize(1600, 940))


class MainWindow(QMainWindow):
    dropped = Signal(object)
    """A list of paths."""
    closing = Signal(object)
    """With the event, which a receiver ignores to keep the window open."""

    def __init__(self, layouts: LayoutStore, *, theme: ThemeChoice, device: str) -> None:
        super().__init__()
        self.commands, menus = build_actions(self)
        themes = QActionGroup(self)
        for name in ThemeChoice:
            themes.addAction(self.commands[f"theme_{name}"]).setChecked(name == theme)
        apply_theme(theme)

        self.banner, self.workspace = Banner(), Workspace(self.commands)
        self.welcome = Welcome([self.commands[name] for name in ("demo", "open_video", "open_folder")])
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workspace)
        self.overview = OverviewPage(self.commands)
        self._pages.addWidget(self.overview)
        center = QWidget()
        layout = QVBoxLayout(center)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.banner)
        layout.addWidget(self._pages, 1)
        self.setCentralWidget(center)
        self.status = StatusBar(self.commands["cancel"])
        self.setStatusBar(self.status)

        self.sequences = SequenceList(self.commands["overview"], self.commands["analyze_all"])
        self.review_list, self.settings = ReviewList(), SettingsPanel(device)
        self.resize(first_size(self.screen().availableSize()))
        self.docks = Docks(
            self,
            self.workspace,
            layouts,
            sequences=self.sequences,
            review_list=self.review_list,
            settings=self.settings,
        )
        menus["&View"].addActions(self.docks.toggles())
        self.setWindowIcon(QIcon(str(ICON)))
        self.setAcceptDrops(True)
        self.on_commands(
            quit=self.close,
            settings=self.docks.show_settings,
            shortcuts=self._show_shortcuts,
            about=self._show_about,
            manual=lambda: Manual(self).show(),
        )

    def on_commands(self, **handlers: Callable[[], object]) -> None:
        """By the commands' names in `actions.MENUS`."""
        for name, handler in handlers.items():
            # Qt would pass the checked state as a first argument.
            self.commands[name].triggered.connect(lambda _=False, handler=handler: handler())

    def on_toggles(self, **handlers: Callable[[bool], object]) -> None:
        for name, handler in handlers.items():
            self.commands[name].toggled.connect(handler)

    def show_welcome(self, recent: Mapping[Path, str]) -> None:
        self.docks.show_for(0)
        self._pages.setCurrentWidget(self.welcome)
        self.welcome.show_recent(recent)

    def show_workspace(self, sequences: int) -> None:
        self.docks.show_for(sequences)
        self._pages.setCurrentWidget(self.workspace)
        self.workspace.setFocus()

    def show_overview(self, shown: bool) -> None:
        self._pages.setCurrentWidget(page := self.overview if shown else self.workspace)
        self.overview.refresh()
        page.setFocus()

    def show_title(self, title: str) -> None:
        # Qt would take "[*]" in a name for its marker of unsaved work; doubling it keeps it as text.
        self.setWindowTitle(title.replace("[*]", "[*][*]"))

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
        self.dropped.emit([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closing.emit(event)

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
