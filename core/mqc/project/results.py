"""The stages of one sequence, for its settings and models."""

from collections.abc import Sequence

from mqc.cache.database import Cache
from mqc.cache.series import Store
from mqc.footage.clip import Clip
from mqc.imaging.geometry import Box
from mqc.models.identity import Identity
from mqc.models.registry import listing
from mqc.settings import AUTO, Role, Settings
from mqc.stages import stage
from mqc.stages.deviations import Deviations
from mqc.stages.flows import Flows
from mqc.stages.maps import ColorMaps, Maps
from mqc.stages.repairs import Repairs
from mqc.stages.scores import Scores

_FIRST_TO_DENOISE = 6


class Results:
    """A sequence's stages that depend on no edit but its ignored regions. `References` has the rest."""

    def __init__(
        self,
        results: Cache,
        clip: Clip,
        settings: Settings,
        models: Identity,
        *,
        imports: bool = True,
        ignored: Sequence[Box] = (),
    ) -> None:
        """`imports` says whether the clip's imported flows, if it has any, take the adjacent flows' place."""
        self.clip, self.settings, self.models = clip, settings, models
        self.store = Store(results, clip, int(models.get("engine", stage.ENGINE)), ignored)
        self.size = clip.working_size(settings.working_size)
        self.imported = clip.imported_flows if imports else None
        self.color = ColorMaps(self.store, self.size, models)
        estimator = listing(Role.FLOW, models.get(Role.FLOW, AUTO))
        denoises = estimator and estimator.denoised and not self.imported and self.store.engine >= _FIRST_TO_DENOISE
        deviations = Deviations(self.store, self.size) if denoises else None
        self.flows = Flows(self.color, self.size, models, self.imported.stamp if self.imported else None, deviations)
        self.motion = self.flows.motion
        self.timer = f"seconds of {self.flows.key}"

    def ignoring(self, regions: Sequence[Box]) -> "Results":
        if regions == self.store.ignored:
            return self
        imports = self.imported is not None
        return Results(self.store.cache, self.clip, self.settings, self.models, imports=imports, ignored=regions)

    @property
    def is_archived(self) -> bool:
        """Whether an earlier version made them, so that this one can't add to them."""
        return self.store.engine != stage.ENGINE

    @property
    def flow_name(self) -> str:
        return "imported" if self.imported else self.settings.flow

    def scores(self, reference: Maps) -> Scores:
        return Scores(self.motion, reference)

    def repairs(self, outline: Maps) -> Repairs:
        return Repairs(self.flows, outline)

    def seconds(self) -> float | None:
        """What the analysis has taken with these models, over all runs."""
        seconds: float | None = self.store.cache.note(self.timer)
        return seconds
