"""Projects and weights that earlier versions wrote, and the migrations that keep them opening."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from safetensors.torch import save_file

import kit
from mqc import api
from mqc.imaging.geometry import Box
from mqc.project.segment_plan import plan_shots

FORMAT_1 = Path(__file__).parents[1] / "formats/1"
FRAMES = json.loads((FORMAT_1 / "frames.json").read_text())


@pytest.fixture
def old(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path / "old")
    for picture in tmp_path.glob("old/walk/*/*.png"):  # Git keeps no times, and the masks' key is made from them.
        os.utime(picture, (1_700_000_000,) * 2)
    return tmp_path / "old/project"


def assert_edits_are_kept(sequence):
    edits = sequence.edits
    assert {frame: pick.offset for frame, pick in edits.picks().items()} == {0: 2}
    assert (edits.excluded(), edits.cuts(), edits.thresholds()) == ({3: True}, {4: True}, {0: 0.75})
    assert (edits.boxes(), edits.reference()) == ({4: Box(22, 10, 20, 20)}, "box")


def assert_whole(project, *, writable):
    with api.Project(project, writable=writable) as opened, opened.sequence("walk") as sequence:
        review = sequence.finished_review()
        assert_edits_are_kept(sequence)
        assert opened.notices + sequence.notices(review) == []
        assert [
            {
                "offset": frame.pick.offset,
                "picked_by": frame.pick.by,
                "reference": frame.reference,
                "score": frame.score,
                "adjacent_score": frame.adjacent_score,
                "final_map": hashlib.sha256(sequence.segments.shown_map(frame.frame)).hexdigest()[:16],
            }
            for frame in review.frames
        ] == FRAMES
        current = [plan.inputs for plan in plan_shots(sequence, review)]
        assert [shot.inputs for shot in sequence.segments.shown()] == current


def test_a_reader_opens_format_1_whole_exports_it_and_changes_nothing(old, tmp_path):
    before = kit.contents(old)
    assert_whole(old, writable=False)
    rows = kit.manifest(api.export(old, tmp_path / "out").folder)
    assert [(int(row["offset"]), row["picked_by"]) for row in rows] == [
        (frame["offset"], frame["picked_by"]) for frame in FRAMES
    ]
    assert kit.contents(old) == before


def test_a_writer_opens_format_1_whole_and_a_run_keeps_its_edits(old, quick):
    assert_whole(old, writable=True)
    assert_whole(old, writable=False)
    api.run(None, old)
    with api.Project(old) as opened, opened.sequence("walk") as sequence:
        assert_edits_are_kept(sequence)
    assert not (old / "damaged").exists()


def test_weights_that_the_first_release_trained_still_load(old, tmp_path):
    files = {}
    for role, shapes in json.loads((FORMAT_1 / "weight_shapes.json").read_text()).items():
        tensors = {name: each.half() if each.ndim > 1 else each for name, each in kit.seeded_checkpoint(shapes).items()}
        files[f"{role}_weights"] = tmp_path / f"{role}.safetensors"
        save_file(tensors, files[f"{role}_weights"], {"recipe": "{}"})
    result = api.run(old.parent / "walk", tmp_path / "new", api.Settings(n=0, **files), selection={"stop": 2})
    assert result.sequences["walk"].complete
