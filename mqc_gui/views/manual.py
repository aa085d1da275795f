"""The manual, which ships with the program."""

import re
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QHBoxLayout, QPushButton, QTextBrowser, QVBoxLayout, QWidget

from mqc_resources import MANUAL

_FIRST_PAGE, _CONTENTS = "docs/window.md", "README.md"
_PICTURE_WIDTH = 880


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(_PICTURE_WIDTH + 80, 680)
        self.text = _Page(openLinks=False)
        self.text.anchorClicked.connect(self._follow)
        self.text.sourceChanged.connect(self._scroll_to_heading)
        self.back, self.contents = QPushButton("Back", autoDefault=False), QPushButton("Contents", autoDefault=False)
        self.back.clicked.connect(self.text.backward)
        self.contents.clicked.connect(lambda: self._open(_CONTENTS))
        bar = QHBoxLayout()
        for button in (self.back, self.contents):
            bar.addWidget(button)
        bar.addStretch()
        layout = QVBoxLayout(self)
        layout.addLayout(bar)
        layout.addWidget(self.text)
        self._open(_FIRST_PAGE)

    def _open(self, page: str) -> None:
        self.text.setSource(QUrl.fromLocalFile(MANUAL / page))

    def _follow(self, link: QUrl) -> None:
        target = self.text.source().resolved(link)
        if target.isLocalFile() and Path(target.toLocalFile()).is_file():
            self.text.setSource(target)
        elif not target.isLocalFile():
            QDesktopServices.openUrl(target)

    def _scroll_to_heading(self, source: QUrl) -> None:
        """Qt's Markdown gives headings no anchors."""
        document = self.text.document()
        for block in map(document.findBlockByNumber, range(document.blockCount())):
            if block.blockFormat().headingLevel() and _anchor(block.text()) == source.fragment():
                self.text.verticalScrollBar().setValue(int(document.documentLayout().blockBoundingRect(block).top()))


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        resource = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource or resource is None:
            return resource
        return QImage.fromData(resource).scaledToWidth(_PICTURE_WIDTH, Qt.TransformationMode.SmoothTransformation)


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
