"""Turning what the user asked for into a change to the frames at the playhead."""

from collections.abc import Mapping, Sequence

from mqc.pick.records import FrameReview, Pick, PickedBy
from mqc.project.edits import Change, acceptance_of, proposals_of
from mqc.project.marking import locking
from mqc.reference.base import Reference
from mqc.reference.kinds import REFERENCES
from mqc_gui.controllers.history import History
from mqc_gui.state.playhead import Playhead
from mqc_gui.state.session import Session


class Editor:
    def __init__(self, session: Session, playhead: Playhead, history: History) -> None:
        self._session, self._playhead, self.history = session, playhead, history

    def accept(self, frames: Sequence[FrameReview] = ()) -> None:
        """The chosen candidate; with none chosen, the frame's hand pick or else its proposal."""
        chosen = self._playhead.offset if self._playhead.has_choice else None
        frames = [frame for frame in frames or self._targets() if chosen is not None or not frame.missing]
        change = acceptance_of(frames, chosen)
        if accepted := [frame for frame in frames if frame.frame in change.picks or frame.frame in change.accepted]:
            self.history.edit(f"Accept {_named(accepted)}", change)

    def keep_adjacent(self) -> None:
        if frames := [frame for frame in self._targets() if frame.adjacent_offset]:
            picks = {each.frame: Pick(each.adjacent_offset, PickedBy.USER, each.reference) for each in frames}
            self.history.edit(f"Keep the adjacent flow of {_named(frames)}", Change(picks=picks))

    def clear_pick(self) -> None:
        if frames := [frame for frame in self._targets() if frame.by_hand or frame.accepted is not None]:
            cleared = dict.fromkeys(frame.frame for frame in frames)
            self.history.edit(f"Clear the pick of {_named(frames)}", Change(picks=cleared, accepted=cleared))
            self._playhead.choose(None)

    def toggle_excluded(self, frames: Sequence[FrameReview] = ()) -> None:
        if frames := frames or self._targets():
            excludes = not all(frame.excluded for frame in frames)
            change = Change(excluded={frame.frame: excludes for frame in frames})
            self.history.edit(f"{'Exclude' if excludes else 'Include'} {_named(frames)}", change)

    def toggle_repair(self) -> None:
        if frames := self._targets():
            off = not all(frame.repair_off for frame in frames)
            change = Change(repair_off={frame.frame: off or None for frame in frames})
            self.history.edit(f"Turn repair {'off' if off else 'on'} for {_named(frames)}", change)

    def apply_proposals(self) -> None:
        """To the whole sequence. Accepting does it for a range."""
        frames = self._session.snapshot.frames if self._session.snapshot else []
        if unapplied := [frame for frame in frames if frame.unapplied]:
            self.history.edit(f"Apply the proposals of {_named(unapplied)}", proposals_of(unapplied))

    def apply_all_proposals(self, names: Sequence[str]) -> None:
        changes = dict.fromkeys(names, lambda sequence: proposals_of(sequence.review().frames))
        self.history.edit_each("Apply the proposals", changes)

    def toggle_locked(self) -> None:
        if (snapshot := self._session.snapshot) and (frames := self._targets()):
            numbers = [frame.frame for frame in frames]
            if all(number in snapshot.locked for number in numbers):
                self.history.edit(f"Unlock {_named(frames)}", Change(locks=dict.fromkeys(numbers)))
            else:
                self.history.edit(f"Lock {_named(frames)}", lambda sequence: locking(sequence, numbers))

    def set_splits(self, splits: Mapping[str, str]) -> None:
        self.history.edit_each("Set the split", {name: Change(split=split) for name, split in splits.items()})

    def toggle_cut(self, frame: int) -> None:
        snapshot = self._session.snapshot
        if snapshot and 0 < frame < len(snapshot.frames):
            adds = snapshot.frames[frame].shot.start != frame
            self.history.edit(f"{'Add' if adds else 'Remove'} the cut before frame {frame}", Change(cuts={frame: adds}))

    def set_threshold(self, value: float | None) -> None:
        """For the shot at the playhead. None goes back to avgSM."""
        if frame := self._playhead.review:
            text = "Reset the threshold" if value is None else f"Move the threshold to {value:.3f}"
            self.history.edit(text, Change(thresholds={frame.shot.start: value}))

    def set_reference(self, reference: Reference) -> None:
        self.history.edit(f"Score against the {REFERENCES[reference].label}", Change(reference=reference))

    def _targets(self) -> Sequence[FrameReview]:
        snapshot, span = self._session.snapshot, self._playhead.range
        if snapshot is None:
            return []
        span = span or range(self._playhead.frame, self._playhead.frame + 1)
        return snapshot.frames[span.start : span.stop]


def _named(frames: Sequence[FrameReview]) -> str:
    return f"frame {frames[0].frame}" if len(frames) == 1 else f"{len(frames)} frames"
