"""Running `mqc doctor` from Help. It has a process of its own, so that a broken driver can't take the window along."""

import sys

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment

from mqc_gui.views.help import DoctorSheet
from mqc_gui.views.main_window import MainWindow


class DoctorController(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._sheet, self._process = window, DoctorSheet(window), QProcess(self)
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONIOENCODING", "utf-8")
        self._process.setProcessEnvironment(environment)
        self._process.readyReadStandardOutput.connect(self._show_findings)
        self._process.readyReadStandardError.connect(self._show_stage)
        self._process.finished.connect(self._show_end)
        self._sheet.finished.connect(self.stop)
        self._errors = b""
        window.on_commands(doctor=self._start)

    def stop(self) -> None:
        self._process.kill()
        self._process.waitForFinished()

    def _start(self) -> None:
        self._sheet.show()
        if self._process.state() == QProcess.ProcessState.NotRunning:
            self._errors = b""
            self._sheet.text.clear()
            self._sheet.state.setText("Starting…")
            device = self._window.settings.device.currentText()
            self._process.start(sys.executable, ["-P", "-m", "mqc", "doctor", "--device", device])

    def _show_findings(self) -> None:
        while self._process.canReadLine():
            self._sheet.text.appendPlainText(bytes(self._process.readLine().data()).decode(errors="replace").rstrip())

    def _show_stage(self) -> None:
        self._errors += bytes(self._process.readAllStandardError().data())
        self._sheet.state.setText(self._last_message())

    def _show_end(self, code: int, status: QProcess.ExitStatus) -> None:
        passed = code == 0 and status == QProcess.ExitStatus.NormalExit
        if not passed:
            self._sheet.text.appendPlainText(self._last_message())
        self._sheet.state.setText("The check passed." if passed else "The check failed.")

    def _last_message(self) -> str:
        return self._errors.decode(errors="replace").strip().rpartition("\n")[2]
