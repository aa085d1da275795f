"""What every stage has, and how its results are computed and saved step by step."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from itertools import groupby
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

from mqc.cache.series import Place, Series, Store, Stored
from mqc.errors import ProjectError
from mqc.inference.prompter import Prompter
from mqc.keys import digest
from mqc.progress import Progress

if TYPE_CHECKING:
    from mqc.inference.outliner import Outliner
    from mqc.inference.scorer import Scorer
    from mqc.inference.segmenter import Segmenter

ENGINE = 7
"""Raise it when any stage would give other results, and add the new number to that stage's `changed_in`."""
_UNSAVED_RESULTS = 256


class Tools(Protocol):
    """The models, for one sequence. Each is loaded when it is first asked for."""

    @property
    def scorer(self) -> "Scorer": ...

    @property
    def threads(self) -> Executor: ...

    def frames_a_step(self, *, brief: bool) -> int: ...

    @property
    def prompter(self) -> Callable[[], Prompter]: ...

    @property
    def segmenter(self) -> Callable[[], "Segmenter"]: ...

    @property
    def outliner(self) -> Callable[[], "Outliner"]: ...


class Made(NamedTuple):
    series: Series
    place: Place
    pack: Callable[[], Stored]
    """The slow part of saving, which any thread may do."""


Compute = Callable[[Sequence[Place]], Iterable[Made]]


class Stage(Series):
    """One kind of result. Its key follows from its version, its inputs' keys, and the settings and edits it uses."""

    name: ClassVar[str]
    changed_in: ClassVar[tuple[int, ...]] = ()
    """The engines with which its results changed. A project keeps its older ones until it is run again."""
    reads_frames: ClassVar[bool] = True

    def __init__(self, store: Store, *inputs: Series, **uses: object) -> None:
        version = max((each for each in self.changed_in if each <= store.engine), default=0)
        survey = store.clip.survey
        pictures = survey.crop, survey.field_of_view, survey.decoding or {}
        key = f"{self.name}:{digest(version, pictures, [each.key for each in inputs], uses)}"
        super().__init__(store, key, max(each.reach for each in (self, *inputs)))

    def compute(self, tools: Tools, places: Sequence[Place]) -> Iterable[Made]:
        """Saves nothing. It may give results of other stages too, if those are made on the way."""
        raise NotImplementedError

    def steps(self, tools: Tools, places: Iterable[Place], title: str, *, timer: str = "") -> Iterator[Progress]:
        """Computes and saves the results that are lacking at these places."""
        return save_in_steps(
            self, tools, title, self.lacking(places), lambda group: self.compute(tools, group), timer=timer
        )

    def make(self, tools: Tools, places: Iterable[Place]) -> None:
        """As `steps`, at once."""
        if lacking := self.lacking(places):
            save(self.store, start_packing(tools, self.compute(tools, lacking)))

    def require(self, tools: Tools, *places: Place) -> list[Stored]:
        """What is stored, as that is what was reviewed. The rest is computed, and isn't saved."""
        unsaved = self.store.unsaved
        found = {place: self.get(place) or unsaved.get((self.key, place)) for place in places}
        if lacking := [place for place, stored in found.items() if stored is None]:
            for made, packing in start_packing(tools, self.compute(tools, lacking)):
                unsaved[made.series.key, made.place] = packing.result()
            found |= {place: unsaved.get((self.key, place)) for place in lacking}
            for oldest in list(unsaved)[:-_UNSAVED_RESULTS]:
                del unsaved[oldest]
        if None in found.values():
            raise ProjectError(f"Frame {lacking[0][0]} of {self.store.clip.source.name} isn't analyzed. Run it again.")
        return [stored for place in places if (stored := found[place])]


Packing = list[tuple[Made, Future[Stored]]]


def start_packing(tools: Tools, results: Iterable[Made]) -> Packing:
    return [(made, tools.threads.submit(made.pack)) for made in results]


def save(store: Store, packing: Packing, timer: str = "", seconds: float = 0) -> None:
    """Together or not at all. The `seconds` are added to the note called `timer`, if there is one."""
    rows = [(made.series.address(made.place), *packed.result()) for made, packed in packing]
    with store.cache.transaction():
        store.cache.put(rows)
        if timer:
            store.cache.set_note(timer, (store.cache.note(timer) or 0) + seconds)


def save_in_steps(
    stage: Stage, tools: Tools, title: str, places: Sequence[Place], compute: Compute, *, timer: str = ""
) -> Iterator[Progress]:
    """`places` are in order. A step is saved while the next is computed, so stopping loses at most one."""
    if not places:
        return
    total, done = len({frame for frame, _ in places}), 0
    # Fixed groups give a resumed run the same batches, and so the same rounding, as an unbroken one.
    size = tools.frames_a_step(brief=len(places) > 2 * total)
    groups = [list(group) for _, group in groupby(places, lambda place: place[0] // size)]
    waiting: tuple[Packing, str, float] | None = None
    for position, group in enumerate(groups):
        yield Progress(title, done, total)
        start = time.perf_counter()
        if stage.reads_frames:
            tools.scorer.expect(place for each in groups[position : position + 2] for place in each)
        try:
            packing = start_packing(tools, compute(group))
        finally:
            if waiting:
                save(stage.store, *waiting)
        waiting = packing, timer, time.perf_counter() - start
        if not done or group is groups[-1]:  # The first is saved at once, so that a window has something to show.
            save(stage.store, *waiting)
            waiting = None
        done += len({frame for frame, _ in group})
    tools.scorer.expect(())
