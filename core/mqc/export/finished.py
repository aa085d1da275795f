"""Which sequences go into an export or a segmentation."""

from collections.abc import Callable
from typing import TypeVar

from mqc.errors import ExportError, MqcError
from mqc.export.options import ExportOptions, SegmentOptions
from mqc.pick.review import Review
from mqc.progress import Job, Progress, Report
from mqc.project.project import Project
from mqc.project.sequence import OpenSequence

Found = TypeVar("Found")


def check_finished(
    project: Project,
    options: ExportOptions | SegmentOptions,
    inspect: Callable[[OpenSequence, Review], Found],
    *,
    verb: str,
    notices: list[str],
    report: Report,
) -> Job[dict[str, Found]]:
    """What `inspect` finds in each finished sequence. It comes first, so that a bad last one wastes no work."""
    wanted = list(dict.fromkeys(project.entry(name).source.name for name in options.sequences)) or project.names
    found = {}
    for done, name in enumerate(wanted):
        yield Progress("Checking", done, len(wanted))
        try:
            with project.sequence(name, report) as sequence:
                found[name] = inspect(sequence, sequence.finished_review())
        except MqcError as error:
            if not options.skip_unfinished:
                others = f" To {verb} the rest without it, use --skip-unfinished." * (len(wanted) > 1)
                raise ExportError(f"{error}{others}") from error
            notices.append(f"Left out: {error}")
    if not found:
        raise ExportError(f"{project.folder} has no finished sequence to {verb}.")
    yield Progress("Checking", len(wanted), len(wanted))
    return found
