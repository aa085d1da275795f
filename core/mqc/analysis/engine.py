"""The models of one thread, loaded when first needed, and the jobs that use them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from mqc.analysis.analysis import Analysis
from mqc.analysis.tools import SequenceTools
from mqc.cost import Cost
from mqc.errors import ModelError, ProjectError
from mqc.imaging.arrays import Flow, Map
from mqc.inference.prompter import Prompter
from mqc.models.inventory import inventory
from mqc.models.registry import Readiness
from mqc.progress import Progress, Report, silent
from mqc.project.identity import identify, scheme_model
from mqc.project.project import Project
from mqc.project.sequence import OpenSequence
from mqc.settings import AUTO, DINO, Role, Settings

if TYPE_CHECKING:
    from mqc.inference.outliner import Outliner
    from mqc.inference.segmenter import Segmenter
    from mqc.models.model_set import Models

_LOADING = Progress("Loading the models", 0, 0)


class Engine:
    """Holds the models, for one thread. It imports torch on first use, so a window can be up before that."""

    def __init__(
        self,
        device: str = "auto",
        report: Report = silent,
        models: "Models | None" = None,
        *,
        interactive: bool = False,
    ) -> None:
        """`models` that are passed in are used in place of loading them, on their own device."""
        self._interactive = interactive
        self._device = str(models.device) if models else device
        self.report = report
        self._given = models
        self._loaded: list[Models] = []
        self._segmenters: dict[object, Segmenter] = {}
        self._prompter: Prompter | None = None
        self._latest: SequenceTools | None = None

    def prepare(self, settings: Settings) -> Settings:
        """Loads the models, and returns the settings with the flow model that `auto` means on this device."""
        settings = self._resolve_flow(settings)
        own, compared = self._own_models(settings), settings.compared()
        self._loaded = [own, self._load(compared, saliency_of=own)] if compared else [own]
        return settings

    def models(self, settings: Settings) -> "Models":
        self.prepare(settings)
        return self._loaded[0]

    def device_notices(self) -> list[str]:
        from mqc.models.devices import describe, resolve_device

        return [f"Device: {describe(resolve_device(self._device))}", *filter(None, [self.device_advice()])]

    def device_advice(self) -> str | None:
        """What to install, if `auto` had to pass over an NVIDIA card."""
        from mqc.models.devices import nvidia_advice

        return nvidia_advice() if self._device == AUTO else None

    def inventory(self, settings: Settings) -> list[Readiness]:
        return inventory(settings)

    def judge(self, settings: Settings) -> Callable[[Flow, Map], Map]:
        """Redraws a stored flow's motion map with the motion model of these settings."""
        from mqc.inference.scorer import load_judge

        return load_judge(settings, self._device)

    def cost(self, project: Project, names: Sequence[str]) -> Cost | None:
        """The estimate for long work. It refuses work that can't fit on the disk."""
        self.prepare(project.settings)
        from mqc.analysis.estimate import analysis_cost

        cost = analysis_cost(project, names, self._loaded)
        if cost and not cost.fits:
            raise ProjectError(f"There isn't room for {project.folder}. {cost}")
        return cost

    def tools(self, sequence: OpenSequence) -> SequenceTools:
        """The latest are kept, with the frames that they have encoded. They load no model until one is needed."""
        if self._latest is None or self._latest.results is not sequence.results:
            self._latest = self._new_tools(sequence, lambda: self.models(sequence.settings))
        return self._latest

    def analysis(self, sequence: OpenSequence) -> Analysis:
        return Analysis(sequence, self.tools(sequence))

    def analyze(self, sequence: OpenSequence) -> Iterator[Progress]:
        analysis = self.analysis(sequence)
        yield from analysis.steps()
        if not sequence.settings.compare_on_request:
            yield from self.compare(sequence, range(len(sequence.clip)))
        analysis.collect()

    def compare(self, sequence: OpenSequence, frames: range) -> Iterator[Progress]:
        """Scores the compared flow model's adjacent flows on these frames, if there is one."""
        if compared := sequence.compared():
            self.prepare(sequence.settings)
            models = self._loaded[1]
            yield from Analysis(compared, self._new_tools(compared, lambda: models)).adjacent_steps(frames)

    def prompter(self) -> Prompter:
        """Only marks and final maps need it, so it isn't loaded with the other models."""
        if self._prompter is None:
            self.report(Progress("Loading SAM 2", 0, 0))
            from mqc.models.loading import load_object_model

            model = self._given.object_model() if self._given else load_object_model(self._device, self.report)
            self._prompter = Prompter(model)
        return self._prompter

    @cached_property
    def _outliner(self) -> "Outliner":
        from mqc.inference.outliner import Outliner

        return Outliner(self.prompter().model, self._device)

    def _segmenter(self, settings: Settings) -> "Segmenter":
        if (model := (scheme_model(settings), settings.working_size)) not in self._segmenters:
            self.report(_LOADING)
            from mqc.inference.segmenter import Segmenter

            at_hand = self._given or next((each for each in self._loaded if each.identity == identify(settings)), None)
            given = self._own_models(settings).color if at_hand and settings.color_model == DINO else None
            self._segmenters = {model: Segmenter(settings.changed(color_model=DINO), self._device, self.report, given)}
        return self._segmenters[model]

    def _resolve_flow(self, settings: Settings) -> Settings:
        if settings.flow != AUTO:
            return settings
        if self._given:
            return replace(settings, flow=self._given.identity[Role.FLOW])
        self.report(_LOADING)
        from mqc.models.model_set import resolve_flow

        return resolve_flow(settings, self._device)

    def _own_models(self, settings: Settings) -> "Models":
        if self._given is None:
            return self._load(settings)
        if self._given.identity != identify(settings):
            raise ModelError("The models that were passed in were loaded for other settings or weights than these.")
        return self._given

    def _load(self, settings: Settings, saliency_of: "Models | None" = None) -> "Models":
        identity = identify(settings)
        if held := next((models for models in self._loaded if models.identity == identity), None):
            return held
        self.report(_LOADING)
        from mqc.models.model_set import load_models

        return replace(load_models(settings, self._device, self.report, saliency_of=saliency_of), identity=identity)

    def _new_tools(self, sequence: OpenSequence, load_models: Callable[[], "Models"]) -> SequenceTools:
        return SequenceTools(
            results=sequence.results,
            load_models=load_models,
            prompter=self.prompter,
            segmenter=partial(self._segmenter, sequence.settings),
            outliner=lambda: self._outliner,
            interactive=self._interactive,
        )
