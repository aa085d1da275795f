"""A shot's final maps: its objects, found or marked, put together."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from mqc.cache.series import Stored
from mqc.errors import ModelError, ProjectError
from mqc.models.hub import SAM2
from mqc.objects.compose import Composite, Layer, Rank, compose
from mqc.objects.duplicates import distinct_numbers
from mqc.objects.masks import BoxedMask
from mqc.progress import Job, Progress, timed
from mqc.segment.cues import Outcome, ShotSummary
from mqc.segment.key_frames import key_frames, pseudo_label
from mqc.stages.edited import EditedShot
from mqc.stages.following import TrackMasks
from mqc.stages.outlines import MAJOR_SHARE, FoundObjects, ObjectMasks, Outlines, marked_track, outlining_steps
from mqc.stages.run import Run
from mqc.stages.scheme import SchemeMaps, ShotPlan
from mqc.stages.stage import ENGINE, Stage, Tools


class FinalMaps(Stage, Run):
    """One shot's final maps, which `segmenting_steps` computes together."""

    name = "final"
    changed_in = (5, 7)

    def __init__(self, plan: ShotPlan, model: str, seed: int, *, refine: bool) -> None:
        """`model` is the decoder that the scheme starts from."""
        store = plan.flows.store
        self.plan, self.inputs = plan, plan.inputs
        self.scheme = None if plan.edited else SchemeMaps(plan, model, seed)
        # An earlier version's marks export as they did, until the project is run again.
        self.refine = refine and (store.engine == ENGINE or not plan.edited)
        refined_by = [SAM2.digest()] * self.refine
        super().__init__(store, *filter(None, [self.scheme]), plan=self.inputs, refined_by=refined_by)


def segmenting_steps(runs: Sequence[FinalMaps], tools: Tools) -> Iterator[Progress]:
    """The `runs` are of one shot, and share its features."""
    clip, shot = runs[0].store.clip, runs[0].plan.shot
    try:
        if any(run.refine and run.scheme for run in runs):
            tools.prompter()  # Before the scheme's work, so that a failure is told at once.
    except ModelError as error:
        raise ModelError(f"{error} `mqc segment --no-refine` makes final masks without it.") from error
    if schemes := {run.scheme.key: run.scheme for run in runs if run.scheme and not run.scheme.summary(shot)}:
        segmenter, kept = tools.segmenter(), runs[0].plan.flows.color.features
        with segmenter.features(clip, kept.get) as features:
            for each in schemes.values():
                each.finish((yield from segmenter.scheme(clip, each.plan.for_scheme(tools), features, each, each.seed)))
        kept.drop(shot)
    for run in runs:
        if run.plan.edited:
            _, seconds = yield from timed(edited_steps(run, run.plan.edited, tools))
            run.finish(ShotSummary(Outcome.MARKED, seconds))
        elif run.scheme and (summary := run.scheme.summary(shot)):
            count, seconds = yield from timed(_found_steps(run, run.scheme, summary.outcome, tools))
            outcome = summary.outcome
            if outcome in (Outcome.TUNED, Outcome.NOTHING_SALIENT):  # Finding may see more than the scheme, or less.
                outcome = Outcome.TUNED if count else Outcome.NOTHING_SALIENT
            run.finish(summary._replace(outcome=outcome, seconds=summary.seconds + seconds, objects=count))
        run.plan.forget_cues()


def _found_steps(run: FinalMaps, scheme: SchemeMaps, outcome: Outcome, tools: Tools) -> Job[int]:
    """It returns how many objects there are."""
    found, shot, size = FoundObjects(scheme), run.plan.shot, run.store.clip.survey.crop.size
    shares = dict(enumerate((yield from found.found(tools)), 1))
    masks: dict[int, ObjectMasks] = {number: found.rough(number) for number in shares}
    if run.refine:
        outlines = {each: Outlines(masks[each], found.track(each, shares[each], outcome, tools)) for each in shares}
        yield from outlining_steps(list(outlines.values()), tools)
        masks.update(outlines)
    described = {number: each.described() for number, each in masks.items()}
    bounds = {
        each: {frame: facts.bounds for frame, facts in own.items() if facts.bounds} for each, own in described.items()
    }
    numbers = distinct_numbers(bounds, lambda each, frame: masks[each].mask(frame))

    def parts(frame: int) -> tuple[Callable[[], Composite], dict[int, float]]:
        present = [each for each in numbers if frame in described[each]]
        readers = [(numbers[each], masks[each].reader(frame), _rank(shares[each])) for each in present]
        layers = (Layer(number, read(), rank) for number, read, rank in readers)
        return partial(compose, layers, size, size), {
            numbers[each]: described[each][frame].rating for each in present[::-1]
        }

    yield from run.add_objects(shot, parts)
    for place in scheme.labels.facts(shot):
        run.labels.put(place, scheme.labels.get(place) or Stored(0))
    return max(numbers.values(), default=0)


def _rank(share: float) -> Rank:
    """A minor object's outline is the coarser."""
    return Rank.BEHIND if share < MAJOR_SHARE else Rank.FOUND


def edited_steps(run: FinalMaps, edited: EditedShot, tools: Tools | None) -> Job[None]:
    """Without refining, it needs no `tools`."""
    plan, clip = run.plan, run.store.clip
    sureness = {track: track.sureness() for track in edited.tracks}
    if any(len(own) < len(track.frames) for track, own in sureness.items()):
        raise ProjectError(f"The objects of {clip.source.name} aren't followed through their shot. Run it again.")
    outlines = {track: Outlines(track, marked_track(track)) for track in edited.marked if run.refine}
    if tools:
        yield from outlining_steps(list(outlines.values()), tools)
    outlined = {(track, frame) for track, each in outlines.items() for frame in each.track.frames}

    def mask_of(track: TrackMasks, frame: int) -> BoxedMask | None:
        return outlines[track].mask(frame) if (track, frame) in outlined else track.mask(frame)

    by_frame = {frame: {each.object: sureness[each][frame] for each in edited.tracks_at(frame)} for frame in plan.shot}
    least = {frame: min(by_frame[frame].values(), default=int(frame in edited.locks)) for frame in plan.offsets}
    keys = {key.frame: key for key in key_frames(least)}

    def parts(frame: int) -> tuple[Callable[[], Composite], dict[int, float]]:
        if (composite := edited.composite(frame, clip.survey.crop.size, mask_of)) is None:
            raise ProjectError(f"{run.store.cache.path} changed while its footage was being segmented. Try again.")
        run.edits.put((frame, 0), Stored(edited.key_at(frame)))
        if frame in keys and composite.saliency.any():
            run.add_label(keys[frame], pseudo_label(composite.saliency))
        return lambda: composite, by_frame[frame]

    yield from run.add_objects(plan.shot, parts)
