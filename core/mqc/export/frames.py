"""The files and manifest rows of each exported frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from mqc.arrays import Flow, Map
from mqc.export.layouts import CANDIDATE_PATH, FLO_PATH, LAYOUTS, LIMS_DATASETS, Naming, lims_dataset
from mqc.export.manifest import Cell
from mqc.export.names import frame_stems
from mqc.export.options import ExportOptions
from mqc.export.render import source_flow, source_map, source_motion_map, velocity_picture
from mqc.flow.files import flo_bytes
from mqc.footage.clip import Clip
from mqc.images import encode_image, is_plain
from mqc.pick.records import FrameReview, Pick, PickedBy
from mqc.pipeline.engine import Compute
from mqc.project.codec import unpack_flow
from mqc.project.sequence import OpenSequence


class CandidateData(NamedTuple):
    flow: Callable[[], Flow]
    """Unpacking is slow, so it waits to be asked."""
    motion_map: Map
    score: float


def candidate_data(
    sequence: OpenSequence, frame: FrameReview, offsets: Sequence[int], compute: Compute
) -> dict[int, CandidateData]:
    """What is stored wins, as that is what was reviewed."""
    flows = {offset: sequence.results.packed_flow(frame.frame, offset) for offset in offsets}
    maps = {offset: sequence.results.motion_map(frame.frame, offset) for offset in offsets}
    lacking = [offset for offset in offsets if flows[offset] is None or offset not in frame.candidates]
    fresh = dict(zip(lacking, compute(sequence, frame.frame, lacking), strict=True)) if lacking else {}
    return {
        offset: CandidateData(
            partial(unpack_flow, *packed) if (packed := flows[offset]) else fresh[offset].flow.view,
            fresh[offset].motion_map if (motion_map := maps[offset]) is None else motion_map,
            (frame.candidates.get(offset) or fresh[offset].candidate).score,
        )
        for offset in offsets
    }


Render = Callable[[], bytes]
"""Makes a file's content. It touches no database, so any thread may call it."""


def frame_file(clip: Clip, frame: int, suffix: str) -> Render:
    file = clip.file(frame)
    if file.suffix.lower() == suffix and is_plain(file):  # A copy spares a JPEG a second loss.
        return file.read_bytes
    return partial(encode_image, clip.picture(frame), suffix)  # Read now, as a video must be read in order.


@dataclass
class ExportedFrame:
    row: dict[str, Cell]
    files: dict[str, Render] = field(default_factory=dict)
    candidate_rows: list[dict[str, Cell]] = field(default_factory=list)

    def attach(self, row: dict[str, Cell], column: str, path: str, render: Render) -> None:
        row[column] = path
        self.files[path] = render


class FrameExporter:
    def __init__(self, sequence: OpenSequence, folder: str, options: ExportOptions, compute: Compute) -> None:
        self._sequence = sequence
        self._clip = sequence.clip
        self._options = options
        self._compute = compute
        source = self._clip.source
        dataset = options.dataset or lims_dataset(source)
        layout = LAYOUTS[options.layout]
        self._layout = LIMS_DATASETS[dataset] if layout.naming == Naming.LIMS else layout
        self._stems = frame_stems(self._clip, layout.naming, folder=folder, dataset=dataset)
        self._places = {"sequence": folder, "dataset": dataset, "split": source.split or "train"}
        self._masked = set(self._clip.masked_frames())
        self._shot_numbers = {shot: number for number, shot in enumerate(sequence.shots())}

    def export(self, frame: FrameReview) -> ExportedFrame:
        pick = Pick(frame.adjacent_offset, PickedBy.ADJACENT, frame.reference) if self._options.adjacent else frame.pick
        exported = ExportedFrame(self._row(frame, pick))
        if frame.excluded and self._layout.allows_gaps:
            return exported
        self._add_inputs(exported, frame.frame)
        offsets = sorted({pick.offset, *(frame.offsets if self._options.candidates else ())})
        flows = candidate_data(self._sequence, frame, offsets, self._compute)
        paths = {"motion_saliency": self._layout.motion_saliency}
        if self._layout.last_frame_has_flow or frame.frame + 1 < len(self._clip):
            paths |= {"flow_picture": self._layout.flow_picture, "flo": FLO_PATH}
        self._add_flow(exported, exported.row, paths, frame.frame, pick.offset, flows[pick.offset])
        exported.row["score"] = flows[pick.offset].score if pick.offset else None
        for offset in offsets if self._options.candidates else ():
            row: dict[str, Cell] = {"sequence": self._sequence.name, "frame": frame.frame, "offset": offset}
            row |= {"score": flows[offset].score if offset else None, "picked": int(offset == pick.offset)}
            suffixes = {"flow_picture": ".jpg", "motion_saliency": ".png", "flo": ".flo"}
            paths = {column: CANDIDATE_PATH + suffix for column, suffix in suffixes.items()}
            self._add_flow(exported, row, paths, frame.frame, offset, flows[offset])
            exported.candidate_rows.append(row)
        return exported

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
        }

    def _add_inputs(self, exported: ExportedFrame, frame: int) -> None:
        if self._layout.frame:
            path = self._path(self._layout.frame, frame)
            exported.attach(exported.row, "image", path, frame_file(self._clip, frame, PurePosixPath(path).suffix))
        if self._layout.mask and frame in self._masked:
            exported.attach(exported.row, "mask", self._path(self._layout.mask, frame), partial(self._mask, frame))
        if self._layout.color_saliency and (color_map := self._sequence.results.reference_map(frame)) is not None:
            path, survey = self._path(self._layout.color_saliency, frame), self._clip.survey
            exported.attach(
                exported.row, "color_saliency", path, lambda: encode_image(source_map(color_map, survey), ".png")
            )

    def _mask(self, frame: int) -> bytes:
        return encode_image(self._clip.fitted_mask(frame) * np.uint8(255), ".png")

    def _add_flow(
        self,
        exported: ExportedFrame,
        row: dict[str, Cell],
        templates: dict[str, str],
        frame: int,
        offset: int,
        data: CandidateData,
    ) -> None:
        paths = {column: self._path(template, frame, offset) for column, template in templates.items()}
        survey, raw = self._clip.survey, self._options.raw

        def motion_map() -> bytes:
            return encode_image(source_motion_map(data.motion_map, survey), ".png")

        def picture() -> bytes:
            colored = velocity_picture(source_flow(data.flow(), survey), 1 if raw else offset)
            return encode_image(colored, PurePosixPath(paths["flow_picture"]).suffix)

        def vectors() -> bytes:
            return flo_bytes(source_flow(data.flow(), survey) / np.float32(1 if raw else offset or 1))

        exported.attach(row, "motion_saliency", paths["motion_saliency"], motion_map)
        if "flow_picture" in paths:
            exported.attach(row, "flow_picture", paths["flow_picture"], picture)
            if self._options.flo:
                exported.attach(row, "flo", paths["flo"], vectors)

    def _path(self, template: str, frame: int, offset: int = 0) -> str:
        following = self._stems[min(frame + 1, len(self._stems) - 1)]
        return template.format(**self._places, stem=self._stems[frame], next_stem=following, offset=offset)
