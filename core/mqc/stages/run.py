"""A shot's maps at the source's size, with the object that each pixel belongs to."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mqc.cache.series import Series, Stored
from mqc.errors import ProjectError
from mqc.imaging.arrays import Map
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.objects.compose import Composite
from mqc.objects.masks import NOT_SEEN, BoxedMask
from mqc.progress import Progress, batches
from mqc.segment.cues import KeyFrame, Outcome, ShotSummary
from mqc.threads import in_order

_FRAMES_A_STEP = 8


class Presence(NamedTuple):
    """Of one object on one frame."""

    area: int
    sureness: float


class Run(Series):
    """Maps as PNG files, with their key frames' pseudo-labels."""

    @property
    def labels(self) -> Series:
        """Their facts are their scores."""
        return self.part("label")

    @property
    def owners(self) -> Series:
        """Their facts list each object that is seen, with its `Presence`. An earlier version's maps have none."""
        return self.part("owners")

    @property
    def edits(self) -> Series:
        """In an edited shot, their facts are the key of the edits that each frame was made from."""
        return self.part("edits")

    def png(self, frame: int) -> bytes:
        if (stored := self.get((frame, 0))) is None:
            raise ProjectError(f"{self.store.cache.path} changed while its final masks were being read. Try again.")
        return stored.data

    def cropped_map(self, frame: int) -> Map:
        return decode_image(self.png(frame))[self.store.clip.survey.crop.slices]

    def composite(self, frame: int) -> Composite:
        """Over the picture without its bars."""
        return self.reader(frame)()

    def reader(self, frame: int) -> Callable[[], Composite]:
        """Any thread may call the result."""
        png, owners, crop = self.png(frame), self.owners.get((frame, 0)), self.store.clip.survey.crop

        def read() -> Composite:
            saliency = decode_image(png)[crop.slices]
            return Composite(saliency, decode_image(owners.data) if owners else (saliency > 0).astype(np.uint16))

        return read

    def presences(self, frames: range) -> dict[int, dict[int, Presence]]:
        """By object and frame."""
        listed, found = self.owners.facts(frames), defaultdict[int, dict[int, Presence]](dict)
        for frame in frames:
            for owner, *presence in listed[frame, 0] if listed else _listing(self.composite(frame), {}):
                found[owner][frame] = Presence(*presence)
        return dict(found)

    def summary(self, frames: range) -> ShotSummary | None:
        """None unless it is finished, and has all these frames."""
        noted = self.store.cache.note(self.key)
        if not noted or len(self.facts(frames)) < len(frames):
            return None
        summary, owned = ShotSummary(Outcome(noted[0]), *noted[1:]), len(self.owners.facts(frames)) == len(frames)
        return summary if owned or not self.store.cache.note(self.owners.key) else None

    def finish(self, summary: ShotSummary) -> None:
        self.store.cache.set_note(self.key, summary)

    def add_label(self, key: KeyFrame, label: Map) -> None:
        self.labels.put((key.frame, 0), Stored(key.score, self._png(label)))

    def add_maps(self, frames: Sequence[int], maps: Sequence[Map]) -> None:
        pngs = list(in_order(self._png, maps))
        with self.store.cache.transaction():
            for frame, png in zip(frames, pngs, strict=True):
                self.put((frame, 0), Stored(None, png))

    def add_objects(
        self, frames: range, parts: Callable[[int], tuple[Callable[[], Composite], Mapping[int, float]]]
    ) -> Iterator[Progress]:
        """`parts` gives what any thread may call to put a frame's objects together, and how sure each is."""

        def packed(given: tuple[Callable[[], Composite], Mapping[int, float]]) -> tuple[Stored, Stored]:
            composite, scene = given[0](), self.store.scene
            composite = composite if scene is None else Composite(composite.saliency * scene, composite.owners * scene)
            owners = Stored(_listing(composite, given[1]), encode_image(composite.owners, ".png"))
            return Stored(None, self._png(composite.saliency)), owners

        for group in batches(frames, _FRAMES_A_STEP):
            yield Progress("Putting the objects together", group[0] - frames[0], len(frames))
            with self.store.cache.transaction():
                for frame, (saliency, owners) in zip(group, in_order(packed, map(parts, group)), strict=True):
                    self.put((frame, 0), saliency)
                    self.owners.put((frame, 0), owners)
                self.store.cache.set_note(self.owners.key, True)

    def _png(self, saliency: Map) -> bytes:
        scene = self.store.scene
        return encode_image(self.store.clip.survey.with_bars(saliency if scene is None else saliency * scene), ".png")


class RunObjects:
    """The objects of a finished run, one by one. It decodes a frame once for them all."""

    def __init__(self, run: Run, frames: range) -> None:
        self.key, self.presences = run.key, run.presences(frames)
        self._composite = lru_cache(1)(run.composite)

    def mask(self, owner: int, frame: int) -> BoxedMask:
        if frame not in self.presences.get(owner, ()):
            return NOT_SEEN
        saliency, owners = self._composite(frame)
        return BoxedMask.of_map(saliency, owners == owner)


def _listing(composite: Composite, sureness: Mapping[int, float]) -> list[tuple[int, int, float]]:
    areas = np.bincount(composite.owners[composite.saliency > 127]).tolist()
    return [(owner, area, sureness.get(owner, 1.0)) for owner, area in enumerate(areas) if area]
