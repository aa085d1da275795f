"""A sequence's final masks: those that are finished, and those on show."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mqc.cache.series import Store
from mqc.progress import listed
from mqc.segment.cues import Outcome
from mqc.stages.final import FinalMaps
from mqc.stages.run import Run

_SHOWN, _FOUND = "shown", "found"
_MOST_NAMED = 5
_EXPLANATIONS = {
    Outcome.NOTHING_SALIENT: ("nothing salient was found, so the masks are empty. If there is an object, mark it."),
    Outcome.STILL_SUBJECT: "nothing moves, so the masks show the subject that the color model sees.",
    Outcome.UNTUNED: "no frame has a flow to learn from, so the maps are the color model's, without fine-tuning.",
}


@dataclass(frozen=True, kw_only=True)
class SegmentedShot:
    run: str
    """The key of its maps."""
    inputs: str
    """Its plan's."""
    frames: range
    outcome: Outcome
    key_frames: Mapping[int, float]
    seconds: float
    color_seconds: float
    objects: int

    @classmethod
    def of(cls, run: Run, inputs: str, frames: range) -> "SegmentedShot | None":
        """None unless the run is finished."""
        if (summary := run.summary(frames)) is None:
            return None
        key_frames = {frame: score for (frame, _), score in run.labels.facts(frames).items()}
        return cls(run=run.key, inputs=inputs, frames=frames, key_frames=key_frames, **summary._asdict())


def finished(run: FinalMaps) -> SegmentedShot | None:
    return SegmentedShot.of(run, run.inputs, run.plan.shot)


def show(store: Store, shots: Sequence[SegmentedShot]) -> None:
    """Makes them the ones that the window draws on their frames, and that are exported."""
    numbers = store.clip.numbers
    with store.cache.transaction():
        for note, own in ((_SHOWN, shots), (_FOUND, [shot for shot in shots if shot.outcome != Outcome.MARKED])):
            listing = store.cache.note(note) or []
            for shot in own:
                first, last = numbers[shot.frames[0]], numbers[shot.frames[-1]]
                listing = [each for each in listing if each[0] > last or each[1] < first]
                listing.append([first, last, shot.run, shot.inputs])
            store.cache.set_note(note, sorted(listing))


def shown(store: Store) -> list[SegmentedShot]:
    return list(_listed(store, _SHOWN))


def last_found(store: Store) -> list[SegmentedShot]:
    """Each shot's objects as they were found. They are back once the edits to them are taken back."""
    return list(_listed(store, _FOUND))


def _listed(store: Store, note: str) -> Iterator[SegmentedShot]:
    numbers, checked = store.clip.numbers, store.finished
    for first, last, run, inputs in store.cache.note(note) or ():
        if frames := range(bisect_left(numbers, first), bisect_right(numbers, last)):
            # Checking a long shot takes a while, so each is checked once.
            key = run, inputs, frames
            checked[key] = checked.get(key) or SegmentedShot.of(Run(store, run), inputs, frames)
            yield from filter(None, [checked[key]])


def shortfalls(name: str, shots: Sequence[SegmentedShot]) -> Iterator[str]:
    """What to tell a person about the shots that weren't fine-tuned on."""
    for outcome, explanation in _EXPLANATIONS.items():
        if spans := [f"{shot.frames[0]} to {shot.frames[-1]}" for shot in shots if shot.outcome == outcome]:
            where = name if len(spans) == len(shots) else f"{name}, frames {listed(spans, _MOST_NAMED)}"
            yield f"{where}: {explanation}"
