"""Where the masks of marked objects can't be handed to a trainer as they are."""

from collections.abc import Iterator

from mqc.marks.masks import UNSURE
from mqc.marks.tracks import Track
from mqc.progress import listed
from mqc.project.sequence import OpenSequence


def lost_frames(sequence: OpenSequence) -> frozenset[int]:
    """Those on which a marked object has no mask, though it wasn't seen to leave and nobody said that it is gone."""
    return frozenset(frame for track in sequence.tracks() for frame in _lost(sequence, track))


def mask_notices(sequence: OpenSequence) -> Iterator[str]:
    if lost := lost_frames(sequence):
        yield (
            f"{sequence.name}: a marked object is lost on frames {listed(sorted(lost))}, which get no label in an "
            "export. Mark it there, or say that it is gone."
        )
    if unsure := [frame for frame in sequence.unsure_frames() if frame not in lost]:
        yield f"{sequence.name}: the marked object's mask is unsure on frames {listed(unsure)}. Look at them."


def _lost(sequence: OpenSequence, track: Track) -> Iterator[int]:
    start, sureness = track.start.frame, sequence.outlines.sureness(track)
    for way in (range(start, track.frames.stop), range(start, track.frames.start - 1, -1)):
        said_gone, at_edge = track.start.mark.gone, False
        for frame in way:
            if (logits := sequence.outline(track, frame)) is None:
                break
            if (seen := logits > 0).any():
                said_gone, at_edge = False, bool(seen[[0, -1]].any() or seen[:, [0, -1]].any())
            elif not (said_gone or (at_edge and sureness[frame] >= UNSURE)):
                yield frame
