"""A project's sequences as the overview's rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from mqc.project.overview import Overview
from mqc.project.review_list import State
from mqc_gui.views.tables import Column
from mqc_gui.views.words import CAUSE_HELP, QUALITY_HELP, STATE_HELP


@dataclass(eq=False)
class SequenceRow:
    name: str
    overview: Overview | None = None
    problem: str = ""
    queued: str = ""

    @property
    def state(self) -> str:
        if self.queued or self.problem:
            return self.queued or "failed"
        if self.overview is None or self.overview.summary.avg_sm is None:
            return "new"
        if self.overview.summary.excluded == self.overview.summary.frames:
            return "excluded"
        return "partial" if not self.overview.summary.complete else "reviewed" if self.overview.reviewed else "analyzed"


class SequenceRows:
    def __init__(self, names: Sequence[str] = ()) -> None:
        self.by_name = {name: SequenceRow(name) for name in names}
        self._queued: list[str] = []

    def record(self, outcomes: Mapping[str, Overview | str | None]) -> None:
        for name, outcome in outcomes.items():
            if row := self.by_name.get(name):
                row.overview, row.problem = (None, outcome) if isinstance(outcome, str) else (outcome, "")

    def set_queue(self, waiting: Sequence[str]) -> None:
        """The first is being analyzed."""
        for names, word in ((self._queued, ""), (waiting, "queued"), (waiting[:1], "analyzing")):
            for name in self.by_name.keys() & names:
                self.by_name[name].queued = word
        self._queued = list(waiting)


def _figure(title: str, help_text: str, sample: str, field: str, form: str) -> Column[SequenceRow]:
    def value(row: SequenceRow) -> float | None:
        return None if row.overview is None else attrgetter(field)(row.overview)

    def text(row: SequenceRow) -> str:
        return "" if (known := value(row)) is None else format(known, form)

    return Column(title, help_text, sample, text, lambda row: (value(row) is None, value(row) or 0))


NAME = Column[SequenceRow](
    "Sequence",
    "The sequence's name.",
    "a-name-of-some-length",
    lambda row: row.name,
    tip=lambda row: f"{row.name}: {row.problem or (row.overview.summary if row.overview else 'not analyzed yet')}",
)
STATE = Column[SequenceRow](
    "State",
    "New, queued, analyzing, partly analyzed, analyzed, failed, or excluded or reviewed by you.",
    "analyzing",
    lambda row: row.state,
    tip=lambda row: row.problem,
)
FRAMES = _figure("Frames", "How many frames are analyzed.", "Frames ▲", "summary.frames", ",")
AVG_SM = _figure("avgSM", "The mean score of the flows to the next frame.", "avgSM ▲", "summary.avg_sm", ".3f")
GAIN = _figure("Gain", "How much the proposals and your picks add to the mean score.", "+0.000 ▲", "gain", "+z.3f")
TO_REVIEW = _figure("To review", STATE_HELP[State.TO_REVIEW], "To review ▲", "summary.to_review", ",")
QUALITY = _figure("Flows", f"Their mean quality. {QUALITY_HELP}", "Flows ▲", "quality", ".2f")
MASK_QUALITY = _figure("Masks", f"Their mean quality. {QUALITY_HELP}", "Masks ▲", "mask_quality", ".2f")
SPLIT = Column[SequenceRow](
    "Split",
    "The split that it is exported in. Without one, a sequence that has labels is trained on.",
    "Split ▲ ",
    lambda row: (row.overview and row.overview.split) or "",
)
CAUSE = Column[SequenceRow](
    "Main cause",
    "The cause that most of its frames to review have.",
    "moving background  ",
    lambda row: str(row.overview.main_cause) if row.overview else "",
    tip=lambda row: CAUSE_HELP.get(row.overview.main_cause, "") if row.overview else "",
)
