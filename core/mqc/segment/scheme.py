"""The scheme's steps in order, for one shot."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any, Protocol

import numpy as np
from torch import nn

from mqc.imaging.arrays import Floats, Map
from mqc.imaging.geometry import Size, resize
from mqc.progress import Progress, Result, batches
from mqc.segment import labels
from mqc.segment.cues import Cues, KeyFrame, Outcome, ShotInputs
from mqc.segment.features import Encoded, Features
from mqc.segment.key_frames import key_frames, proves_an_object, pseudo_label
from mqc.segment.lettering import Lettering, LetteringSearch
from mqc.segment.mining import Classifier, PatchSample, draw_samples, mine
from mqc.segment.regions import RegionKind, find_regions
from mqc.segment.still_subject import shows_a_subject
from mqc.segment.tuning import TrainingSample, tune
from mqc.segment.views import View, close_ups, part_of, whole_view

MOST_TRAINING_FRAMES = 300
_SAMPLED_FRAMES = 9


class SchemeOutput(Protocol):
    """Takes the results as they arise. They cover the picture without its bars."""

    def add_label(self, key: KeyFrame, label: Map) -> None: ...

    def add_maps(self, frames: Sequence[int], maps: Sequence[Map]) -> None: ...


def segment_shot(
    shot: ShotInputs, features: Features, output: SchemeOutput, seed: int
) -> Generator[Progress, None, Outcome]:
    run = _SchemeRun(shot, features, output, seed)
    if not run.training_frames:
        yield from run.predict(features.model.decoder)
        return Outcome.UNTUNED
    yield from run.ignore_lettering()
    yield from run.mine()
    samples = yield from run.label()
    if not samples:
        run.classifier = None
        if (yield from run.has_still_subject()):
            yield from run.predict(features.model.decoder)
            return Outcome.STILL_SUBJECT
        for frames in run.groups(shot.frames):
            yield Progress("Predicting", frames[0] - shot.frames.start, len(shot.frames))
            output.add_maps(frames, [np.zeros(features.size.shape, np.uint8)] * len(frames))
        return Outcome.NOTHING_SALIENT
    yield from run.predict((yield from tune(features, samples, frames=len(shot.frames), seed=seed)))
    return Outcome.TUNED


@dataclass
class _SchemeRun:
    shot: ShotInputs
    features: Features
    output: SchemeOutput
    seed: int
    classifier: Classifier | None = None
    seen: dict[int, list[View]] = field(default_factory=dict)
    """Each training frame's close-ups."""
    lettering: Lettering | None = None

    def __post_init__(self) -> None:
        self.training_frames = _spread(self.shot.training_frames, MOST_TRAINING_FRAMES)
        self.size = self.features.size

    def each(self, work: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
        """For work on the host, which the threads share whatever the device."""
        return list(self.features.runner.threads.map(work, *columns))

    def groups(self, frames: Sequence[int]) -> list[Sequence[int]]:
        return batches(frames, self.features.frames_a_step)

    def cues(self, frame: int) -> Cues:
        return self.lettering.removed_from(self.shot.cues(frame)) if self.lettering else self.shot.cues(frame)

    def ignore_lettering(self) -> Iterator[Progress]:
        frames = sorted({*self.training_frames, *_spread(self.shot.frames, _SAMPLED_FRAMES)})
        search = LetteringSearch(self.size)
        for done, frame in enumerate(frames):
            yield Progress("Looking for burnt-in text", done, len(frames))
            search.add(self.features.read(frame))
        self.lettering = search.found()

    def has_still_subject(self) -> Generator[Progress, None, bool]:
        if self.cues(self.training_frames[0]).marked:  # A person's masks have said that there is none.
            return False
        frames, clear = _spread(self.shot.frames, _SAMPLED_FRAMES), 0
        for done, frame in enumerate(frames):
            yield Progress("Looking for a still subject", done, len(frames))
            color = self.cues(frame).color
            views = close_ups(frame, labels.probabilities(color), self.size)
            (logits,) = self._decoded(self.features.model.decoder, [views])
            clear += shows_a_subject(color, labels.pasted(views, logits, self.size))
        return clear > len(frames) / 2

    def mine(self) -> Iterator[Progress]:
        samples: list[PatchSample] = []
        for frames in self.groups(self.training_frames):
            yield Progress("Finding regions", self.training_frames.index(frames[0]), len(self.training_frames))
            features = [whole.features for whole in self._wholes(frames)]
            randoms = [np.random.default_rng([self.seed, frame]) for frame in frames]
            draw = partial(draw_samples, frames=len(self.training_frames))
            samples += chain(*self.each(draw, features, map(self.cues, frames), randoms))
        yield Progress("Mining", 0, 0)
        (self.classifier,) = self.features.runner.each(partial(mine, seed=self.seed), [samples])

    def label(self) -> Generator[Progress, None, list[TrainingSample]]:
        if self.classifier is None:
            return []
        scores: dict[int, float] = {}
        for frames in self.groups(self.training_frames):
            yield Progress("Choosing key frames", len(scores), len(self.training_frames))
            cues = [self.cues(frame) for frame in frames]
            maps = self._frame_maps(frames, cues, self.classifier)
            scores |= zip(frames, self.each(labels.agreement, maps, cues), strict=True)
        regions = (region for frame in self.training_frames for region in find_regions(self.cues(frame)))
        if not any(region.kind == RegionKind.AGREED for region in regions) and not proves_an_object(scores):
            return []
        keys, samples = key_frames(scores), []
        for done, key in enumerate(keys):
            yield Progress("Making pseudo-labels", done, len(keys))
            # Made again from cached features, since keeping every frame's map would take memory.
            label = pseudo_label(self._frame_maps([key.frame], [self.cues(key.frame)], self.classifier)[0])
            self.output.add_label(key, label)
            for view in (whole_view(key.frame, self.size), *self.seen[key.frame]):
                half = Size(view.size.width // 2, view.size.height // 2)
                samples.append(TrainingSample(view, part_of(label, view, self.size, half)))
        return samples

    def predict(self, decoder: nn.Module) -> Iterator[Progress]:
        """The decoder sees each frame whole, to help aim the close-ups, and then segments what they show."""
        for frames in self.groups(self.shot.frames):
            yield Progress("Predicting", frames[0] - self.shot.frames.start, len(self.shot.frames))
            cues = [self.cues(frame) for frame in frames]
            wholes = self._wholes(frames)
            views = self.each(self._aim, frames, cues, wholes, self.features.decode(decoder, wholes))
            maps = self.each(partial(labels.pasted, picture=self.size), views, self._decoded(decoder, views))
            self.output.add_maps(frames, maps)

    def _aim(self, frame: int, cues: Cues, whole: Encoded, logits: Floats) -> list[View]:
        size = Size.of(cues.motion)
        located = labels.sigmoid(resize(logits, size))
        if self.classifier:
            tuned = Cues((located * 255).round().astype(np.uint8), cues.motion)
            located = labels.locate(tuned, self.classifier.logits(whole.features, size), tuned=True)
        if self.lettering and not cues.marked:
            located = labels.probabilities(self.lettering.erased((located * 255).round().astype(np.uint8)))
        return close_ups(frame, located, self.size, self.seen.get(frame, ()))

    def _frame_maps(self, frames: Sequence[int], cues: Sequence[Cues], classifier: Classifier) -> list[Map]:
        def aim(frame: int, own: Cues, whole: Encoded) -> tuple[Floats, list[View]]:
            logits = classifier.logits(whole.features, Size.of(own.motion))
            return logits, close_ups(frame, labels.locate(own, logits), self.size)

        class_logits, views = zip(*self.each(aim, frames, cues, self._wholes(frames)), strict=True)
        self.seen.update(zip(frames, views, strict=True))
        close_up_logits = self._decoded(self.features.model.decoder, views)
        return self.each(partial(labels.frame_map, picture=self.size), views, close_up_logits, cues, class_logits)

    def _wholes(self, frames: Sequence[int]) -> list[Encoded]:
        return self.features.get([whole_view(frame, self.size) for frame in frames])

    def _decoded(self, decoder: nn.Module, views: Sequence[Sequence[View]]) -> list[list[Floats]]:
        logits = iter(self.features.decode(decoder, self.features.get([view for own in views for view in own])))
        return [list(islice(logits, len(own))) for own in views]


def _spread(frames: Sequence[int], most: int) -> list[int]:
    """Evenly."""
    return [frames[place] for place in np.linspace(0, len(frames) - 1, min(len(frames), most)).round().astype(int)]
