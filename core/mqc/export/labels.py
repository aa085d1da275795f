"""The final masks as a trainer's labels, on the frames for which no true mask is exported."""

from collections.abc import Callable, Sequence

import numpy as np

from mqc.imaging.arrays import Map
from mqc.imaging.picture_files import decode_image
from mqc.marks.outlines import object_numbers
from mqc.marks.tracks import tracks_at
from mqc.project.segments import SegmentedShot
from mqc.project.sequence import OpenSequence
from mqc.segment.cues import Outcome


class FinalLabels:
    def __init__(self, sequence: OpenSequence, shots: Sequence[SegmentedShot]) -> None:
        self._sequence, self._tracks = sequence, sequence.tracks()
        self._shots = {frame: shot for shot in shots for frame in shot.frames}

    def reader(self, frame: int) -> Callable[[], Map]:
        """Any thread may call the result. It gives each pixel's object number, or 0, at the source's size."""
        sequence, shot, survey = self._sequence, self._shots[frame], self._sequence.clip.survey
        if shot.outcome != Outcome.MARKED:
            png = sequence.segments.final_map(shot.run, frame)
            return lambda: (decode_image(png) > 127).astype(np.uint8)
        tracks = tracks_at(frame, self._tracks)
        outlines = {track.object: logits for track in tracks if (logits := sequence.outline(track, frame)) is not None}
        return lambda: survey.with_bars(object_numbers(outlines, survey.crop.size))
