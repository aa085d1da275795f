"""How far a sequence's analysis has come, told without reading its footage."""

from contextlib import closing, suppress
from dataclasses import dataclass

from mqc.errors import MqcError
from mqc.footage.clip import Clip
from mqc.footage.survey import open_reader
from mqc.project.catalog import Catalog, Entry
from mqc.project.database import Database
from mqc.project.keys import analysis_keys
from mqc.project.paths import SequenceFiles
from mqc.project.results import Results


@dataclass(frozen=True)
class Remaining:
    """How many frames still need each."""

    flows: int = 0
    color_maps: int = 0


def frames_analyzed(files: SequenceFiles) -> int:
    if not files.has_database:
        return 0
    with closing(Database.current(files.database, writable=False)) as database:
        return int(database.rows("SELECT count(DISTINCT frame) FROM reference_maps")[0][0])


def remaining_work(files: SequenceFiles, entry: Entry, catalog: Catalog, *, compared: bool) -> Remaining:
    models = catalog.compared_models if compared else catalog.models
    with closing(open_reader(entry.source)) as reader:
        wanted = set(entry.selection.of(reader.declared_count))
        # A file that is missing or damaged is counted as empty.
        with suppress(MqcError), closing(Database.current(files.database, writable=False)) as database:
            if survey := database.survey():
                clip = Clip(entry.source, reader, survey)
                if (survey.stamp, survey.selection) == (reader.stamp(), entry.selection):
                    wanted = set(clip.numbers)
                keys = analysis_keys(clip, catalog.settings.working_size, models, imports=not compared)
                results = Results(database, clip.numbers, keys)
                done = results.analyzed_frames(), results.reference_areas()
                return Remaining(*(len(wanted - {clip.numbers[frame] for frame in each}) for each in done))
    return Remaining(len(wanted), len(wanted))
