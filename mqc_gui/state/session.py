"""The open project, the sequence on show, and its latest snapshot."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QObject, Signal

from mqc.project.overview import Overview
from mqc.project.project import Project
from mqc.view.snapshot import Snapshot


class Session(QObject):
    opened = Signal()
    """Another project is open, or none."""
    leaving = Signal()
    """The project is about to be closed."""
    selected = Signal()
    """The snapshot is gone, and the next may be of other frames."""
    refreshed = Signal()
    loaded = Signal()
    """The first snapshot after a selection or a reload is in."""
    summarized = Signal(object)
    """With what was recorded."""
    export_read = Signal()
    failed = Signal(str, str)
    """A message for the user, and its details."""
    noticed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.project: Project | None = None
        self.name = ""
        self.snapshot: Snapshot | None = None
        self.overviews: dict[str, Overview] = {}
        self.exported_flows: Mapping[str, Sequence[str]] = {}
        """By sequence and frame, the keys of those in the last export's folder."""
        self._told: set[str] = set()

    @property
    def names(self) -> list[str]:
        return self.project.names if self.project else []

    def finished(self) -> dict[str, Overview]:
        """The sequences whose analysis is complete, in the project's order."""
        return {name: each for name in self.names if (each := self.overviews.get(name)) and each.summary.complete}

    def set_project(self, project: Project | None, name: str) -> None:
        self.leaving.emit()
        self.project, self.name, self.snapshot, self.overviews = project, name, None, {}
        self._told.clear()
        self.opened.emit()
        while project and project.notices:
            self.noticed.emit(project.notices.pop())

    def set_sequence(self, name: str) -> None:
        self.name, self.snapshot = name, None
        self.selected.emit()

    def set_snapshot(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.record({self.name: snapshot.overview})
        self.refreshed.emit()
        for notice in snapshot.notices:
            if notice not in self._told:
                self._told.add(notice)
                self.noticed.emit(notice)

    def amend_snapshot(self, snapshot: Snapshot) -> None:
        """With one whose overview and notices are the same."""
        self.snapshot = snapshot
        self.refreshed.emit()

    def set_exported_flows(self, keys: Mapping[str, Sequence[str]]) -> None:
        self.exported_flows = keys
        self.export_read.emit()

    def record(self, outcomes: Mapping[str, Overview | str | None]) -> None:
        """Each sequence's overview, or why it failed, or None if it is new."""
        for name, each in outcomes.items():
            if isinstance(each, Overview):
                self.overviews[name] = each
            else:
                self.overviews.pop(name, None)
        self.summarized.emit(outcomes)
