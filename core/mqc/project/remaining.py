"""How far a sequence's analysis has come, told without reading its footage."""

from contextlib import closing, suppress
from dataclasses import dataclass

from mqc.cache.database import Cache
from mqc.errors import MqcError
from mqc.footage.clip import Clip
from mqc.footage.survey import open_reader
from mqc.project.catalog import Catalog, Entry
from mqc.project.paths import SequenceFiles
from mqc.project.results import Results
from mqc.project.surveys import stored_survey
from mqc.stages.maps import ColorMaps


@dataclass(frozen=True)
class Remaining:
    """How many frames still need each kind of work."""

    flows: int = 0
    color_maps: int = 0


def is_started(files: SequenceFiles) -> bool:
    """Whether any models have seen any of its frames."""
    with suppress(MqcError), closing(Cache(files.cache)) as cache:
        return cache.has_results(ColorMaps.name)
    return files.old_database.exists()


def remaining_work(files: SequenceFiles, entry: Entry, catalog: Catalog, *, compared: bool) -> Remaining:
    models = catalog.compared_models if compared else catalog.models
    with closing(open_reader(entry.source)) as reader:
        wanted = set(entry.selection.of(reader.declared_count))
        # A cache that is missing or damaged is counted as empty.
        with suppress(MqcError), closing(Cache(files.cache)) as cache:
            if survey := stored_survey(cache):
                clip = Clip(entry.source, reader, survey)
                if (survey.stamp, survey.selection) == (reader.stamp(), entry.selection):
                    wanted = set(clip.numbers)
                results = Results(cache, clip, catalog.settings, models, imports=not compared)
                done = (stage.facts() for stage in (results.flows, results.color))
                return Remaining(*(len(wanted - {clip.numbers[frame] for frame, _ in each}) for each in done))
    return Remaining(len(wanted), len(wanted))
