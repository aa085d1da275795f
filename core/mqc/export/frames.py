"""The files and manifest rows of each exported frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from mqc.analysis.engine import Engine
from mqc.export.labels import FinalLabels
from mqc.export.layout import Content, Tree
from mqc.export.layouts import CANDIDATE_PATH, FLO_PATH, LAYOUTS, LIMS_DATASETS, lims_dataset
from mqc.export.manifest import Cell
from mqc.export.mask_formats import MaskFormat
from mqc.export.names import frame_stems, padded
from mqc.export.options import ExportOptions
from mqc.flow.files import flo_bytes
from mqc.footage.clip import Clip
from mqc.imaging.arrays import Flow, Map
from mqc.imaging.picture_files import encode_image, is_plain
from mqc.imaging.render import source_flow, source_map, source_motion_map, velocity_picture
from mqc.pick.records import FrameReview, Pick, PickedBy
from mqc.pick.review import Review
from mqc.project.codec import unpack_flow
from mqc.project.sequence import OpenSequence
from mqc.reference.kinds import REFERENCES


class CandidateData(NamedTuple):
    flow: Callable[[], Flow]
    """Unpacking is slow, so it waits to be asked."""
    motion_map: Map
    score: float


def candidate_data(
    sequence: OpenSequence, frame: FrameReview, offsets: Sequence[int], engine: Engine
) -> dict[int, CandidateData]:
    """What is stored wins, as that is what was reviewed."""
    flows = {offset: sequence.results.packed_flow(frame.frame, offset) for offset in offsets}
    maps = {offset: sequence.results.motion_map(frame.frame, offset) for offset in offsets}
    lacking = [offset for offset in offsets if flows[offset] is None or offset not in frame.candidates]
    fresh = dict(zip(lacking, engine.compute(sequence, frame.frame, lacking), strict=True)) if lacking else {}
    return {
        offset: CandidateData(
            partial(unpack_flow, *packed) if (packed := flows[offset]) else fresh[offset].flow.view,
            fresh[offset].motion_map if (motion_map := maps[offset]) is None else motion_map,
            (frame.candidates.get(offset) or fresh[offset].candidate).score,
        )
        for offset in offsets
    }


def repaired_data(
    sequence: OpenSequence, frame: FrameReview, offset: int, pick: CandidateData, engine: Engine
) -> CandidateData:
    """The score stays the pick's: a repaired flow has seen the reference, so its own would mean nothing."""
    repair = engine.repair(sequence, frame, offset)
    return CandidateData(repair.flow, repair.motion_map(), pick.score)


Render = Callable[[], bytes]
"""Makes a file's content. It touches no database, so any thread may call it."""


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
    files: dict[str, Render] = field(default_factory=dict)
    candidate_rows: list[dict[str, Cell]] = field(default_factory=list)

    def attach(self, row: dict[str, Cell], column: str, path: str, render: Render) -> None:
        row[column] = path
        self.files[path] = render


class _Output(NamedTuple):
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
        engine: Engine,
        labels: FinalLabels | None = None,
    ) -> None:
        """Without `labels`, model-made masks are blank, which serves to estimate the cost."""
        self._labels = labels
        self._sequence = sequence
        self._clip = sequence.clip
        self._place = place
        self._options = options
        self._engine = engine
        self._dataset = options.dataset or lims_dataset(self._clip.source)
        layout = LIMS_DATASETS[self._dataset] if options.layout == "lims" else LAYOUTS[options.layout]
        self._stems = frame_stems(self._clip, layout.naming, folder=place.folder, dataset=self._dataset)
        self._numbers = padded(self._clip.numbers)
        self.frames = options.sequence_frames(sequence, review)
        self._outputs = {
            tree.column_prefix + content.value: _Output(tree, content, tree.frames_with(content, self.frames))
            for tree in options.trees_of(layout)
            for content in tree.paths
        }
        self._written = set[int]().union(*(output.frames for output in self._outputs.values()))
        # The review's shots, as a cut may have been added since.
        self._shot_numbers = {shot: number for number, shot in enumerate(review.shots)}

    def fullest_frame(self) -> int:
        """The first of the frames with the most files."""
        outputs = self._outputs.values()
        return max(range(len(self._clip)), key=lambda frame: sum(frame in output.frames for output in outputs))

    def estimated_size(self, sample: ExportedFrame) -> int:
        """Of the whole sequence, if each file is as large as the sample's of its kind."""
        counts = {sample.row.get(column): len(output.frames) for column, output in self._outputs.items()}
        return sum(len(render()) * counts.get(path, len(self._written)) for path, render in sample.files.items())

    def export(self, frame: FrameReview) -> ExportedFrame:
        pick = Pick(frame.adjacent_offset, PickedBy.ADJACENT, frame.reference) if self._options.adjacent else frame.pick
        exported = ExportedFrame(self._row(frame, pick))
        if frame.frame not in self._written:
            return exported
        offsets = sorted({pick.offset, *(frame.offsets if self._options.candidates else ())})
        flows = candidate_data(self._sequence, frame, offsets, self._engine)
        exported.row["score"] = flows[pick.offset].score if pick.offset else None
        data = flows[pick.offset]
        if self._repairs(frame):
            data = repaired_data(self._sequence, frame, pick.offset, data, self._engine)
        if self._selects_motion(frame):
            data = data._replace(motion_map=self._sequence.exported_motion(frame, data.motion_map))
        self._add_outputs(exported, frame.frame, pick.offset, data)
        for offset in offsets if self._options.candidates else ():
            self._add_candidate(exported, frame.frame, offset, flows[offset], picked=offset == pick.offset)
        return exported

    def _repairs(self, frame: FrameReview) -> bool:
        return frame.repaired and self._options.repair and not self._options.adjacent

    def _selects_motion(self, frame: FrameReview) -> bool:
        return REFERENCES[frame.reference].selects_motion and not self._options.adjacent

    def _row(self, frame: FrameReview, pick: Pick) -> dict[str, Cell]:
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
            "unresolved": frame.unresolved if frame.needs_person else None,
            "threshold": frame.threshold,
            "score_reference": frame.reference,
            "excluded": int(frame.excluded),
            "split": self._place.split,
            "repaired": int(self._repairs(frame)),
            "outline": frame.outline if self._repairs(frame) else None,
            "marked_motion": int(self._selects_motion(frame)),
        }

    def _add_outputs(self, exported: ExportedFrame, frame: int, offset: int, data: CandidateData) -> None:
        @cache  # Two trees may hold the same file.
        def renderer(content: Content, suffix: str, mask_format: MaskFormat) -> Render | None:
            match content:
                case Content.IMAGE:
                    return cache(frame_file(self._clip, frame, suffix))
                case Content.MASK:
                    read = self._mask_reader(frame)
                    return cache(lambda: mask_format(read()))
                case Content.COLOR_SALIENCY:
                    return self._color_map(frame)
                case _:
                    return cache(partial(self._flow_file, content, suffix, offset, data))

        for column, (tree, content, frames) in self._outputs.items():
            path = self._path(tree.paths[content], frame)
            if frame in frames and (render := renderer(content, PurePosixPath(path).suffix, tree.mask_format)):
                exported.files[path] = render
                if content != Content.MASK or frame in self.frames.masked:  # A blank stand-in is no mask.
                    exported.row[column] = path
                if content == Content.MASK and frame in self.frames.masked:
                    exported.row["mask_origin"] = "model" if frame in self.frames.model_made else "true"
        if self._options.flo:
            vectors = partial(self._flow_file, Content.FLO, ".flo", offset, data)
            exported.attach(exported.row, Content.FLO.value, self._path(FLO_PATH, frame), vectors)

    def _add_candidate(
        self, exported: ExportedFrame, frame: int, offset: int, data: CandidateData, *, picked: bool
    ) -> None:
        row: dict[str, Cell] = {"sequence": self._sequence.name, "frame": frame, "offset": offset}
        row |= {"score": data.score if offset else None, "picked": int(picked)}
        suffixes = {Content.FLOW_PICTURE: ".jpg", Content.MOTION_SALIENCY: ".png"}
        for content, suffix in (suffixes | ({Content.FLO: ".flo"} if self._options.flo else {})).items():
            render = partial(self._flow_file, content, suffix, offset, data)
            exported.attach(row, content.value, self._path(CANDIDATE_PATH + suffix, frame, offset), render)
        exported.candidate_rows.append(row)

    def _mask_reader(self, frame: int) -> Callable[[], Map]:
        if frame in self.frames.masked and frame not in self.frames.model_made:
            return lambda: self._clip.fitted_mask(frame).astype(np.uint8)
        if self._labels and frame in self.frames.model_made:
            return self._labels.reader(frame)
        return lambda: np.zeros(self._clip.survey.size.shape, np.uint8)

    def _color_map(self, frame: int) -> Render | None:
        if (color_map := self._sequence.results.reference_map(frame)) is None:
            return None
        return lambda: encode_image(source_map(color_map, self._clip.survey), ".png")

    def _flow_file(self, content: Content, suffix: str, offset: int, data: CandidateData) -> bytes:
        survey, raw = self._clip.survey, self._options.raw
        if content == Content.MOTION_SALIENCY:
            return encode_image(source_motion_map(data.motion_map, survey), suffix)
        flow = source_flow(data.flow(), survey)
        if content == Content.FLOW_PICTURE:
            return encode_image(velocity_picture(flow, 1 if raw else offset), suffix)
        return flo_bytes(flow / np.float32(1 if raw else offset or 1))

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
