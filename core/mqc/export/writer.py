"""Planning an export, then writing it."""

import json
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from itertools import product
from pathlib import Path
from typing import NamedTuple

from mqc.analysis.engine import Engine
from mqc.cost import Cost
from mqc.errors import ExportError
from mqc.export import manifest
from mqc.export.destination import Destination
from mqc.export.finished import check_finished
from mqc.export.frames import ExportedFrame, FrameExporter, Place
from mqc.export.labels import FinalLabels, final_labels, shown_and_lacking
from mqc.export.layout import Content, Layout, Sample
from mqc.export.layouts import LAYOUTS
from mqc.export.names import folder_names, split_names
from mqc.export.options import ExportOptions, Labels
from mqc.export.origin import Origin, check_origin
from mqc.export.splits import SequenceFrames, assign_splits
from mqc.export.update import DESCRIPTION_FILE, Changes, EarlierExport, earlier_export
from mqc.files import free_bytes
from mqc.footage.source import TRAIN
from mqc.models.hub import DINOV2
from mqc.pick.review import Review
from mqc.progress import Job, Progress, Report, finish
from mqc.project.diagnoses import diagnoses_of
from mqc.project.export_inputs import export_inputs
from mqc.project.notices import mask_notices, notices_of
from mqc.project.project import Project
from mqc.project.review_list import ListedFrame, entry_notices, listed_frames
from mqc.project.segments import shortfalls, shown
from mqc.project.sequence import OpenSequence
from mqc.settings import DINO
from mqc.stages.stage import Tools
from mqc.threads import in_order, thread_count

_PACKAGES = ("mqc-gui", "torch", "transformers", "numpy", "av", "opencv-python", "torchvision", "ptlflow")
_OFFSET_NOTE = (
    "A flow whose offset isn't 1 is a motion cue over that many frames, not a correspondence to the next frame."
)
_DENOISING_NOTE = "In a flow by DIS, pixels that can't tell their own motion have the camera's."
_REPAIR_NOTE = "A repaired flow has seen the map that the manifest names as its outline, but never a true mask."
_MASK_NOTE = (
    "A mask whose origin is `model` in the manifest is a final mask. It is model-labelled, and not ground truth."
)
_QUALITY_NOTE = "`quality` and `mask_quality` are a model's estimates of the true S-measure and J, and no measurements."
_SEGMENTING_OVER_ANALYSIS = 3


@dataclass(kw_only=True)
class ExportPlan:
    folder: Path
    options: ExportOptions
    reviews: dict[str, Review] = field(default_factory=dict)
    """The picks as they stood when the plan was made. These are what is written."""
    frames: dict[str, SequenceFrames] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    cost: Cost
    earlier: EarlierExport | None = None
    """The export that it updates."""
    changes: Changes | None = None
    """Once an update is written."""

    @property
    def outcome(self) -> str:
        if self.changes:
            return f"Updated {self.folder}: {self.changes}"
        return f"Exported {self.cost.frames:,} frames to {self.folder}."


def plan_export(project: Project, folder: Path, options: ExportOptions, engine: Engine, report: Report) -> ExportPlan:
    """Checks everything that can be checked first, and measures the cost on a frame of each changed sequence."""
    folder = folder.resolve()
    if earlier := earlier_export(folder):
        if isinstance(earlier.options, ExportOptions):
            options = options.over(earlier.options)
        earlier.check(options)
        options = replace(options, sequences=earlier.sequences_with(options.sequences, project.names))
    notices: list[str] = []
    known = Origin.read(folder)
    has_same_options = earlier and replace(earlier.options, sequences=options.sequences) == options

    def inspect(sequence: OpenSequence, review: Review) -> _Measured:
        if earlier:
            check_origin(earlier, known, project.folder, sequence.clip)
        if has_same_options and known and known.inputs.get(sequence.name) == export_inputs(sequence):
            measured = _Measured(review, options.sequence_frames(sequence, review, engine.tools(sequence)), 0, 0)
        else:
            measured = _measure(sequence, review, options, engine)
        notices.extend([*notices_of(sequence, review), *_pick_notices(sequence.name, review, options)])
        if dropped := len(measured.frames.excluded) - sum(frame.excluded for frame in review.frames):
            notices.append(f"{sequence.name}: {dropped:,} frames are under the least quality, and count as excluded.")
        if review.summary().to_review:
            notices.extend(entry_notices(sequence.name, _listed(sequence, review)))
        notices.extend(_label_notices(sequence, review) if options.labels != Labels.TRUE else ())
        return measured

    found = finish(check_finished(project, options, inspect, verb="export", notices=notices, report=report), report)
    if earlier:
        earlier.check_covers(found)
    reviews = {name: each.review for name, each in found.items()}
    frames = {name: each.frames for name, each in found.items()}
    seconds, size = sum(each.seconds for each in found.values()), sum(each.size for each in found.values())
    count = sum(each.count for each in frames.values())
    cost = Cost(frames=count, seconds=seconds, size=size, free=free_bytes(folder))
    if not cost.fits:
        raise ExportError(f"There isn't room for {folder}. {cost}")
    layout = LAYOUTS[options.layout]
    places = _places(frames, layout)
    notices += _split_notices(frames, places, layout)
    if held := [text for text in layout.not_in_paths if text in str(folder)]:
        notices.append(
            f"The {options.layout} loader replaces {held[0]!r} in any path, so move {folder} before you train."
        )
    return ExportPlan(
        folder=folder,
        options=options,
        reviews=reviews,
        frames=frames,
        places=places,
        notices=notices,
        cost=cost,
        earlier=earlier,
    )


def _listed(sequence: OpenSequence, review: Review) -> list[ListedFrame]:
    return listed_frames(sequence.name, review.frames, diagnoses_of(sequence.references, review.frames))


class _Measured(NamedTuple):
    review: Review
    frames: SequenceFrames
    seconds: float
    size: int


def _measure(sequence: OpenSequence, review: Review, options: ExportOptions, engine: Engine) -> _Measured:
    exporter = FrameExporter(sequence, review, Place(folder="sample", split=TRAIN), options, engine.tools(sequence))
    frame = review.frames[exporter.fullest_frame()]
    _prepared(exporter.export(frame))  # The first call may load models.
    start = time.perf_counter()
    _prepared(sample := exporter.export(frame))
    gathered = time.perf_counter()
    size = exporter.estimated_size(sample)
    seconds = gathered - start + (time.perf_counter() - gathered) / thread_count()
    seconds *= len(review.frames)
    if exporter.frames.model_made and shown_and_lacking(sequence, review)[1]:
        seconds += _SEGMENTING_OVER_ANALYSIS * (sequence.results.seconds() or 0)
    return _Measured(review, exporter.frames, seconds, size)


def _places(frames: Mapping[str, SequenceFrames], layout: Layout) -> dict[str, Place]:
    folders = folder_names(list(frames), layout.naming, layout.not_in_names + layout.not_in_paths)
    splits = assign_splits(frames, needs_masks=layout.needs_masks)
    names = split_names(sorted(set(splits.values())), layout)
    return {
        name: Place(folder=folders[name], split=names[splits[name]], several_splits=len(names) > 1) for name in frames
    }


def _pick_notices(name: str, review: Review, options: ExportOptions) -> Iterator[str]:
    if (unapplied := review.summary().unapplied) and not options.adjacent:
        yield f"{name}: {unapplied} proposals aren't applied, so they aren't in the export."


def _label_notices(sequence: OpenSequence, review: Review) -> Iterator[str]:
    yield from mask_notices(sequence)
    if shown(sequence.results.store) and any(not plan.edited for plan in shown_and_lacking(sequence, review)[1]):
        yield f"{sequence.name} has changed since it was segmented, so it is segmented again. Look at the new masks."


def _split_notices(frames: Mapping[str, SequenceFrames], places: Mapping[str, Place], layout: Layout) -> Iterator[str]:
    for name, each in frames.items():
        if each.model_made and each.in_test_split:
            yield f"{name}: {len(each.model_made)} masks in the split {each.split} are model-made. Don't score on them."
    for name, each in frames.items() if layout.needs_masks else ():
        if not each.masked:
            yield f"{name} has no masks, so it is exported for inference only, in the split {places[name].split}."
        elif unmasked := each.count - len(each.masked):
            yield f"{name}: {unmasked} frames have no mask, so they are left out of training and scoring."
        if any(each.excluded & set(tree.frames(each)) for tree in layout.trees if Content.IMAGE in tree.paths):
            yield f"{name}: excluded frames are kept for testing only."
        if 0 < len((tree := layout.trees[0]).frames(each)) < tree.least_frames:
            yield f"{name} is left out, as the trainer needs {tree.least_frames} frames of a sequence."
    for split in layout.required_splits:
        if all(place.split != split for place in places.values()):
            yield f"The split {split} is empty, as no exported sequence is in it."


def write_export(project: Project, plan: ExportPlan, engine: Engine) -> Generator[Progress]:
    """Closing the iterator early leaves nothing behind and an earlier export as it was, and never raises."""
    with Destination.opened(plan.folder, plan.earlier, project.folder) as destination:
        yield from _write_all(project, plan, engine, destination)
        plan.changes = destination.finish()


def _write_all(project: Project, plan: ExportPlan, engine: Engine, destination: Destination) -> Iterator[Progress]:
    layout, root = LAYOUTS[plan.options.layout], destination.stage
    described = []
    samples: dict[str, list[Sample]] = {split: [] for split in layout.required_splits}
    done = 0
    with ExitStack() as tables:
        columns = list(dict.fromkeys([*manifest.MANIFEST_COLUMNS, *layout.columns]))
        write_row = tables.enter_context(manifest.table(root / manifest.MANIFEST_FILE, columns))
        if plan.options.candidates:
            candidates = manifest.table(root / manifest.CANDIDATES_FILE, manifest.CANDIDATE_COLUMNS)
            write_candidate = tables.enter_context(candidates)
        for name, review in plan.reviews.items():
            with project.sequence(name) as sequence:
                tools, flow_keys = engine.tools(sequence), []
                labels = (yield from _final_labels(sequence, plan, tools)) if plan.frames[name].model_made else None
                exporter = FrameExporter(sequence, review, plan.places[name], plan.options, tools, labels)
                if exporter.frames != plan.frames[name]:
                    raise ExportError(f"The frames or masks of {name} changed while the export waited. Export again.")
                outdated = (_prepared(exporter.export(frame), destination) for frame in review.frames)
                files = in_order(partial(_write_files, destination), outdated)
                with closing(files):  # Closing waits for the files in flight, before the folder is removed.
                    for exported in files:
                        yield Progress("Exporting", done, plan.cost.frames)
                        write_row(exported.row)
                        flow_keys.append(exported.flow_key)
                        for row in exported.candidate_rows:
                            write_candidate(row)
                        if exported.sample:
                            samples.setdefault(plan.places[name].split, []).append(exported.sample)
                        done += 1
                described.append(_describe_sequence(sequence, review, plan.places[name]))
                destination.origin.add(sequence, flow_keys)
    _write_splits(destination, layout, samples)
    description = _describe(project, plan) | {"sequences": described}
    (root / DESCRIPTION_FILE).write_text(json.dumps(description, indent=2, default=str))


def _final_labels(sequence: OpenSequence, plan: ExportPlan, tools: Tools) -> Job[FinalLabels]:
    """A control set gets the same labels, so that only its flows differ."""
    labels = yield from final_labels(sequence, plan.reviews[sequence.name], tools)
    plan.notices[:0] = shortfalls(sequence.name, labels.shots)
    return labels


def _write_splits(destination: Destination, layout: Layout, samples: Mapping[str, Sequence[Sample]]) -> None:
    for split, folder in product(samples, layout.split_folders):
        (destination.stage / folder.format(split=split)).mkdir(parents=True, exist_ok=True)
    for path, text in layout.index(samples).items() if layout.index else ():
        destination.write(path, text.encode())


def _prepared(exported: ExportedFrame, destination: Destination | None = None) -> ExportedFrame:
    """Without the files that the `destination` keeps. The others are read from the project, on this thread."""
    for path, file in list(exported.files.items()):
        if destination and destination.keeps(path, file.key):
            del exported.files[path]
        else:
            file.prepare()
    return exported


def _write_files(destination: Destination, exported: ExportedFrame) -> ExportedFrame:
    for path, file in exported.files.items():
        destination.write(path, file.prepare()(), file.key)
    return exported


def versions() -> dict[str, str]:
    found = {}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def _describe(project: Project, plan: ExportPlan) -> dict[str, object]:
    velocity = "source pixels per exported frame: the displacement divided by the offset"
    raw = "source pixels, from the frame to the exported frame that is `offset` away"
    backbone = project.catalog.models.get("backbone", f"{DINOV2.repository}@{DINOV2.revision}")
    return {
        "options": asdict(plan.options),
        "flow_unit": raw if plan.options.raw else velocity,
        "flow_note": _OFFSET_NOTE,
        "denoising_note": _DENOISING_NOTE,
        "repair_note": _REPAIR_NOTE,
        "mask_note": _MASK_NOTE,
        "quality_note": _QUALITY_NOTE,
        "flow_picture": "the Middlebury wheel, scaled by each picture's largest magnitude but for a few wild vectors",
        "settings": asdict(project.settings),
        "models": {
            **project.catalog.models,
            **({"color_backbone": backbone} if project.settings.color_model == DINO else {}),
        },
        "versions": versions(),
        "notices": plan.notices,
    }


def _describe_sequence(sequence: OpenSequence, review: Review, place: Place) -> dict[str, object]:
    survey = sequence.clip.survey
    return {
        "name": sequence.name,
        "folder": place.folder,
        "split": place.split,
        "frames": len(sequence.clip),
        "adjacent_flows": sequence.results.flow_name,
        "size": survey.size._asdict(),
        "analyzed_area": survey.crop._asdict(),
        "shot_starts": [shot.start for shot in review.shots],
        **asdict(survey.selection),
    }
