"""A shot's final maps: by the LIMS scheme, refined by SAM 2, or drawn from its marked objects."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mqc.cache.series import Series, Stored
from mqc.errors import ModelError, ProjectError
from mqc.imaging.arrays import Map
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.keys import digest
from mqc.models.hub import SAM2
from mqc.progress import Progress
from mqc.reference.kinds import REFERENCES
from mqc.segment.cues import Cues, KeyFrame, Outcome, ShotInputs, ShotSummary
from mqc.segment.key_frames import key_frames, pseudo_label
from mqc.stages.flows import Flows
from mqc.stages.maps import ReferenceMaps
from mqc.stages.stage import Stage, Tools
from mqc.threads import in_order


@dataclass(frozen=True, kw_only=True)
class ShotPlan:
    """Which flows, references and frames a shot's final maps are made from."""

    shot: range
    flows: Flows
    offsets: Mapping[int, int]
    """By frame. An excluded frame has none."""
    references: Mapping[int, ReferenceMaps]
    """Of the frames that have another than color saliency."""
    training_frames: Sequence[int]
    sureness: Mapping[int, float] | None = None
    """In a marked shot, of each frame's masks."""

    @property
    def is_marked(self) -> bool:
        return self.sureness is not None

    @property
    def inputs(self) -> str:
        """The window calls final maps outdated once this differs."""
        references = list(dict.fromkeys(each.key for each in self.references.values()))
        pictures = self.flows.store.clip.contents(self.shot[0], self.shot[-1])
        return digest(
            self.flows.key, pictures, list(map(self.offsets.get, self.shot)), references, self.training_frames
        )


class Run(Series):
    """Final maps as PNG files at the source's size, with their key frames' pseudo-labels."""

    @property
    def labels(self) -> Series:
        """Their facts are their scores."""
        return self.part("label")

    def png(self, frame: int) -> bytes:
        if (stored := self.get((frame, 0))) is None:
            raise ProjectError(f"{self.store.cache.path} changed while its final masks were being read. Try again.")
        return stored.data

    def summary(self, frames: range) -> ShotSummary | None:
        """None unless it is finished, and has all these frames."""
        noted = self.store.cache.note(self.key)
        is_whole = noted and len(self.facts(frames)) == len(frames)
        return ShotSummary(Outcome(noted[0]), *noted[1:]) if is_whole else None

    def finish(self, summary: ShotSummary) -> None:
        self.store.cache.set_note(self.key, summary)


class FinalMaps(Stage, Run):
    """One shot's final maps, which `segmenting_steps` computes together."""

    name = "final"
    changed_in = (5,)

    def __init__(self, plan: ShotPlan, model: str, seed: int, *, refine: bool) -> None:
        """`model` is the decoder that the scheme starts from."""
        self.plan, self.inputs, self.seed = plan, plan.inputs, seed
        self.plain = FinalMaps(plan, model, seed, refine=False) if refine and not plan.is_marked else None
        if self.plain:
            super().__init__(plan.flows.store, self.plain, refined_by=SAM2.digest())
        else:
            uses_seed = plan.training_frames and not plan.is_marked
            super().__init__(plan.flows.store, plan=self.inputs, model=model, seed=seed if uses_seed else None)

    def add_label(self, key: KeyFrame, label: Map) -> None:
        self.labels.put((key.frame, 0), Stored(key.score, self._png(label)))

    def add_maps(self, frames: Sequence[int], maps: Sequence[Map]) -> None:
        pngs = list(in_order(self._png, maps))
        with self.store.cache.transaction():
            for frame, png in zip(frames, pngs, strict=True):
                self.put((frame, 0), Stored(None, png))

    def cropped_map(self, frame: int) -> Map:
        return decode_image(self.png(frame))[self.store.clip.survey.crop.slices]

    def _png(self, saliency: Map) -> bytes:
        return encode_image(self.store.clip.survey.with_bars(saliency), ".png")


def segmenting_steps(runs: Sequence[FinalMaps], tools: Tools) -> Iterator[Progress]:
    """The `runs` are of one shot, and share its features."""
    clip, shot = runs[0].store.clip, runs[0].plan.shot
    for run in (run for run in runs if run.plan.is_marked):
        yield from _marked_steps(run)
    if not (runs := [run for run in runs if not run.plan.is_marked]):
        return
    try:
        if any(run.plain for run in runs):
            tools.prompter()  # Before the scheme's work, so that a failure is told at once.
    except ModelError as error:
        raise ModelError(f"{error} `mqc segment --no-refine` makes final masks without it.") from error
    segmenter = tools.segmenter()
    with segmenter.features(clip) as features:
        for run in (run.plain or run for run in runs):
            if not run.summary(shot):
                run.finish((yield from segmenter.scheme(clip, _inputs(run.plan, tools), features, run, run.seed)))
    for run in runs:
        if (plain := run.plain) and (summary := plain.summary(shot)):
            for place in plain.labels.facts(shot):
                run.labels.put(place, plain.labels.get(place) or Stored(0))
            inputs, model = _inputs(run.plan, tools), tools.prompter().model
            run.finish((yield from segmenter.refine(clip, inputs, summary, plain.cropped_map, model, run)))


def _marked_steps(run: FinalMaps) -> Iterator[Progress]:
    start, plan, clip = time.perf_counter(), run.plan, run.store.clip
    sureness = plan.sureness or {}
    keys = {key.frame: key for key in key_frames({frame: sureness.get(frame, 0) for frame in plan.offsets})}
    for done, frame in enumerate(plan.shot):
        yield Progress("Drawing the marked objects", done, len(plan.shot))
        if (final := plan.references[frame].group.map_of(frame, clip.survey.crop.size)) is None:
            raise ProjectError(f"The marks of {clip.source.name} aren't followed to frame {frame}. Run it again.")
        run.add_maps([frame], [final])
        if frame in keys and final.any():
            run.add_label(keys[frame], pseudo_label(final))
    run.finish(ShotSummary(Outcome.MARKED, time.perf_counter() - start))


def _inputs(plan: ShotPlan, tools: Tools) -> ShotInputs:
    return ShotInputs(frames=plan.shot, training_frames=plan.training_frames, cues=partial(_cues, plan, tools))


def _cues(plan: ShotPlan, tools: Tools, frame: int) -> Cues:
    color, maps = plan.flows.color.required(tools, frame), plan.references.get(frame)
    if (offset := plan.offsets.get(frame)) is None:
        return Cues(color, np.zeros_like(color))
    reference = maps.required(tools, frame) if maps else color
    if maps and (kind := REFERENCES[maps.group.kind]).by_person:
        # What a person marked takes the motion map's place: it, too, says which of the objects is meant.
        return Cues(np.maximum(color, reference), reference, marked=True, mask=kind.final_mask(maps.store.clip, frame))
    return Cues(reference, decode_image(plan.flows.motion.require(tools, (frame, offset))[0].data))
