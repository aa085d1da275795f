"""Writing the final maps, their objects, the key frames with their pseudo-labels, and an overlay video."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from operator import call
from pathlib import Path

from mqc.analysis.engine import Engine
from mqc.analysis.segmenting import segment, segment_and_show
from mqc.errors import ProjectError
from mqc.export import manifest, object_files, verdicts
from mqc.export.destination import Destination
from mqc.export.finished import check_finished
from mqc.export.frames import frame_file
from mqc.export.labels import FinalLabels
from mqc.export.layout import Naming
from mqc.export.names import folder_names, frame_stems
from mqc.export.options import SegmentOptions
from mqc.export.origin import check_origin
from mqc.export.update import MASKS_DESCRIPTION_FILE, Changes, earlier_export
from mqc.export.video import video_file
from mqc.export.writer import versions
from mqc.imaging.arrays import Labels, Picture
from mqc.imaging.geometry import Size, resize
from mqc.imaging.regions import resize_labels
from mqc.imaging.render import tinted
from mqc.models.hub import DINOV2, SAM2
from mqc.pick.records import FrameReview, Pick
from mqc.progress import Job, Progress
from mqc.project.identity import scheme_model
from mqc.project.notices import mask_notices, notices_of
from mqc.project.output import Variant
from mqc.project.project import Project
from mqc.project.review_list import causes_of, entry_notices
from mqc.project.segment_plan import SegmentChoice, frames_for_scheme, plan_shots
from mqc.project.segments import SegmentedShot, shortfalls
from mqc.project.sequence import OpenSequence
from mqc.stages.run import Run
from mqc.threads import in_order

_COLUMNS = (
    *("sequence", "frame", "source", "source_frame", "shot", "saliency", "outcome"),
    *("offset", "picked_by", "reference", "excluded", "key_frame", "key_score", "image", "label", "objects"),
    *verdicts.COLUMNS,
)
_LARGEST_VIDEO = 1920 * 1080


@dataclass
class SegmentResult:
    folder: Path
    sequences: dict[str, Sequence[SegmentedShot]] = field(default_factory=dict)
    objects: dict[str, Sequence[int]] = field(default_factory=dict)
    """Each sequence's numbers."""
    notices: list[str] = field(default_factory=list)
    to_review: Counter[str] = field(default_factory=Counter)
    """How many frames need review, by cause."""
    changes: Changes | None = None
    """What an update of an earlier folder changed."""

    @property
    def outcome(self) -> str:
        return f"Updated {self.folder}: {self.changes}" if self.changes else f"Wrote the final masks to {self.folder}."


def write_segmentation(project: Project, folder: Path, options: SegmentOptions, engine: Engine) -> Job[SegmentResult]:
    """`project` is a reader. Closing the job early changes no folder, and the project keeps the finished shots."""
    result = SegmentResult(folder := folder.resolve())
    if earlier := earlier_export(folder):
        earlier.check(options)
        options = replace(options, sequences=earlier.sequences_with(options.sequences, project.names))
    with Destination.opened(folder, earlier, project.folder) as destination:

        def inspect(sequence: OpenSequence, _: object) -> None:
            if earlier:
                check_origin(earlier, destination.known, project.folder, sequence.clip)

        root = destination.stage
        names = yield from check_finished(
            project, options, inspect, verb="segment", notices=result.notices, report=engine.report
        )
        if earlier:
            earlier.check_covers(names)
        places = folder_names(list(names), Naming.SORTABLE)
        with (
            manifest.table(root / manifest.MANIFEST_FILE, _COLUMNS) as write_row,
            manifest.table(root / object_files.TABLE_FILE, object_files.COLUMNS) as write_object,
        ):
            for name in names:
                with project.sequence(name, engine.report) as sequence:
                    review, tools = sequence.finished_review(), engine.tools(sequence)
                    choice = SegmentChoice(options.seed, options.refine)
                    if options.adjacent:
                        job = segment(choice.runs(sequence, plan_shots(sequence, review, Variant.ADJACENT)), tools)
                    else:
                        job = segment_and_show(sequence, review, choice, tools)
                    shots = result.sequences[name] = yield from job
                    result.notices.extend(
                        [*notices_of(sequence, review), *shortfalls(name, shots), *mask_notices(sequence)]
                    )
                    writer = _MapWriter(sequence, destination, places[name], options, write_row, write_object)
                    final = FinalLabels(sequence, shots)
                    judged = verdicts.Verdicts(sequence, review, shots)
                    result.objects[name] = yield from writer.write(frames_for_scheme(sequence, review), final, judged)
                    result.to_review.update(causes_of(listed := judged.listed()))
                    result.notices.extend(entry_notices(name, listed))
                    destination.origin.add(sequence)
        described = json.dumps(_described(project, options, result), indent=2, default=str)
        (root / MASKS_DESCRIPTION_FILE).write_text(described)
        result.changes = destination.finish()
    return result


@dataclass(frozen=True)
class _MapWriter:
    sequence: OpenSequence
    destination: Destination
    place: str
    options: SegmentOptions
    write_row: Callable[[manifest.Row], None]
    write_object: Callable[[manifest.Row], None]

    def write(self, frames: Sequence[FrameReview], final: FinalLabels, judged: verdicts.Verdicts) -> Job[Sequence[int]]:
        """It returns the objects' numbers."""
        clip, place, objects = self.sequence.clip, self.place, object_files.ObjectFiles(self.sequence, final)
        stems, pairs = frame_stems(clip, Naming.SORTABLE, folder=place, dataset=""), []
        with ExitStack() as stack:
            size = clip.survey.size.with_area(min(clip.survey.size.area, _LARGEST_VIDEO), multiple=2, min_side=16)
            if self.options.overlay:
                (folder := self.destination.stage / "overlay").mkdir(exist_ok=True)
                video = video_file(folder / f"{place}.mp4", size, clip.times(), clip.survey.pixel_aspect)
                add_picture = stack.enter_context(video)
            for number, shot in enumerate(final.shots):
                run = Run(self.sequence.results.store, shot.run)
                readers = (
                    objects.reader(each, self._pick(frames[each]).offset, judged.masks.get(each))
                    for each in shot.frames
                )
                for frame, (labels, png, rows) in zip(shot.frames, in_order(call, readers), strict=True):
                    yield Progress(f"{self.sequence.name}: Writing", frame, len(clip))
                    files = {"saliency": self._put(f"saliency/{place}/{stems[frame]}.png", run.png(frame))}
                    files["objects"] = self._put(f"objects/{place}/{stems[frame]}.png", png)
                    for row in rows:
                        self.write_object(row)
                    if frame in shot.key_frames:
                        image, label = frame_file(clip, frame, ".jpg")(), run.labels.get((frame, 0))
                        files["image"] = self._put(f"key_frames/{place}/images/{stems[frame]}.jpg", image)
                        files["label"] = self._put(
                            f"key_frames/{place}/labels/{stems[frame]}.png", label.data if label else None
                        )
                        pairs.append(f"{files['image']},{files['label']}\n")
                    verdict = judged.cells(frame, frames[frame].quality)
                    self.write_row({**self._row(frames[frame], shot), "shot": number, **files, **verdict})
                    if self.options.overlay:
                        add_picture(self._overlay(frame, labels, size))
        self._put(f"key_frames/{place}/list.txt", "".join(pairs).encode())
        return objects.numbers

    def _pick(self, review: FrameReview) -> Pick:
        return (Variant.ADJACENT if self.options.adjacent else Variant.PROPOSED).pick(review)

    def _row(self, review: FrameReview, shot: SegmentedShot) -> Mapping[str, manifest.Cell]:
        clip, frame = self.sequence.clip, review.frame
        pick = self._pick(review)
        return {
            "sequence": self.sequence.name,
            "frame": frame,
            "source": clip.file(frame).name,
            "source_frame": clip.numbers[frame],
            "outcome": shot.outcome,
            "offset": None if review.excluded else pick.offset,
            "picked_by": None if review.excluded else pick.by,
            "reference": review.reference,
            "excluded": int(review.excluded),
            "key_frame": int(frame in shot.key_frames),
            "key_score": shot.key_frames.get(frame),
        }

    def _overlay(self, frame: int, labels: Labels, size: Size) -> Picture:
        return tinted(resize(self.sequence.clip.picture(frame), size), resize_labels(labels, size))

    def _put(self, relative: str, content: bytes | None) -> str:
        if content is None:
            raise ProjectError(f"{self.sequence.name} changed while it was being segmented. Try again.")
        self.destination.write(relative, content)
        return relative


def _described(project: Project, options: SegmentOptions, result: SegmentResult) -> dict[str, object]:
    return {
        "method": "the LIMS scheme" + ", refined by SAM 2" * options.refine,
        "options": asdict(options),
        "settings": asdict(project.settings),
        "models": project.catalog.models,
        "tuned_from": {
            "backbone": DINOV2.digest() or f"{DINOV2.repository}@{DINOV2.revision}",
            "decoder_sha256": scheme_model(project.settings),
        },
        "refined_by": (SAM2.digest() or f"{SAM2.repository}@{SAM2.revision}") if options.refine else None,
        "versions": versions(),
        "notices": result.notices,
        "sequences": [{"name": name} for name in result.sequences],
    }
