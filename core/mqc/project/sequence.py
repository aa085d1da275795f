"""One sequence of a project: its footage, results and edits together."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Self

from mqc.arguments import whole_number
from mqc.cache.database import Cache
from mqc.errors import ProjectError
from mqc.footage.clip import Clip
from mqc.footage.source import SPLITS
from mqc.keys import digest
from mqc.pick.policies import POLICIES
from mqc.pick.records import FrameReview, Pick, PickedBy
from mqc.pick.review import Review, review, review_again
from mqc.project.catalog import Catalog
from mqc.project.edit_file import EditFile, EditKind, StoredEdits
from mqc.project.edits import Change, Edits, acceptance_of, ignored_regions, proposals_of
from mqc.project.paths import SequenceFiles
from mqc.project.references import References
from mqc.project.results import Results
from mqc.project.review_inputs import review_inputs


class OpenSequence:
    """A sequence's footage, results and edits, for the thread that opened it. Other threads open their own."""

    def __init__(
        self, files: SequenceFiles, clip: Clip, cache: Cache, catalog: Catalog, recoveries: Sequence[str] = ()
    ) -> None:
        """`recoveries` tell what was done to its files."""
        self.files, self.clip, self.recoveries, self._catalog = files, clip, recoveries, catalog
        self.name, self.settings = clip.source.name, catalog.settings
        self._results = Results(cache, clip, catalog.settings, catalog.models)
        self.pinned: StoredEdits | None = None
        """Edits to use in place of the file's."""
        self._file = EditFile(files)
        self._references: References | None = None

    @property
    def references(self) -> References:
        """As the edits stand now, whichever thread made them."""
        stored, known = self._file.read() if self.pinned is None else self.pinned, self._references
        if known is None or known.edits.stored is not stored or known.results is not self._results:
            results = self._results = self._results.ignoring(ignored_regions(stored, self.clip.survey.size))
            known = self._references = References(results, Edits(stored, self.clip, results.flows.key))
        return known

    @property
    def results(self) -> Results:
        return self.references.results

    @property
    def edits(self) -> Edits:
        return self.references.edits

    def with_edits(self, stored: StoredEdits) -> Self:
        """A view of the same results. Like the other views, it lives only while this sequence is open."""
        view = copy(self)
        view.pinned = stored
        return view

    def unaided(self) -> Self:
        """A view without people's help. Their cuts and ignored regions stay, as those say what the footage is."""
        kept = EditKind.CUT, EditKind.IGNORED
        return self.with_edits({key: value for key, value in self.edits.stored.items() if key[0] in kept})

    def compared(self) -> Self | None:
        """A view with the compared flow model's results."""
        if (settings := self.settings.compared()) is None:
            return None
        store, view, models = self.results.store, copy(self), self._catalog.compared_models
        view.settings = settings
        view._results = Results(store.cache, self.clip, settings, models, imports=False, ignored=store.ignored)
        view._results.store.reached = store.reached
        return view

    @cached_property
    def numbering(self) -> str:
        """Differs when a frame's number means another frame."""
        return digest(self.clip.numbers, self.clip.stems)

    def review(self) -> Review:
        return review(review_inputs(self.references), self.settings.n, POLICIES[self.settings.policy])

    def review_again(self, earlier: Review, frames: range) -> Review:
        """Quick on any clip. Nothing but these frames' picks, switches and candidates may have changed."""
        inputs = review_inputs(self.references, frames)
        return review_again(earlier, frames, inputs, self.settings.n, POLICIES[self.settings.policy])

    def finished_review(self) -> Review:
        """For export and evaluation. A hand pick may still lack its flow, which export computes."""
        current = self.review()
        for frame in current.frames:
            by_hand = {frame.pick.offset} if frame.by_hand and frame.replaced else set()
            if set(frame.missing) - by_hand:
                raise ProjectError(f"The analysis of {self.name} isn't finished. Run it again to finish it.")
        return current

    def check_frame(self, frame: int) -> None:
        if not 0 <= whole_number(frame, "The frame") < len(self.clip):
            raise ProjectError(f"{self.name} has no frame {frame}: its frames are 0 to {len(self.clip) - 1}.")

    def apply(self, change: Change) -> Change:
        """Saves a change at once, and returns the change that undoes it."""
        if self.pinned is not None:
            raise ProjectError(f"{self.files.folder} was opened for reading only.")
        stored, undo = self.edits.changed(change)
        self._file.save(stored)
        return undo

    def pick(self, frame: int, offset: int | None) -> None:
        """Saves a person's pick. None hands the frame back to the policy."""
        current = self._frame(frame)
        if offset is not None and (whole_number(offset, "The offset") == 0 or frame + offset not in current.shot):
            raise ProjectError(f"Frame {frame} of {self.name} has no candidate {offset:+d} within its shot.")
        self.apply(Change(picks={frame: None if offset is None else Pick(offset, PickedBy.USER, current.reference)}))

    def exclude(self, frame: int, excluded: bool = True) -> None:
        self.check_frame(frame)
        self.apply(Change(excluded={frame: bool(excluded)}))

    def accept(self, frames: int | Iterable[int]) -> None:
        """Takes a frame or several off the review list, with the flows that they would export."""
        reviews = self.finished_review().frames
        self.apply(acceptance_of([reviews[frame] for frame in self.checked(frames)]))

    def set_repair(self, frames: int | Iterable[int], on: bool) -> None:
        """Turns repair off on a frame or several, or on again."""
        self.apply(Change(repair_off=dict.fromkeys(self.checked(frames), not on)))

    def set_split(self, split: str) -> None:
        """The one that it is exported in: `train`, `val` or `test`."""
        if split not in SPLITS:
            raise ProjectError(f"There is no split {split!r}. Choose from: {', '.join(SPLITS)}.")
        self.apply(Change(split=split))

    def apply_proposals(self) -> None:
        self.apply(proposals_of(self.review().frames))

    def close(self) -> None:
        self.clip.close()
        self._results.store.cache.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def checked(self, frames: int | Iterable[int]) -> list[int]:
        numbers = list(frames) if isinstance(frames, Iterable) else [frames]
        for frame in numbers:
            self.check_frame(frame)
        return numbers

    def _frame(self, frame: int) -> FrameReview:
        self.check_frame(frame)
        return self.review().frames[frame]
