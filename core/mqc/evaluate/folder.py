"""Scoring a folder of predicted maps, whichever program made them."""

import csv
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from mqc.errors import FootageError, MqcError
from mqc.evaluate.protocol import against, scored_frames
from mqc.evaluate.records import MAPS, Evaluation, SequenceResult
from mqc.export.manifest import MANIFEST_FILE, as_cell
from mqc.footage.companions import files_by_frame, folder_for
from mqc.footage.folder import FolderReader
from mqc.footage.listing import IMAGE_SUFFIXES
from mqc.footage.masks import Masks
from mqc.footage.source import Source
from mqc.footage.survey import open_reader
from mqc.imaging.picture_files import map_stretch, read_map
from mqc.progress import Job, Progress
from mqc.score.metrics import Metrics
from mqc.threads import in_order


def evaluate_folder(sources: Sequence[Source], maps: Path) -> Job[Evaluation]:
    evaluation = Evaluation(folder=maps.absolute())
    for source in sources:
        try:
            masks, stems = _masks_of(source)
            numbers = scored_frames(source, [number for number in sorted(masks.files) if not masks.is_all_void(number)])
            metrics = yield from score_maps(maps, source.name, masks, numbers, stems, alone=len(sources) == 1)
            result = SequenceResult(
                name=source.name, dataset=source.dataset or "", frames=numbers, metrics={MAPS: metrics}
            )
            evaluation.sequences.append(result)
        except MqcError as error:
            evaluation.notes.append(f"Left out: {error}")
    if not evaluation.sequences:
        raise FootageError(" ".join([f"Nothing in {maps} can be evaluated.", *evaluation.notes[:3]]))
    return evaluation


def _masks_of(source: Source) -> tuple[Masks, Sequence[str] | None]:
    """With the frames' names."""
    with closing(open_reader(source)) as reader:
        if source.masks is None:
            raise FootageError(f"{source.name} has no masks. Give them with --masks.")
        if isinstance(reader, FolderReader):
            return Masks(source.masks, reader.stems, frames=reader.files), reader.stems
        sizes = [frame.size for frame in reader.scan(0, None)]
        return Masks(source.masks, None, count=len(sizes), size=sizes[0] if sizes else None), None


def score_maps(
    root: Path, name: str, masks: Masks, numbers: Sequence[int], stems: Sequence[str] | None, *, alone: bool
) -> Job[Metrics]:
    """Every one of the source frames `numbers` must have a map: leaving out the hard ones would flatter the rest."""
    if (root / MANIFEST_FILE).is_file():
        files = _listed(root, name)
    elif folder := folder_for(root, name, IMAGE_SUFFIXES, alone=alone):
        files = files_by_frame(folder, IMAGE_SUFFIXES, stems, masks.count)
    else:
        raise FootageError(f"{root} has no folder of maps named {name}.")
    if lacking := [number for number in numbers if number not in files]:
        first = stems[lacking[0]] if stems else lacking[0]
        raise FootageError(f"{root} lacks {len(lacking)} of the maps of {name}; the first is frame {first}'s.")
    stretch = map_stretch(files.values())

    def measure(number: int) -> Metrics:
        return against(read_map(files[number], stretch), masks.annotation(number))

    measured: list[Metrics] = []
    for metrics in in_order(measure, numbers):
        yield Progress(f"Scoring the maps of {name}", len(measured), len(numbers))
        measured.append(metrics)
    return Metrics.mean(measured)


def _listed(root: Path, name: str) -> dict[int, Path]:
    """Our own outputs rename their files, and say which is whose."""
    path = root / MANIFEST_FILE
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            rows = [row for row in csv.DictReader(file) if row["sequence"] == as_cell(name)]
            found = {int(row["source_frame"]): row.get("saliency") or row["motion_saliency"] for row in rows}
        except (KeyError, ValueError, TypeError, csv.Error) as error:
            raise FootageError(f"{path} isn't a manifest as mqc writes it. Give the maps' own folder.") from error
    return {number: root / place for number, place in found.items() if place}
