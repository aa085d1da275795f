"""The maps that flows are scored against: color saliency, and those of the other references."""

from collections.abc import Iterable, Iterator, Sequence

from mqc.cache.features import KeptFeatures
from mqc.cache.series import Place, Store, Stored
from mqc.imaging.arrays import Labels, Map
from mqc.imaging.geometry import Size
from mqc.imaging.picture_files import decode_image, encode_image
from mqc.inference.records import map_size
from mqc.models.identity import Identity
from mqc.reference.base import Reference, ReferenceGroup
from mqc.stages.stage import Made, Stage, Tools

_COLOR_IDENTITY = ("color", "color_package", "color_sha256", "backbone")


class Maps(Stage):
    """Where the object is in each frame: a PNG, with the share of the picture that it covers."""

    kind = Reference.COLOR

    def map(self, frame: int) -> Map | None:
        stored = self.get((frame, 0))
        return decode_image(stored.data) if stored else None

    def required(self, tools: Tools, frame: int) -> Map:
        return decode_image(self.require(tools, (frame, 0))[0].data)

    def objects(self, frame: int) -> Labels | None:
        """Which object each pixel of the map is, if a person has said."""
        return None

    def areas(self, frames: range | None = None) -> dict[int, float]:
        return {frame: area for (frame, _), area in self.facts(frames).items()}

    def made(self, frame: int, saliency: Map, area: float | None = None) -> Made:
        share = float((saliency > 127).mean()) if area is None else area
        return Made(self, (frame, 0), lambda: Stored(share, encode_image(saliency, ".png")))


class FrameMaps(Maps):
    """Maps that are made from the frames alone, on the way to the first result that needs them."""

    def new_maps(self, tools: Tools, frames: Sequence[int]) -> Iterable[tuple[Map, float | None]]:
        """Each with its area, if that is known."""
        raise NotImplementedError

    def compute(self, tools: Tools, places: Sequence[Place]) -> list[Made]:
        return self.stored_or_made(tools, [frame for frame, _ in places])[1]

    def stored_or_made(self, tools: Tools, frames: Iterable[int]) -> tuple[dict[int, Map], list[Made]]:
        """The maps by frame, and those among them that are new."""
        stored = {frame: self.map(frame) for frame in frames}
        maps = {frame: found for frame, found in stored.items() if found is not None}
        lacking, made = [frame for frame in stored if frame not in maps], []
        for frame, (new, area) in zip(lacking, self.new_maps(tools, lacking), strict=True):
            maps[frame] = new
            made.append(self.made(frame, new, area))
        return maps, made


class Grays(FrameMaps):
    """Small gray copies of the frames, so that judging a flow needs no decoding of the footage."""

    name = "gray"

    def new_maps(self, tools: Tools, frames: Sequence[int]) -> Iterable[tuple[Map, float]]:
        return ((each, 0) for each in tools.scorer.small_grays(frames))


class ColorMaps(FrameMaps):
    """Color saliency. It costs most, so its key leaves out the flow and motion models."""

    name = "color"

    def __init__(self, store: Store, size: Size, models: Identity) -> None:
        ignored = {"ignored": store.ignored} if store.ignored else {}
        super().__init__(store, size=size, model=[models.get(key) for key in _COLOR_IDENTITY], **ignored)
        self.features = KeptFeatures(self)

    def new_maps(self, tools: Tools, frames: Sequence[int]) -> Iterable[tuple[Map, float]]:
        keep = self.features.put if frames and self.features.room() >= len(frames) else None
        return ((each.saliency, each.area) for each in tools.scorer.color(frames, keep))


class ReferenceMaps(Maps):
    name = "reference"
    changed_in = (5,)
    reads_frames = False

    def __init__(self, store: Store, size: Size, group: ReferenceGroup) -> None:
        self.group, self.kind, self.size = group, group.kind, map_size(size)
        super().__init__(store, size=self.size, kind=group.kind, made_from=group.made_from)

    def objects(self, frame: int) -> Labels | None:
        composite = self.group.objects.composite(frame, self.size) if self.group.objects else None
        return composite.labels() if composite else None

    def compute(self, tools: Tools, places: Sequence[Place]) -> Iterator[Made]:
        """Leaves out the frames whose objects aren't followed or segmented yet."""
        for frame, _ in places:
            if (saliency := self.group.map_of(frame, self.size)) is not None:
                yield self.made(frame, saliency)
