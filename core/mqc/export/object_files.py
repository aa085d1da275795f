"""The numbered objects that `mqc segment` writes: a picture for each frame, and a row for each object on it."""

from collections.abc import Callable, Iterator

from mqc.export import manifest
from mqc.export.labels import FinalLabels
from mqc.export.mask_formats import MOST_IN_PALETTE, davis_palette
from mqc.imaging.arrays import Labels, Map
from mqc.imaging.geometry import Box, Size, box_round
from mqc.imaging.picture_files import encode_image
from mqc.imaging.regions import numbers_in, resize_labels
from mqc.pick.records import MaskQuality
from mqc.project.sequence import OpenSequence
from mqc.score.objects import object_scores
from mqc.stages.run import Run

TABLE_FILE = "objects.csv"
COLUMNS = ("sequence", "frame", "object", "name", "area", "x0", "y0", "x1", "y1", "sureness", "flow_score", "quality")


class ObjectFiles:
    def __init__(self, sequence: OpenSequence, final: FinalLabels) -> None:
        self._sequence, self._final = sequence, final
        self._sureness: dict[tuple[int, int], float] = {}
        for shot in final.shots:
            for owner, seen in Run(sequence.results.store, shot.run).presences(shot.frames).items():
                self._sureness |= {(frame, final.numbers(frame)[owner]): each.sureness for frame, each in seen.items()}
        self.numbers = sorted({number for _, number in self._sureness})
        self._fit_a_palette = max(self.numbers, default=0) <= MOST_IN_PALETTE

    def reader(
        self, frame: int, offset: int, quality: MaskQuality | None
    ) -> Callable[[], tuple[Labels, bytes, list[manifest.Row]]]:
        """Any thread may call the result, for the frame's labels, their PNG and their rows."""
        read_labels, motion_map = self._final.reader(frame), self._sequence.results.motion.map(frame, offset)

        def read() -> tuple[Labels, bytes, list[manifest.Row]]:
            labels = read_labels()
            png = davis_palette(labels) if self._fit_a_palette else encode_image(labels, ".png")
            return labels, png, list(self._rows(frame, labels, motion_map, quality))

        return read

    def _rows(
        self, frame: int, labels: Labels, motion_map: Map | None, quality: MaskQuality | None
    ) -> Iterator[manifest.Row]:
        inner = labels[self._sequence.clip.survey.crop.slices]
        scores = {} if motion_map is None else object_scores(motion_map, resize_labels(inner, Size.of(motion_map)))
        for number in numbers_in(labels):
            own = labels == number
            left, top, width, height = box_round(own) or Box(0, 0, 0, 0)
            row = [self._sequence.name, frame, number, self._final.objects.name(number), int(own.sum())]
            row += [left, top, left + width, top + height, self._sureness[frame, number], scores.get(number)]
            row.append(quality.objects.get(number) if quality else None)
            yield dict(zip(COLUMNS, row, strict=True))  # type: ignore[arg-type]
