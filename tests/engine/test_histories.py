"""An export depends on the footage, the settings and the edits, and not on how they came about."""

import random
import shutil
from contextlib import suppress
from itertools import count

import pytest

import kit
from mqc import api
from mqc.progress import Cancelled
from mqc.project.edits import Change

POSITIONS = [22, 25, 28, 28, 31, 34]
OPTIONS = api.ExportOptions(layout="plain", flo=True, labels="final-only")


def edit(project, work):
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        work(sequence)


def stopped_after(reports):
    counter = count()

    def report(progress):
        if next(counter) >= reports:
            raise Cancelled

    return report


def play(project, dice, scratch):
    """One step. Each opens the project anew, and one that is refused changes nothing."""
    frame, on = dice.randrange(len(POSITIONS)), dice.random() < 0.7
    settings = api.Settings(n=dice.choice([1, 2]), policy=dice.choice(["guarded"] * 3 + ["paper"]), screening=on)
    steps = [
        lambda: edit(project, lambda sequence: sequence.pick(frame, dice.choice([-2, -1, 1, 2, None]))),
        lambda: edit(project, lambda sequence: sequence.exclude(frame, on)),
        lambda: edit(project, lambda sequence: sequence.set_repair(frame, not on)),
        lambda: edit(project, lambda sequence: sequence.apply(Change(cuts={3: on}))),
        lambda: edit(project, lambda sequence: sequence.apply(Change(thresholds={0: 0.95 if on else None}))),
        lambda: api.mark(project, frame, box=(POSITIONS[frame] - 9, 15, POSITIONS[frame] + 9, 33)),
        lambda: api.clear_marks(project, frame=frame if on else None),
        lambda: api.run(None, project, settings),
        lambda: api.run(None, project, settings, report=stopped_after(dice.randrange(20))),
        lambda: api.run(None, project, reference=dice.choice(["color", "mask", "marked", "final"])),
        lambda: api.run(None, project, selection={"stride": 2}) and api.run(None, project, selection={"stride": 1}),
        lambda: api.segment(project, scratch, api.SegmentOptions(seed=frame, refine=on)),
        lambda: api.export(project, project.with_name("updated"), OPTIONS, report=stopped_after(dice.randrange(40))),
        lambda: api.evaluate(project, api.EvaluationOptions(seeds=0, picture_judge=False)),
    ]
    with suppress(Cancelled, api.MqcError):
        dice.choice(steps)()


def exported(project, folder):
    api.run(None, project)
    files = kit.contents(api.export(project, folder, OPTIONS).folder)
    # The description holds the export's notices, such as that a shot had to be segmented again.
    return {path: digest for path, digest in files.items() if path not in ("export.json", "checksums.csv")}


@pytest.mark.parametrize("seed", range(4))
def test_any_history_ends_as_a_fresh_project_with_the_same_edits_does(quick, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(kit.SameHue, "drift", 1)
    clip, dice = kit.write_clip(tmp_path / "walk", POSITIONS, size=(80, 48), pan=0), random.Random(seed)
    project = api.run(clip, tmp_path / "played", api.Settings(n=1)).project
    for step in range(14):
        play(project, dice, tmp_path / f"masks-{step}")
    played = exported(project, tmp_path / "updated")

    fresh = api.run(clip, tmp_path / "fresh", api.Project(project).settings).project
    with api.Project(project) as opened, opened.sequence("walk") as sequence:
        own = sequence.edits
        change = Change(
            picks=own.picks(),
            excluded=own.excluded(),
            repair_off=own.repair_off(),
            cuts=own.cuts(),
            thresholds=own.thresholds(),
            marks=own.marks(),
            reference=own.reference(),
        )
    edit(fresh, lambda sequence: sequence.apply(change))
    for choice in project.glob("edits/*.segment.json"):
        shutil.copy(choice, fresh / "edits")
    assert played == exported(fresh, tmp_path / "fresh-export")

    shutil.rmtree(project / "cache")
    assert played == exported(project, tmp_path / "without-cache")
