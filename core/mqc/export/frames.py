"""The files and manifest rows of each exported frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np

from mqc.arrays import Flow, Map
from mqc.export.layouts import CANDIDATE_PATH, FLO_PATH, LAYOUTS, LIMS_DATASETS, Naming, lims_dataset
from mqc.export.manifest import Cell
from mqc.export.names import frame_stems
from mqc.export.options import ExportOptions
from mqc.export.render import flo_bytes, source_flow, source_map, source_motion_map, velocity_picture
from mqc.flow.picture import flow_picture
from mqc.geometry import resize
from mqc.images import encode_image, is_plain
from mqc.pick.records import FrameReview, Pick, PickedBy
from mqc.project.results import FlowResult
from mqc.project.sequence import OpenSequence

Compute = Callable[[OpenSequence, int, Sequence[int]], list[FlowResult]]
"""Computes a frame's candidates at the given offsets, for those that the project doesn't hold."""


def candidate_data(
    sequence: OpenSequence, frame: FrameReview, offsets: Sequence[int], compute: Compute
) -> dict[int, tuple[Flow, Map, float]]:
    """Each candidate's flow, motion map and score. What is stored wins, as that is what was reviewed."""
    flows = {offset: sequence.results.flow(frame.frame, offset) for offset in offsets}
    maps = {offset: sequence.results.motion_map(frame.frame, offset) for offset in offsets}
    lacking = [offset for offset in offsets if flows[offset] is None or offset not in frame.candidates]
    fresh = dict(zip(lacking, compute(sequence, frame.frame, lacking), strict=True)) if lacking else {}
    return {
        offset: (
            fresh[offset].flow if (flow := flows[offset]) is None else flow,
            fresh[offset].motion_map if (motion_map := maps[offset]) is None else motion_map,
            (frame.candidates.get(offset) or fresh[offset].candidate).score,
        )
        for offset in offsets
    }


@dataclass
class ExportedFrame:
    row: dict[str, Cell]
    files: dict[str, bytes] = field(default_factory=dict)
    candidate_rows: list[dict[str, Cell]] = field(default_factory=list)

    def attach(self, row: dict[str, Cell], column: str, path: str, data: bytes) -> None:
        row[column] = path
        self.files[path] = data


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
        self._add_flow(exported, exported.row, paths, frame.frame, pick.offset, *flows[pick.offset][:2])
        exported.row["score"] = flows[pick.offset][2] if pick.offset else None
        for offset in offsets if self._options.candidates else ():
            flow, motion_map, score = flows[offset]
            row: dict[str, Cell] = {"sequence": self._sequence.name, "frame": frame.frame, "offset": offset}
            row |= {"score": score if offset else None, "picked": int(offset == pick.offset)}
            suffixes = {"flow_picture": ".jpg", "motion_saliency": ".png", "flo": ".flo"}
            paths = {column: CANDIDATE_PATH + suffix for column, suffix in suffixes.items()}
            self._add_flow(exported, row, paths, frame.frame, offset, flow, motion_map)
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
        survey = self._clip.survey
        if self._layout.frame:
            path, file = self._path(self._layout.frame, frame), self._clip.file(frame)
            suffix = PurePosixPath(path).suffix
            # A copy spares a JPEG a second loss.
            copies = file.suffix.lower() == suffix and is_plain(file)
            data = file.read_bytes() if copies else encode_image(self._clip.picture(frame), suffix)
            exported.attach(exported.row, "image", path, data)
        if self._layout.mask and (mask := self._clip.mask(frame)) is not None:
            fitted = (resize(mask * np.uint8(255), survey.size) > 127) * np.uint8(255)
            exported.attach(exported.row, "mask", self._path(self._layout.mask, frame), encode_image(fitted, ".png"))
        if self._layout.color_saliency and (color_map := self._sequence.results.reference_map(frame)) is not None:
            data = encode_image(source_map(color_map, survey), ".png")
            exported.attach(exported.row, "color_saliency", self._path(self._layout.color_saliency, frame), data)

    def _add_flow(
        self,
        exported: ExportedFrame,
        row: dict[str, Cell],
        templates: dict[str, str],
        frame: int,
        offset: int,
        flow: Flow,
        motion_map: Map,
    ) -> None:
        paths = {column: self._path(template, frame, offset) for column, template in templates.items()}
        data = encode_image(source_motion_map(motion_map, self._clip.survey), ".png")
        exported.attach(row, "motion_saliency", paths["motion_saliency"], data)
        if path := paths.get("flow_picture"):
            displacement = source_flow(flow, self._clip.survey)
            picture = flow_picture(displacement) if self._options.raw else velocity_picture(displacement, offset)
            exported.attach(row, "flow_picture", path, encode_image(picture, PurePosixPath(path).suffix))
            if self._options.flo:
                vectors = displacement if self._options.raw else displacement / np.float32(offset or 1)
                exported.attach(row, "flo", paths["flo"], flo_bytes(vectors))

    def _path(self, template: str, frame: int, offset: int = 0) -> str:
        following = self._stems[min(frame + 1, len(self._stems) - 1)]
        return template.format(**self._places, stem=self._stems[frame], next_stem=following, offset=offset)
