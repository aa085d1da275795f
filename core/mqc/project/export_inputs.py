"""Telling whether an export is out of date, without rendering anything."""

from contextlib import suppress

from mqc.errors import ProjectError
from mqc.keys import digest
from mqc.project.edit_file import EditKind
from mqc.project.segment_plan import SegmentChoice
from mqc.project.sequence import OpenSequence


def export_inputs(sequence: OpenSequence) -> str:
    """A key of all that an export of the sequence is made from: its footage, the settings, the models and the edits."""
    clip, references, results = sequence.clip, sequence.references, sequence.results
    edits = sorted(each for each in sequence.edits.stored.items() if each[0][0] != EditKind.REVIEWED)
    footage = clip.numbers, clip.contents(0, len(clip) - 1), sequence.edits.split()
    stages = [each.key for each in (results.flows, results.color, *references.maps, *references.true_masks)]
    choice = None
    with suppress(ProjectError):  # It is told when the sequence is segmented.
        choice = SegmentChoice.of(sequence.files)
    return digest(edits, footage, sequence.settings, stages, choice)
