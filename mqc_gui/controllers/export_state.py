"""Telling whether the last export holds what the project would export now."""

from pathlib import Path

from PySide6.QtCore import QObject

from mqc.export.origin import ORIGIN_FILE, Origin
from mqc.export.update import UNFINISHED_FILE
from mqc.jobs.worker import JobHandle, Priority
from mqc.progress import listed
from mqc_gui.controllers.threads import Threads
from mqc_gui.state.preferences import Preferences
from mqc_gui.state.session import Session
from mqc_gui.timers import timer
from mqc_gui.views.main_window import MainWindow

_LOOK_MS = 2000
_LONGEST_NAME = 40
_MOST_NAMED = 5


class ExportState(QObject):
    def __init__(self, window: MainWindow, session: Session, threads: Threads, preferences: Preferences) -> None:
        super().__init__(session)
        self._bar, self._session, self._threads, self._preferences = window.task_bar, session, threads, preferences
        self._folder: Path | None = None
        self._stamp: object = None
        self._origin: Origin | None = None
        self._job = JobHandle[tuple[object, Origin | None] | None]()
        session.opened.connect(self.read)
        for signal in (session.summarized, session.export_read):
            signal.connect(self._show)
        # The folder may be removed, or updated by the command.
        timer(self, _LOOK_MS, self._look_again).start()

    def read(self) -> None:
        project = self._session.project
        self._folder, self._stamp = self._preferences.last_export(project.folder) if project else None, None
        self._keep(None)
        self._look()

    def _keep(self, origin: Origin | None) -> None:
        self._origin = origin
        self._session.set_exported_flows(origin.flows if origin else {})

    def _look_again(self) -> None:
        if not self._job.active:
            self._look()

    def _look(self) -> None:
        folder, known = self._folder, self._stamp
        if folder is None:
            return

        def read() -> tuple[object, Origin | None] | None:
            is_whole = (file := folder / ORIGIN_FILE).exists() and not (folder / UNFINISHED_FILE).exists()
            stamp = is_whole and file.stat().st_mtime_ns
            return None if stamp == known else (stamp, Origin.read(folder) if is_whole else None)

        def keep(found: tuple[object, Origin | None] | None) -> None:
            if found:
                self._stamp = found[0]
                self._keep(found[1])

        self._job = self._threads.thumbnails.call(read, Priority.NOW, keep, replaces=self._job)

    def _show(self) -> None:
        session, folder = self._session, self._folder
        if folder is None or self._stamp is None:
            self._bar.show_export("" if folder else "No export yet", "", is_outdated=False)
            return
        name, place = folder.name[:_LONGEST_NAME], f"The last export is {folder}."
        if self._origin is None:
            self._bar.show_export(f"The export {name} is gone or unfinished", place, is_outdated=False)
            return
        held = self._origin.inputs
        known = {each: session.overviews[each].export_inputs for each in held if each in session.overviews}
        if changed := [each for each in known if known[each] != held[each]]:
            details = f"{place} Changed since: {listed(changed, _MOST_NAMED)}."
            self._bar.show_export(f"The export {name} is out of date", details, is_outdated=True)
        elif held and len(known) == len(held):
            part = f", with {len(held):,} of {len(session.names):,} sequences" * (len(held) < len(session.names))
            self._bar.show_export(f"✔ The export {name} is up to date{part}", place, is_outdated=False)
        else:
            self._bar.show_export(f"The export {name} may be out of date", place, is_outdated=True)
