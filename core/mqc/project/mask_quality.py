"""How good each frame's masks are expected to be, whether its objects were found or marked."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from mqc.pick.records import MaskFault, MaskQuality
from mqc.project.objects import Objects
from mqc.project.references import References
from mqc.project.segments import SegmentedShot
from mqc.stages.edited import EditedShot
from mqc.stages.mask_estimates import ExpectedJ, MaskEstimates
from mqc.stages.pins import PinnedMasks


def mask_qualities(
    references: References, frames: range, segmented: Sequence[SegmentedShot] | None = None
) -> dict[int, MaskQuality]:
    """Without `segmented`, the found objects are those of the final masks on show."""
    qualities: dict[int, MaskQuality] = {}
    for shot, numbers in Objects(references, segmented).found:
        if own := _common(shot.frames, frames):
            estimates = MaskEstimates(references.results.store, shot.run).by_frame(own)
            qualities |= {frame: _as_found(each, numbers) for frame, each in estimates.items()}
    for edited in references.edited:
        if own := _common(edited.shot, frames):
            qualities |= _as_edited(references, edited, own)
    return qualities


def _as_found(expected: ExpectedJ, numbers: Mapping[int, int]) -> MaskQuality:
    objects = {numbers[owner]: j for owner, _, j in expected.objects if owner in numbers}
    return MaskQuality(expected.together, objects, MaskFault.INCOMPLETE if expected.lacks else MaskFault.TOO_LARGE)


def _as_edited(references: References, edited: EditedShot, frames: range) -> Iterator[tuple[int, MaskQuality]]:
    """A found object keeps its estimate. A marked one has SAM's own, as the models can't know what a person means."""
    of_run = cache(lambda run: MaskEstimates(references.results.store, run).by_frame(frames))
    followed = {track: (track.sureness(frames), track.lost_frames()) for track in edited.tracks}
    for frame in frames:
        marked, numbers, expected = {}, {}, None
        for track in edited.tracks_at(frame):
            (sureness, lost), number = followed[track], edited.number(track.object, frame)
            pin = edited.pins.get(track.object)
            is_as_found = isinstance(track, PinnedMasks) or (sureness.get(frame) == 1 and frame != track.start.frame)
            if is_as_found and pin and (source := pin.found_as):
                numbers[source[1]], expected = number, of_run(source[0]).get(frame)
            elif frame in sureness:
                marked[number] = 0 if frame in lost else sureness[frame]
        found = [each for each in expected.objects if each[0] in numbers] if expected else []
        verdicts = [MaskQuality(j, {}, MaskFault.UNSURE) for j in marked.values()]
        if expected and (found or not marked):
            if marked or len(found) < len(expected.objects):  # An edit has changed what the frame's mask holds.
                area = sum(area for _, area, _ in found)
                expected = expected._replace(together=sum(own * j for _, own, j in found) / area if area else 1)
            verdicts.append(_as_found(expected, numbers))
        if verdicts:
            objects = {**verdicts[-1].objects, **marked}
            yield frame, min(verdicts, key=lambda each: each.together)._replace(objects=objects)


def _common(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))
