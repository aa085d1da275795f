"""What people decided. No automatic step changes or deletes it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mqc.footage.clip import Clip
from mqc.marks.records import Mark, Marks
from mqc.pick.records import Pick, PickedBy
from mqc.project.database import Database
from mqc.project.stored_edits import StoredEdits, write_backup
from mqc.reference.base import Reference


@dataclass(frozen=True, kw_only=True)
class Change:
    """New values by frame, where None takes an edit back. Applying one returns the one that undoes it."""

    picks: Mapping[int, Pick | None] = field(default_factory=dict)
    auto_picks: Mapping[int, Pick | None] = field(default_factory=dict)
    excluded: Mapping[int, bool | None] = field(default_factory=dict)
    repair_off: Mapping[int, bool | None] = field(default_factory=dict)
    cuts: Mapping[int, bool | None] = field(default_factory=dict)
    """Whether a shot starts at the frame, whatever was detected."""
    thresholds: Mapping[int, float | None] = field(default_factory=dict)
    """In place of avgSM, for the shot that starts at the frame."""
    marks: Mapping[int, Marks | None] = field(default_factory=dict)
    reference: Reference | None = None
    reviewed: bool | None = None
    """Whether a person is done with the sequence."""

    @property
    def changes_what_is_flagged(self) -> bool:
        return bool(self.cuts or self.thresholds or self.marks or self.reference)


class Edits:
    """An edit names the pictures that it was made on, and applies only while the footage shows them."""

    def __init__(self, database: Database, clip: Clip, *, backup: Path, pinned: StoredEdits | None) -> None:
        """`pinned` edits are read in place of the database's."""
        self._backup, self._pinned = backup, pinned
        self._database = database
        self._clip = clip

    def picks(self) -> dict[int, Pick]:
        numbers, survey = self._clip.numbers, self._clip.survey
        return {
            frame: Pick(numbers.index(pick["partner"]) - frame, PickedBy.USER, Reference(pick["reference"]))
            for frame, pick in self._read("pick").items()
            if pick["partner"] in numbers and survey.checksum(pick["partner"]) == pick["checksum"]
        }

    def excluded(self) -> dict[int, bool]:
        return self._read("excluded")

    def repair_off(self) -> dict[int, bool]:
        return self._read("repair_off")

    def cuts(self) -> dict[int, bool]:
        return self._read("cut")

    def thresholds(self) -> dict[int, float]:
        return self._read("threshold")

    def marks(self) -> dict[int, Marks]:
        return {frame: tuple(map(Mark.from_json, marks)) for frame, marks in self._read("marks").items()}

    def reference(self) -> Reference:
        return Reference(self._choices().get("reference", Reference.COLOR))

    def reviewed(self) -> bool:
        return self._choices().get("reviewed") == "true"

    def count(self) -> int:
        """Edits stored, whether they apply or not."""
        return len(self._all().edits)

    def apply(self, change: Change) -> Change:
        """Everything but the automatic picks, which are results. Call it inside a transaction."""
        before = Change(
            picks=_at(change.picks, self.picks()),
            excluded=_at(change.excluded, self.excluded()),
            repair_off=_at(change.repair_off, self.repair_off()),
            cuts=_at(change.cuts, self.cuts()),
            thresholds=_at(change.thresholds, self.thresholds()),
            marks=_at(change.marks, self.marks()),
            reference=change.reference and self.reference(),
            reviewed=None if change.reviewed is None else self.reviewed(),
        )
        self._write("pick", {frame: pick and self._stored(frame, pick) for frame, pick in change.picks.items()})
        self._write("excluded", {frame: excluded or None for frame, excluded in change.excluded.items()})
        self._write("repair_off", {frame: off or None for frame, off in change.repair_off.items()})
        self._write("cut", change.cuts)
        self._write("threshold", change.thresholds)
        self._write("marks", {frame: [*map(asdict, marks or ())] or None for frame, marks in change.marks.items()})
        if change.reference:
            self._database.rows("REPLACE INTO choices VALUES ('reference', ?)", change.reference)
        if change.reviewed is not None:
            self._database.rows("REPLACE INTO choices VALUES ('reviewed', ?)", json.dumps(change.reviewed))
        write_backup(self._backup, self._all())
        return before

    def _all(self) -> StoredEdits:
        return self._pinned or StoredEdits.read(self._database)

    def _of_kind(self, kind: str) -> StoredEdits:
        return self._pinned or StoredEdits.read_kind(self._database, kind)

    def _choices(self) -> Mapping[str, str]:
        return self._pinned.choices if self._pinned else dict(self._database.rows("SELECT * FROM choices"))

    def _stored(self, frame: int, pick: Pick) -> dict[str, object]:
        partner, checksum = self._key(frame + pick.offset)
        return {"partner": partner, "checksum": checksum, "reference": pick.reference}

    def _read(self, kind: str) -> dict[int, Any]:
        numbers = self._clip.numbers
        return {
            numbers.index(number): json.loads(text)
            for (each, number, checksum), text in self._of_kind(kind).edits.items()
            if each == kind and number in numbers and self._clip.survey.checksum(number) == checksum
        }

    def _write(self, kind: str, values: Mapping[int, object]) -> None:
        keys = [(kind, *self._key(frame)) for frame in values]
        self._database.each("DELETE FROM edits WHERE kind = ? AND frame = ? AND checksum = ?", keys)
        rows = [(kind, *self._key(frame), json.dumps(value)) for frame, value in values.items() if value is not None]
        self._database.each("INSERT INTO edits VALUES (?, ?, ?, ?)", rows)

    def _key(self, frame: int) -> tuple[int, int]:
        return self._clip.numbers[frame], self._clip.checksum(frame)


def _at(frames: Mapping[int, object], current: Mapping[int, Any]) -> dict[int, Any]:
    return {frame: current.get(frame) for frame in frames}
