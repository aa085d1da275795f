"""What a manifest says of how far each frame can be trusted."""

from collections.abc import Sequence
from dataclasses import replace

from mqc.diagnosis.causes import mask_diagnosis
from mqc.export.manifest import Cell
from mqc.pick.records import is_poor
from mqc.pick.review import Review
from mqc.project.diagnoses import diagnoses_of
from mqc.project.mask_quality import mask_qualities
from mqc.project.review_list import ListedFrame, listed_frames
from mqc.project.segments import SegmentedShot
from mqc.project.sequence import OpenSequence

COLUMNS = ("quality", "mask_quality", "needs_review", "cause")


class Verdicts:
    def __init__(self, sequence: OpenSequence, review: Review, shots: Sequence[SegmentedShot] | None) -> None:
        """The final masks of the `shots` may be newer than the review. Without any, those on show count."""
        self._name = sequence.name
        self.masks = mask_qualities(sequence.references, range(len(review.frames)), shots)
        self._frames = [replace(each, mask_quality=self.masks.get(each.frame)) for each in review.frames]
        self._diagnoses = diagnoses_of(sequence.references, self._frames)

    def listed(self) -> list[ListedFrame]:
        return listed_frames(self._name, self._frames, self._diagnoses)

    def cells(self, number: int, quality: float | None) -> dict[str, Cell]:
        """The `quality` is that of the flow that is written, which may not be the one that the review prefers."""
        frame, diagnosis = self._frames[number], self._diagnoses.get(number)
        for_flow = frame.flow_needs_review if quality is None else is_poor(quality) and not frame.flow_is_settled
        if not (for_flow or frame.only_mask_needs_review):
            mask = frame.mask_quality
            diagnosis = mask_diagnosis(mask.fault) if mask and frame.mask_needs_review else None
        cells = (
            quality,
            frame.mask_quality and frame.mask_quality.together,
            int(for_flow or frame.mask_needs_review),
            diagnosis.cause if diagnosis else None,
        )
        return dict(zip(COLUMNS, cells, strict=True))
