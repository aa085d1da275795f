"""How long work reports on itself."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    """0 while it is unknown."""


class Cancelled(BaseException):
    """Raised by a report to stop the work. Like KeyboardInterrupt, no `except Exception` swallows it."""


Report = Callable[[Progress], None]
"""Called between units of work. If it raises, what was finished is kept."""


def silent(progress: Progress) -> None:
    """The report that tells nobody."""


def tracked(items: Sequence[Item], stage: str, report: Report) -> Iterator[Item]:
    for done, item in enumerate(items):
        report(Progress(stage, done, len(items)))
        yield item
    report(Progress(stage, len(items), len(items)))


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
