"""Errors and notices, shown in the window and not in a dialog."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QPushButton

from mqc_gui.views.common import plain_label
from mqc_gui.views.theme import theme_of


class Banner(QFrame):
    """Messages wait their turn, so that none is lost behind a later one; an error goes ahead of notices."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._messages: list[tuple[str, str]] = []
        self.label = plain_label(wraps=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.copy_button, self.dismiss_button = QPushButton("Copy details"), QPushButton("Dismiss")
        self.copy_button.clicked.connect(lambda: QApplication.clipboard().setText("\n\n".join(self._messages[0])))
        self.dismiss_button.clicked.connect(self.dismiss)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 6, 4)
        layout.addWidget(self.label, 1)
        for button in (self.copy_button, self.dismiss_button):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            layout.addWidget(button)
        self.hide()

    def show_error(self, message: str, details: str) -> None:
        self._messages = [(message, details), *(other for other in self._messages if other[0] != message)]
        self._show()

    def show_notice(self, message: str) -> None:
        errors = [other for other in self._messages if other[1]]
        notices = [other for other in self._messages if not other[1] and other[0] != message]
        self._messages = [*errors, (message, ""), *notices]
        self._show()

    def dismiss(self) -> None:
        del self._messages[:1]
        self._show()

    def clear(self) -> None:
        self._messages = []
        self._show()

    def _show(self) -> None:
        self.setVisible(bool(self._messages))
        if self._messages:
            message, details = self._messages[0]
            theme = theme_of(QApplication.palette())
            self.label.setText(f"Error: {message}" if details else message)
            self.copy_button.setVisible(bool(details))
            self.dismiss_button.setText("Next message" if len(self._messages) > 1 else "Dismiss")
            self.setStyleSheet(
                f"#banner {{ border: 2px solid {theme.alarm if details else theme.adjacent}; border-radius: 4px; }}"
            )
