"""The survey that a sequence's cache holds of its footage."""

from contextlib import ExitStack

from mqc.cache.database import Cache
from mqc.errors import ProjectError
from mqc.footage.clip import Clip
from mqc.footage.survey import Survey, open_reader, take_survey
from mqc.progress import Report
from mqc.project.catalog import Entry

_NOTE = "survey"


def stored_survey(cache: Cache) -> Survey | None:
    noted = cache.note(_NOTE)
    return Survey.from_json(noted) if noted else None


def save_survey(cache: Cache, survey: Survey) -> None:
    cache.set_note(_NOTE, survey.to_json())


def open_clip(entry: Entry, cache: Cache, report: Report, *, writable: bool) -> Clip:
    """Reads the footage through if it is new or has changed."""
    stored = survey = stored_survey(cache)
    with ExitStack() as stack:
        reader = open_reader(entry.source, stored)
        stack.callback(reader.close)
        if survey is None or survey.stamp != reader.stamp() or survey.selection != entry.selection:
            survey = take_survey(entry.source, reader, entry.selection, report)
            if writable:
                save_survey(cache, survey)
            elif stored and stored.selection == survey.selection and stored.checksums != survey.checksums:
                raise ProjectError(f"{entry.source.path} has changed since it was analyzed. Run it again.")
        stack.pop_all()
    return Clip(entry.source, reader, survey)
