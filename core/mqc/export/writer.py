"""Planning an export, then writing it."""

import json
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from mqc.cost import Cost
from mqc.errors import ExportError, MqcError
from mqc.export import manifest
from mqc.export.frames import ExportedFrame, FrameExporter
from mqc.export.layouts import LAYOUTS
from mqc.export.names import folder_names
from mqc.export.options import ExportOptions
from mqc.export.staging import check_target, staged
from mqc.files import free_bytes
from mqc.pick.review import Review
from mqc.pipeline.engine import Compute
from mqc.progress import Progress, Report, tracked
from mqc.project.project import Project
from mqc.project.sequence import OpenSequence
from mqc.saliency.dinov2 import REPOSITORY, REVISION
from mqc.threads import in_order, thread_count
from mqc.zoo import DINO

DESCRIPTION_FILE = "export.json"
_PACKAGES = ("mqc-gui", "torch", "transformers", "numpy", "av", "opencv-python", "torchvision", "ptlflow")
_REPAIRED_FLOW = (
    "A flow whose offset isn't 1 is a motion cue over that many frames, not a correspondence to the next frame."
)


@dataclass(kw_only=True)
class ExportPlan:
    folder: Path
    options: ExportOptions
    reviews: dict[str, Review] = field(default_factory=dict)
    """The picks as they stood when the plan was made. These are what is written."""
    notices: list[str] = field(default_factory=list)
    cost: Cost


def plan_export(project: Project, folder: Path, options: ExportOptions, compute: Compute, report: Report) -> ExportPlan:
    """Checks everything that can be checked first, and measures the cost on a frame of each sequence."""
    folder = folder.resolve()
    check_target(folder)
    reviews: dict[str, Review] = {}
    notices: list[str] = []
    seconds = size = 0.0
    for name in tracked(
        [project.entry(name).source.name for name in options.sequences] or project.names, "Checking", report
    ):
        try:
            with project.sequence(name, report) as sequence:
                review = sequence.finished_review()
                exporter = FrameExporter(sequence, "sample", options, compute)
                kept = next((frame for frame in review.frames if not frame.excluded), review.frames[0])
                exporter.export(kept)  # The first call may load models.
                start = time.perf_counter()
                sample = exporter.export(kept)
                gathered = time.perf_counter()
                size += sum(len(render()) for render in sample.files.values()) * len(review.frames)
                seconds += (gathered - start + (time.perf_counter() - gathered) / thread_count()) * len(review.frames)
                notices += [*sequence.notices(review), *_pick_notices(name, review, options)]
                reviews[name] = review
        except MqcError as error:
            if not options.skip_unfinished:
                others = " To export the rest without it, use --skip-unfinished." * (len(project.names) > 1)
                raise ExportError(f"{error}{others}") from error
            notices.append(f"Left out: {error}")
    if not reviews:
        raise ExportError(f"{project.folder} has no finished sequence to export.")
    frames = sum(len(review.frames) for review in reviews.values())
    cost = Cost(frames=frames, seconds=seconds, size=round(size), free=free_bytes(folder))
    if not cost.fits:
        raise ExportError(f"There isn't room for {folder}. {cost}")
    return ExportPlan(folder=folder, options=options, reviews=reviews, notices=notices, cost=cost)


def _pick_notices(name: str, review: Review, options: ExportOptions) -> Iterator[str]:
    if (unapplied := review.summary().unapplied) and not options.adjacent:
        yield f"{name}: {unapplied} proposals aren't applied, so they aren't in the export."
    if (excluded := sum(frame.excluded for frame in review.frames)) and not LAYOUTS[options.layout].allows_gaps:
        yield f"{name}: this layout allows no gaps, so {excluded} excluded frames are written and only marked."


def write_export(project: Project, plan: ExportPlan, compute: Compute) -> Generator[Progress]:
    """Closing the iterator early leaves nothing behind."""
    folders = folder_names(list(plan.reviews), LAYOUTS[plan.options.layout].naming)
    described = []
    done = 0
    with staged(plan.folder) as root, ExitStack() as tables:
        write_row = tables.enter_context(manifest.table(root / manifest.MANIFEST_FILE, manifest.MANIFEST_COLUMNS))
        if plan.options.candidates:
            candidates = manifest.table(root / manifest.CANDIDATES_FILE, manifest.CANDIDATE_COLUMNS)
            write_candidate = tables.enter_context(candidates)
        for name, review in plan.reviews.items():
            with project.sequence(name) as sequence:
                exporter = FrameExporter(sequence, folders[name], plan.options, compute)
                # Closing waits for the files in flight, before the folder is removed.
                written = tables.enter_context(
                    closing(in_order(partial(_write_files, root), map(exporter.export, review.frames)))
                )
                for exported in written:
                    yield Progress("Exporting", done, plan.cost.frames)
                    write_row(exported.row)
                    for row in exported.candidate_rows:
                        write_candidate(row)
                    done += 1
                described.append(_describe_sequence(sequence, folders[name]))
        description = _describe(project, plan) | {"sequences": described}
        (root / DESCRIPTION_FILE).write_text(json.dumps(description, indent=2, default=str))


def _write_files(root: Path, exported: ExportedFrame) -> ExportedFrame:
    for path, render in exported.files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with (root / path).open("xb") as file:  # Two names must never meet, even on a disk that ignores case.
            file.write(render())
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
    return {
        "options": asdict(plan.options),
        "flow_unit": raw if plan.options.raw else velocity,
        "flow_note": _REPAIRED_FLOW,
        "flow_picture": "the Middlebury wheel, scaled by each picture's largest magnitude",
        "settings": asdict(project.settings),
        "models": {
            **project.catalog.models,
            **({"color_backbone": f"{REPOSITORY}@{REVISION}"} if project.settings.color_model == DINO else {}),
        },
        "versions": versions(),
        "notices": plan.notices,
    }


def _describe_sequence(sequence: OpenSequence, folder: str) -> dict[str, object]:
    survey = sequence.clip.survey
    return {
        "name": sequence.name,
        "folder": folder,
        "frames": len(sequence.clip),
        "adjacent_flows": sequence.flow_name,
        "size": survey.size._asdict(),
        "analyzed_area": survey.crop._asdict(),
        "shot_starts": [shot.start for shot in sequence.shots()],
        **asdict(survey.selection),
    }
