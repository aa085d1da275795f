"""The numbers and names that people gave. Masks are kept under the number that an object began with."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

REMOVED = 0
NO_END = 2**31


class Renumbering(NamedTuple):
    """Removing, ending, merging and splitting are all this: on some source frames, one number becomes another."""

    old: int
    new: int
    start: int = 0
    stop: int = NO_END


@dataclass(frozen=True)
class Numbering:
    changes: tuple[Renumbering, ...] = ()
    """In the order in which they were made."""
    names: Mapping[int, str] = field(default_factory=dict)

    def number(self, first_number: int, source_frame: int) -> int:
        number = first_number
        for change in self.changes:
            if number == change.old and change.start <= source_frame < change.stop:
                number = change.new
        return number

    @property
    def used(self) -> set[int]:
        return {*self.names, *(number for change in self.changes for number in change[:2])} - {REMOVED}

    def with_changes(self, *changes: Renumbering) -> "Numbering":
        return replace(self, changes=(*self.changes, *changes))

    def with_name(self, number: int, name: str) -> "Numbering":
        return replace(self, names={key: each for key, each in {**self.names, number: name}.items() if each})

    def to_json(self) -> dict[str, Any] | None:
        stored = {"changes": [list(each) for each in self.changes], "names": [*map(list, self.names.items())]}
        return stored if self.changes or self.names else None

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Numbering":
        """It raises KeyError, ValueError or TypeError on anything else."""
        changes = tuple(Renumbering(*map(int, each)) for each in stored["changes"])
        return cls(changes, {int(number): str(name) for number, name in stored["names"]})
