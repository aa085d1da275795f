"""Making references of masks, boxes and imported maps, and scoring the stored motion maps against them."""

from collections.abc import Iterator, Sequence

import numpy as np

from mqc.analysis.scorer import Scorer, map_size
from mqc.errors import ProjectError
from mqc.footage.clip import Clip
from mqc.imaging.arrays import Map
from mqc.imaging.geometry import Box, Size, resize
from mqc.imaging.picture_files import read_map
from mqc.pick.records import Reference
from mqc.progress import Progress
from mqc.project.results import ReferenceResult
from mqc.project.sequence import OpenSequence
from mqc.reference.outline import outline_in_box
from mqc.reference.plan import ReferenceGroup
from mqc.reference.tracking import Sighting, Tracker


def reference_steps(sequence: OpenSequence, scorer: Scorer, groups: Sequence[ReferenceGroup]) -> Iterator[Progress]:
    clip, results = sequence.clip, sequence.results
    size = map_size(clip.working_size(sequence.settings.working_size))
    for group in groups:
        made = results.reference_areas(group.key)
        track: dict[int, Box] = {}
        if group.kind == Reference.BOX and any(frame not in made for frame in group.frames):
            drawn = {frame: _inside_crop(box, clip) for frame, box in group.boxes.items()}
            tracker = Tracker(group.frames, drawn, lambda frame: _sighting(sequence, frame))
            yield from tracker.steps()
            track = tracker.track()
        scored, wanted = results.candidates(group.key), results.candidates(Reference.COLOR)
        pending = [frame for frame in group.frames if wanted.get(frame, {}).keys() - scored.get(frame, {}).keys()]
        for done, frame in enumerate(pending):
            yield Progress(f"Scoring against the {group.kind} reference", done, len(pending))
            if frame not in made:
                if group.kind == Reference.BOX:
                    saliency = outline_in_box(clip.cropped_picture(frame), track[frame], size, scorer.color_map)
                elif group.kind == Reference.IMPORTED and clip.imported_maps:
                    maps = clip.imported_maps
                    saliency = _fitted(read_map(maps.files[clip.numbers[frame]], maps.stretch), clip, size)
                else:
                    mask = np.asarray(clip.mask(frame), np.uint8) * np.uint8(255)
                    saliency = (_fitted(mask, clip, size) > 127) * np.uint8(255)
                results.add_reference(group.key, ReferenceResult(frame, saliency, float((saliency > 127).mean())))
            rescore(sequence, scorer, frame, group.key)


def rescore(sequence: OpenSequence, scorer: Scorer, frame: int, key: str) -> None:
    """Scores whichever of the frame's motion maps lack a score, if the reference is there."""
    unscored = sequence.results.unscored(frame, key)
    if unscored and (reference := sequence.results.reference_map(frame, key)) is not None:
        sequence.results.add_scores(key, [(frame, candidate) for candidate in scorer.rescore(unscored, reference)])


def _fitted(saliency: Map, clip: Clip, size: Size) -> Map:
    return resize(resize(saliency, clip.survey.size)[clip.survey.crop.slices], size)


def _inside_crop(box: Box, clip: Clip) -> Box:
    crop = clip.survey.crop
    return Box(box.left - crop.left, box.top - crop.top, box.width, box.height).within(crop.size)


def _sighting(sequence: OpenSequence, frame: int) -> Sighting:
    results = sequence.results
    color_map = results.reference_map(frame)
    # Where a shot ends, the frame has only its backward flow, and the tracker needs only the map.
    for offset in (1, -1, 0):
        if 0 <= frame + offset < len(sequence.clip):
            flow, motion_map = results.flow(frame, offset), results.motion_map(frame, offset)
            if flow is not None and motion_map is not None and color_map is not None:
                return Sighting(sequence.clip.cropped_picture(frame), flow, (motion_map, color_map))
    raise ProjectError(f"Frame {frame} of {sequence.name} isn't analyzed yet.")
