"""The files and manifest rows of each exported frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from mqc.export.labels import FinalLabels
from mqc.export.layout import CANDIDATE_PATH, FLO_PATH, Content, Sample, Tree
from mqc.export.layouts import LAYOUTS
from mqc.export.layouts.lims import LIMS_DATASETS, lims_dataset
from mqc.export.manifest import Cell
from mqc.export.mask_formats import MaskFormat
from mqc.export.names import frame_stems, padded
from mqc.export.options import ExportOptions
from mqc.export.verdicts import Verdicts
from mqc.flow.files import flo_bytes
from mqc.footage.clip import Clip
from mqc.imaging.arrays import Flow, Labels
from mqc.imaging.picture_files import encode_image, is_plain
from mqc.imaging.render import source_flow, source_map, source_motion_map, velocity_picture
from mqc.keys import digest
from mqc.pick.records import FrameReview
from mqc.pick.review import Review
from mqc.project.output import FlowData, Output, Variant
from mqc.project.sequence import OpenSequence
from mqc.stages.stage import Tools

_RENDERING = 2
"""Raise it when the same results would give other files."""

Render = Callable[[], bytes]
"""Makes a file's content. It touches no database, so any thread may call it."""


class File(NamedTuple):
    key: str
    """Of all that its content depends on, so that an update can tell without rendering whether it is up to date."""
    prepare: Callable[[], Render]
    """Its first call reads what is needed from the project."""


def frame_file(clip: Clip, frame: int, suffix: str) -> Render:
    file = clip.file(frame)
    if file.suffix.lower() == suffix and is_plain(file):  # A copy spares a JPEG a second loss.
        return file.read_bytes
    return partial(encode_image, clip.picture(frame), suffix)  # Read now, as a video must be read in order.


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where a sequence goes in an export."""

    folder: str
    split: str
    several_splits: bool = False


@dataclass
class ExportedFrame:
    row: dict[str, Cell]
    files: dict[str, File] = field(default_factory=dict)
    candidate_rows: list[dict[str, Cell]] = field(default_factory=list)
    flow_key: str = ""
    sample: Sample | None = None
    """None if the layout's first tree lacks the frame, or its flow."""

    def attach(self, row: dict[str, Cell], column: str, path: str, file: File) -> None:
        row[column] = path
        self.files[path] = file


class _Column(NamedTuple):
    """One kind of file in one tree."""

    tree: Tree
    content: Content
    frames: set[int]


class FrameExporter:
    def __init__(
        self,
        sequence: OpenSequence,
        review: Review,
        place: Place,
        options: ExportOptions,
        tools: Tools,
        labels: FinalLabels | None = None,
    ) -> None:
        """Without `labels`, model-made masks are blank, which serves to estimate the cost."""
        self._labels = labels
        self._sequence = sequence
        self._clip = sequence.clip
        self._place = place
        self._options = options
        self._tools, self._references = tools, sequence.references
        self._dataset = options.dataset or lims_dataset(self._clip.source)
        self._layout = layout = LIMS_DATASETS[self._dataset] if options.layout == "lims" else LAYOUTS[options.layout]
        self._stems = frame_stems(self._clip, layout.naming, folder=place.folder, dataset=self._dataset)
        self._numbers = padded(self._clip.numbers)
        self.frames = options.sequence_frames(sequence, review, tools)
        self._outputs = {
            tree.column_prefix + content.value: _Column(tree, content, tree.frames_with(content, self.frames))
            for tree in options.trees_of(layout)
            for content in tree.paths
        }
        self._written = set[int]().union(*(output.frames for output in self._outputs.values()))
        self._verdicts = Verdicts(sequence, review, labels.shots if labels else None)
        # The review's shots, as a cut may have been added since.
        self._shot_numbers = {shot: number for number, shot in enumerate(review.shots)}

    def fullest_frame(self) -> int:
        """The first of the frames with the most files."""
        outputs = self._outputs.values()
        return max(range(len(self._clip)), key=lambda frame: sum(frame in output.frames for output in outputs))

    def estimated_size(self, sample: ExportedFrame) -> int:
        """Of the whole sequence, if each file is as large as the sample's of its kind."""
        counts = {sample.row.get(column): len(output.frames) for column, output in self._outputs.items()}
        return sum(len(file.prepare()()) * counts.get(path, len(self._written)) for path, file in sample.files.items())

    def export(self, frame: FrameReview) -> ExportedFrame:
        output = Output.of(self._references, frame, self._options.variant)
        exported = ExportedFrame(self._row(output))
        if frame.frame not in self._written:
            return exported
        exported.row["score"] = output.score(self._tools)
        self._add_outputs(exported, output)
        exported.sample, exported.flow_key = self._sample(frame.frame), output.short_key
        for offset in sorted({output.offset, *frame.offsets}) if self._options.candidates else ():
            self._add_candidate(exported, Output(self._references, frame, Variant.ADJACENT, offset), output.offset)
        return exported

    def _row(self, output: Output) -> dict[str, Cell]:
        frame, pick = output.frame, output.variant.pick(output.frame)
        return {
            "sequence": self._sequence.name,
            "frame": frame.frame,
            "source": self._clip.file(frame.frame).name,
            "source_frame": self._clip.numbers[frame.frame],
            "shot": self._shot_numbers[frame.shot],
            "adjacent_score": frame.adjacent_score,
            "avg_sm": frame.avg_sm,
            "low_quality": int(frame.low_quality),
            "offset": pick.offset,
            "score": frame.score_of(pick.offset),
            "picked_by": pick.by,
            "reference": pick.reference,
            "unresolved": frame.unresolved if frame.left_unresolved else None,
            "threshold": frame.threshold,
            "score_reference": frame.reference,
            "excluded": int(frame.frame in self.frames.excluded),
            "split": self._place.split,
            "repaired": int(output.outline is not None),
            "outline": output.outline,
            "marked_motion": int(output.selects_motion),
            **self._verdicts.cells(frame.frame, output.quality(self._tools)),
        }

    def _add_outputs(self, exported: ExportedFrame, output: Output) -> None:
        frame, data = output.frame.frame, cache(partial(output.required, self._tools))

        @cache  # Two trees may hold the same file.
        def file_of(content: Content, suffix: str, mask_format: MaskFormat) -> File:
            match content:
                case Content.IMAGE:
                    return self._file(frame, content, None, partial(frame_file, self._clip, frame, suffix))
                case Content.MASK:
                    key, reader = self._mask(frame)
                    return self._file(frame, content, key, lambda: partial(_formatted, mask_format, reader()))
                case Content.COLOR_SALIENCY:
                    return self._file(frame, content, self._sequence.results.color.key, partial(self._color_map, frame))
                case _:
                    return self._flow_file(output, data, content, suffix)

        for column, (tree, content, frames) in self._outputs.items():
            if frame in frames:
                path = self._path(tree.paths[content], frame)
                exported.files[path] = file_of(content, PurePosixPath(path).suffix, tree.mask_format)
                if content != Content.MASK or frame in self.frames.masked:  # A blank stand-in is no mask.
                    exported.row[column] = path
                if (content == Content.MASK or self._layout.instances) and frame in self.frames.masked:
                    exported.row["mask_origin"] = "model" if frame in self.frames.model_made else "true"
        if self._options.flo:
            vectors = self._flow_file(output, data, Content.FLO, ".flo")
            exported.attach(exported.row, Content.FLO.value, self._path(FLO_PATH, frame), vectors)

    def _sample(self, frame: int) -> Sample | None:
        tree, describe = self._layout.trees[0], self._layout.instances
        columns = (tree.column_prefix + content.value for content in tree.paths if content != Content.MASK)
        if any(frame not in self._outputs[column].frames for column in columns):
            return None
        paths = {content: self._path(template, frame) for content, template in tree.paths.items()}
        instances = describe(self._mask(frame)[1]()()) if describe else None
        return Sample(self._place.folder, self._clip.numbers[frame], self._clip.survey.size, paths, instances)

    def _add_candidate(self, exported: ExportedFrame, output: Output, picked: int) -> None:
        (frame, offset), data = output.place, cache(partial(output.required, self._tools))
        row: dict[str, Cell] = {"sequence": self._sequence.name, "frame": frame, "offset": offset}
        row |= {"score": output.score(self._tools), "picked": int(offset == picked)}
        suffixes = {Content.FLOW_PICTURE: ".jpg", Content.MOTION_SALIENCY: ".png"}
        for content, suffix in (suffixes | ({Content.FLO: ".flo"} if self._options.flo else {})).items():
            path = self._path(CANDIDATE_PATH + suffix, frame, offset)
            exported.attach(row, content.value, path, self._flow_file(output, data, content, suffix))
        exported.candidate_rows.append(row)

    def _file(self, frame: int, content: Content, made_from: object, prepare: Callable[[], Render]) -> File:
        picture = self._clip.contents(frame, frame), self._clip.survey.decoding
        return File(digest(_RENDERING, content.value, picture, made_from), cache(lambda: cache(prepare())))

    def _mask(self, frame: int) -> tuple[object, Callable[[], Callable[[], Labels]]]:
        """What it is made from, and how to prepare reading it."""
        clip = self._clip
        if clip.masks and frame in self.frames.masked and frame not in self.frames.model_made:
            return clip.masks.stamp, lambda: lambda: clip.fitted_mask(frame).astype(np.uint16)
        if self._labels and frame in self.frames.model_made:
            return self._labels.key(frame), partial(self._labels.reader, frame)
        return None, lambda: lambda: np.zeros(clip.survey.size.shape, np.uint16)

    def _color_map(self, frame: int) -> Render:
        color_map = self._sequence.results.color.required(self._tools, frame)
        return lambda: encode_image(source_map(color_map, self._clip.survey), ".png")

    def _flow_file(self, output: Output, data: Callable[[], FlowData], content: Content, suffix: str) -> File:
        offset = 1 if self._options.raw else output.offset
        without_camera = content == Content.FLOW_PICTURE and not self._options.camera

        def render(loaded: FlowData) -> bytes:
            if content == Content.MOTION_SALIENCY:
                return encode_image(source_motion_map(loaded.motion_map, self._clip.survey), suffix)
            flow = source_flow(_less_camera(loaded.flow()) if without_camera else loaded.flow(), self._clip.survey)
            if content == Content.FLOW_PICTURE:
                return encode_image(velocity_picture(flow, offset), suffix)
            return flo_bytes(flow / np.float32(offset or 1))

        return self._file(
            output.frame.frame, content, (output.key, offset, without_camera), lambda: partial(render, data())
        )

    def _path(self, template: str, frame: int, offset: int = 0) -> str:
        return template.format(
            dataset=self._dataset,
            split=self._place.split,
            split_folder=f"{self._place.split}/" if self._place.several_splits else "",
            sequence=self._place.folder,
            stem=self._stems[frame],
            next_stem=self._stems[min(frame + 1, len(self._stems) - 1)],
            number=self._numbers[frame],
            offset=offset,
        )


def _less_camera(flow: Flow) -> Flow:
    from mqc.flow.camera import camera_flow  # Late, as it imports torch.

    return flow - camera_flow(flow)


def _formatted(mask_format: MaskFormat, read: Callable[[], Labels]) -> bytes:
    return mask_format(read())
