"""Works the window as a person does: with the mouse and the keys."""

import warnings

import numpy as np
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu, QMessageBox

from mqc_gui.views.export_dialog import ExportDialog

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CONTROL = Qt.KeyboardModifier.ControlModifier
PATIENCE = 180_000


def pixels(widget):
    image = widget.grab().toImage()
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., 2::-1].astype(int)


class Driver:
    def __init__(self, qtbot, app):
        self.qtbot, self.app, self.window = qtbot, app, app.window
        self.workspace = app.window.workspace
        self.viewer, self.grid, self.timeline = (
            self.workspace.viewer,
            self.workspace.candidates,
            self.workspace.timeline,
        )

        self.masks = self.workspace.mask_panel
        self.buttons = self.masks.buttons | self.workspace.buttons | self.window.task_bar.buttons

    @property
    def snapshot(self):
        return self.app.session.snapshot

    @property
    def frames(self):
        return self.snapshot.frames

    @property
    def at(self):
        return self.app.playhead.frame

    @property
    def banner(self):
        return self.window.banner.label.text() if self.window.banner.isVisible() else ""

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        self.until(lambda: not (self.app.threads.active() or self.app.candidates.settling))

    def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        for kind, place in ((QDragEnterEvent, QPoint(9, 9)), (QDropEvent, QPointF(9, 9))):
            # The newest Qt deprecates the only constructor of QDragEnterEvent that older ones have.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                event = kind(place, Qt.DropAction.CopyAction, data, LEFT, PLAIN)
            QApplication.sendEvent(self.window, event)

    def open(self, path):
        self.drop(path)
        self.settle()

    def activate(self):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def press(self, *keys, settle=True):
        self.activate()
        for key in keys:
            QTest.keySequence(self.window.windowHandle(), QKeySequence(key))
            if settle:
                self.settle()

    def click(self, widget, point=None, *, settle=True, button=LEFT):
        QTest.mouseClick(widget, button, PLAIN, point or widget.rect().center())
        if settle:
            self.settle()

    def drag(self, widget, start, end, modifier=PLAIN):
        QTest.mouseMove(widget, start)
        QTest.qWait(30)
        QTest.mousePress(widget, LEFT, modifier, start)
        for step in range(1, 5):
            QTest.qWait(30)
            self._move(widget, start + (end - start) * (step / 4), modifier)
        QTest.mouseRelease(widget, LEFT, modifier, end)
        self.settle()

    def place(self, x, y):
        """Of a source pixel, in the frame's panel."""
        return self.viewer.frame_panel.to_widget(x + 0.5, y + 0.5).toPoint()

    def point(self, x, y, *, on_object=True, settle=True):
        button = LEFT if on_object else Qt.MouseButton.RightButton
        self.click(self.viewer.frame_panel, self.place(x, y), settle=settle, button=button)

    def sweep(self, start, end):
        self.drag(self.viewer.frame_panel, self.place(*start), self.place(*end))

    def send_double_click(self, widget, point=None):
        """Without the press that comes before it."""
        point = point or widget.rect().center()
        places = QPointF(point), QPointF(widget.mapToGlobal(point))
        QApplication.sendEvent(widget, QMouseEvent(QEvent.Type.MouseButtonDblClick, *places, LEFT, LEFT, PLAIN))

    def hover(self, widget, point):
        self._move(widget, point, PLAIN, Qt.MouseButton.NoButton)

    def wheel(self, widget, point, notches):
        self.hover(widget, point)
        places = QPointF(point), QPointF(widget.mapToGlobal(point))
        event = QWheelEvent(
            *places,
            QPoint(),
            QPoint(0, 120 * notches),
            Qt.MouseButton.NoButton,
            PLAIN,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(widget, event)

    def go(self, frame):
        (timeline,) = (each for each in self.workspace.timelines if each.isVisible())
        self.click(timeline.canvas.viewport(), timeline.position_of(frame, 0.5, row=1))

    def stroke(self, *points):
        panel, places = self.viewer.frame_panel, [self.place(*each) for each in points]
        QTest.mousePress(panel, LEFT, PLAIN, places[0])
        for place in places[1:]:
            self._move(panel, place, PLAIN)
        QTest.mouseRelease(panel, LEFT, PLAIN, places[-1])
        self.settle()

    def double_click(self, widget, point):
        self.click(widget, point, settle=False)
        self.send_double_click(widget, point)
        QTest.mouseRelease(widget, LEFT, PLAIN, point)
        self.settle()

    def click_row(self, view, row, column=0, modifier=PLAIN):
        QTest.mouseClick(view.viewport(), LEFT, modifier, self.cell(view, row, column))
        self.settle()

    def cell(self, view, row, column=0):
        view.scrollTo(index := view.model().index(row, column))
        return view.visualRect(index).center()

    def choose_objects(self, *numbers):
        rows = [row.number for row in self.masks.objects.rows]
        for position, number in enumerate(numbers):
            self.click_row(self.masks.objects, rows.index(number), 2, CONTROL if position else PLAIN)

    def click_tile(self, offset):
        self.click(self.grid, self.grid.tiles()[offset].center().toPoint())

    def tick(self, box):
        self.click(box, QPoint(8, box.height() // 2))

    def menu(self, name):
        action = self.window.commands[name]
        menu = next(each for each in self.window.menuBar().findChildren(QMenu) if action in each.actions())
        menu.popup(QPoint(0, 0))
        self.click(menu, menu.actionGeometry(action).center(), settle=False)

    def choose(self, box, text):
        steps = box.findText(text) - box.currentIndex()
        box.showPopup()
        for _ in range(abs(steps)):
            QTest.keyClick(box.view(), Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
            if box.view().currentIndex().data() == text:
                break
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.settle()

    def fill(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, str(text))

    def dialog(self, kind):
        dialog = next(dialog for dialog in self.window.findChildren(kind) if dialog.isVisible())
        self.until(dialog.isActiveWindow)
        return dialog

    def answer_file_dialog(self, path):
        field = self.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit")
        self.fill(field, path)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def answer_next_question(self, button):
        """For a question that blocks its caller. The list that it returns gets the question's text."""
        asked = []

        def answer():
            if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
                poll.stop()
                asked.append(box.text())
                self.click(box.button(button), settle=False)

        poll = QTimer(self.window, interval=10, timeout=answer)
        poll.start()
        return asked

    def export(self, folder, prepare=lambda dialog: None):
        self.click(self.buttons["export"])
        dialog = self.dialog(ExportDialog)
        self.fill(dialog.folder, folder)
        prepare(dialog)
        self.click(dialog.export_button)
        assert self.banner.startswith(("Exported", "Updated")), self.banner
        return folder

    def _move(self, widget, point, modifier, buttons=LEFT):
        places = QPointF(point), QPointF(widget.mapToGlobal(point))
        QApplication.sendEvent(
            widget, QMouseEvent(QEvent.Type.MouseMove, *places, Qt.MouseButton.NoButton, buttons, modifier)
        )
