"""The models of one thread, loaded when first needed, and the jobs that use them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mqc.cost import Cost
from mqc.errors import ProjectError
from mqc.progress import Progress, Report, silent
from mqc.project.identity import identify
from mqc.project.project import Project
from mqc.project.results import FlowResult
from mqc.project.sequence import OpenSequence
from mqc.settings import Settings

if TYPE_CHECKING:
    from mqc.pipeline.analysis import Analysis
    from mqc.pipeline.models import Models


class Engine:
    """It imports torch on first use, so a window can be up before that. One thread may call it."""

    def __init__(self, device: str = "auto", report: Report = silent) -> None:
        self._device = device
        self.report = report
        self._models: Models | None = None
        self._latest: tuple[OpenSequence, Analysis] | None = None

    def models(self, settings: Settings) -> "Models":
        if self._models is None or self._models.identity != identify(settings):
            self.report(Progress("Loading the models", 0, 0))
            from mqc.pipeline.models import load_models

            self._models = load_models(settings, self._device, self.report)
        return self._models

    def cost(self, project: Project, names: Sequence[str]) -> Cost | None:
        """The estimate for long work. It refuses work that can't fit on the disk."""
        models = self.models(project.settings)
        from mqc.pipeline.estimate import analysis_cost

        cost = analysis_cost(project, names, models)
        if cost and not cost.fits:
            raise ProjectError(f"There isn't room for {project.folder}. {cost}")
        return cost

    def analysis(self, sequence: OpenSequence) -> "Analysis":
        """The latest is kept, with the frames that it has encoded."""
        if self._latest is None or self._latest[0] is not sequence:
            models = self.models(sequence.settings)
            from mqc.pipeline.analysis import Analysis

            self._latest = sequence, Analysis(sequence, models)
        return self._latest[1]

    def analyze(self, sequence: OpenSequence) -> Iterator[Progress]:
        return self.analysis(sequence).steps()

    def compute(self, sequence: OpenSequence, frame: int, offsets: Sequence[int]) -> list[FlowResult]:
        return self.analysis(sequence).compute_as_reviewed(frame, offsets)
