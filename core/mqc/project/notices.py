"""What to tell a person about a sequence: its files, edits without effect, and objects that are lost."""

from collections.abc import Iterator
from contextlib import suppress

from mqc.errors import FootageError
from mqc.pick.review import Review
from mqc.progress import listed
from mqc.project.edit_file import count_of, loss_notices
from mqc.project.references import References
from mqc.project.sequence import OpenSequence
from mqc.reference.kinds import REFERENCES


def notices_of(sequence: OpenSequence, review: Review) -> list[str]:
    references, name, clip = sequence.references, sequence.name, sequence.clip
    found = [*sequence.recoveries, *loss_notices(sequence.files), *filter(None, [clip.survey.problem])]
    if dormant := _dormant_edits(references, review):
        found.append(
            f"{name}: {dormant} of your edits don't apply, as their frames have changed or lie outside "
            "the range, stride or shot. They are kept, and apply again when their frames are back."
        )
    reference = REFERENCES[references.chosen]
    if not reference.follows_marks and not all(map(references.edited_at, references.marks)):
        found.append(f"{name}: your marks don't count while the reference is {reference.label}.")
    with suppress(FootageError):  # Masks that don't fit are refused where they are used.
        if clip.masks and (partial := clip.masks.partial):
            found.append(
                f"{name}: the masks of source frames {listed(partial)} hold only the object that is new, so "
                "they aren't used."
            )
    return found


def mask_notices(sequence: OpenSequence) -> Iterator[str]:
    if lost := sequence.references.lost_frames():
        yield (
            f"{sequence.name}: a marked object is lost on frames {listed(sorted(lost))}, which get no label in an "
            "export. Mark it there, or say that it is gone."
        )


def _dormant_edits(references: References, review: Review) -> int:
    edits = references.edits
    active = sum(frame.by_hand + frame.excluded + frame.repair_off for frame in review.frames)
    active += len(edits.cuts()) + len(edits.accepted()) + len(references.marks) + len(references.pins)
    active += len(references.locks) + len(edits.thresholds().keys() & {shot.start for shot in review.shots})
    return count_of(edits.stored) - active
