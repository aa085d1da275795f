"""How long work reports on itself."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")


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


Job = Generator[Progress, None, Result]
"""Long work in steps. Wherever it yields, it can be stopped, or wait for a more urgent job."""


def silent(progress: Progress) -> None:
    """The report that tells nobody."""


def once(work: Callable[[], Result]) -> Job[Result]:
    """A job of a single step."""
    yield from ()
    return work()


def finish(job: Job[Result], report: Report) -> Result:
    """Runs a job to its end, here and now."""
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as end:
                return cast(Result, end.value)
            report(progress)


def tracked(items: Sequence[Item], stage: str, report: Report) -> Iterator[Item]:
    for done, item in enumerate(items):
        report(Progress(stage, done, len(items)))
        yield item
    report(Progress(stage, len(items), len(items)))


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def listed(items: Sequence[object], most: int = 12) -> str:
    """For a message."""
    return ", ".join(map(str, items[:most])) + f" and {len(items) - most:,} more" * (len(items) > most)


def timed(job: Job[Result]) -> Job[tuple[Result, float]]:
    """Also gives its seconds, without the time that other jobs take wherever it yields."""
    seconds = 0.0
    with closing(job):
        while True:
            start = time.perf_counter()
            try:
                progress = next(job)
            except StopIteration as end:
                return end.value, seconds + time.perf_counter() - start
            seconds += time.perf_counter() - start
            yield progress
