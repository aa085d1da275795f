"""The models, as the stages of one sequence use them."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from mqc.errors import ProjectError
from mqc.inference.prompter import Prompter
from mqc.project.results import Results

if TYPE_CHECKING:
    from mqc.inference.outliner import Outliner
    from mqc.inference.scorer import Scorer
    from mqc.inference.segmenter import Segmenter
    from mqc.models.model_set import Models

_UNATTENDED_FRAMES = 16


@dataclass(kw_only=True)
class SequenceTools:
    """The models as one sequence's stages use them, on the thread that owns the device."""

    results: Results
    load_models: Callable[[], "Models"]
    prompter: Callable[[], Prompter]
    segmenter: Callable[[], "Segmenter"]
    outliner: Callable[[], "Outliner"]
    interactive: bool
    """If a person is waiting, steps are short. Otherwise they are long, as a core idles at the end of each."""

    @cached_property
    def scorer(self) -> "Scorer":
        from mqc.inference.scorer import Scorer

        clip, settings = self.results.clip, self.results.settings
        return Scorer(
            self._models,
            partial(clip.working_picture, shorter_side=settings.working_size),
            size=self.results.size,
            reach=settings.n,
            in_order=not clip.source.path.is_dir(),
            imported=partial(clip.imported_flow, shorter_side=settings.working_size) if self.results.imported else None,
            scene=self.results.store.scene,
        )

    @property
    def threads(self) -> Executor:
        return self._models.runner.threads

    def frames_a_step(self, *, brief: bool) -> int:
        """Steps with several flows a frame are `brief` on a CPU, to save memory and a click's wait for its turn."""
        runner = self._models.runner
        if not runner.parallel:
            return runner.frames_a_step
        return max(runner.frames_a_step, 0 if self.interactive else _UNATTENDED_FRAMES) // (2 if brief else 1)

    @cached_property
    def _models(self) -> "Models":
        if (models := self.load_models()).identity != self.results.models:
            raise ProjectError(
                f"{self.results.clip.source.name} was analyzed with other models or weights, whose results can't be "
                "mixed with today's. Analyze it again; hand picks are kept."
            )
        return models
