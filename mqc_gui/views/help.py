"""The shortcut sheet, and the sheet that shows the check of the machine."""

import html
from collections.abc import Mapping

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QTextBrowser, QVBoxLayout, QWidget

from mqc_gui.views.common import plain_label


class ShortcutSheet(QDialog):
    def __init__(self, parent: QWidget, sections: Mapping[str, Mapping[str, str]]) -> None:
        """Each section maps keys to what they do."""
        super().__init__(parent)
        self.setWindowTitle("Keyboard shortcuts")
        self.resize(900, 640)
        columns, lengths = ["", ""], [0, 0]
        for title, rows in sections.items():
            lines = "".join(
                f"<tr><td width=120><b>{html.escape(keys)}</b></td><td>{html.escape(text)}</td></tr>"
                for keys, text in rows.items()
            )
            shorter = lengths.index(min(lengths))
            columns[shorter] += f"<h3>{title}</h3><table>{lines}</table>"
            lengths[shorter] += len(rows) + 2
        self.text = QTextBrowser()
        self.text.setHtml(
            f"<table width=100% cellpadding=8><tr><td>{columns[0]}</td><td>{columns[1]}</td></tr></table>"
        )
        QVBoxLayout(self).addWidget(self.text)


class DoctorSheet(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Check this machine")
        self.resize(860, 520)
        self.text, self.state = QPlainTextEdit(), plain_label()
        self.text.setReadOnly(True)
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        layout = QVBoxLayout(self)
        layout.addWidget(self.text)
        layout.addWidget(self.state)
