import json
import re
import shutil
from contextlib import contextmanager
from dataclasses import fields
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import kit
from lims_rules import check_lims_export
from mqc import api
from mqc.analysis.engine import Engine
from mqc.api import ExportOptions, Settings
from mqc.errors import ExportError
from mqc.export.layout import Naming
from mqc.export.layouts import LAYOUTS
from mqc.export.layouts.lims import LIMS_DATASETS
from mqc.export.names import folder_names, frame_stems
from mqc.export.writer import plan_export, write_export
from mqc.files import file_hash
from mqc.footage.survey import Survey
from mqc.imaging.geometry import Box, Size
from mqc.imaging.render import source_motion_map
from mqc.progress import Cancelled, silent
from mqc.project.edits import Change
from mqc_resources import MOTION_WEIGHTS

COUNT = len(kit.PAUSING)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def edit(project, change):
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        change(sequence)


@pytest.mark.parametrize("dataset", LIMS_DATASETS)
def test_every_lims_data_set_follows_its_rules(project, tmp_path, dataset):
    api.export(project, tmp_path / "out", ExportOptions(dataset=dataset))
    check_lims_export(tmp_path / "out", dataset=dataset, frames=COUNT, masks=COUNT)


def test_awkward_names_stay_text_and_never_collide(quick, tmp_path):
    awkward = ["=1+1", "my_clip", "my clip", "My-Clip", "second_mvT1_thing", "鳥", "猫", "bird_of_paradise", "{stem}"]
    for name in awkward:
        kit.write_frames(tmp_path / "set" / name, kit.scene([20, 23], size=(64, 48))[0])
    api.run(tmp_path / "set", tmp_path / "project", Settings(n=0))
    api.export(tmp_path / "project", tmp_path / "out")
    check_lims_export(tmp_path / "out", dataset="davis_test", frames=2 * len(awkward), masks=0)
    assert {row["sequence"] for row in kit.manifest(tmp_path / "out")} == {"'=1+1", *awkward[1:]}
    assert "bird_of_paradise" in names(tmp_path / "out/flow/davis_test")


@given(
    st.lists(st.text(st.sampled_from("aAé_ -./\\=mvsecGT1鳥"), max_size=6), unique=True, max_size=8),
    st.sampled_from(list(LAYOUTS.values())),
)
def test_folder_names_are_distinct_and_safe(given_names, layout):
    avoided = layout.not_in_names + layout.not_in_paths
    folders = list(folder_names(given_names, layout.naming, avoided).values())
    assert len({folder.casefold() for folder in folders}) == len(given_names)
    assert not any(re.search(r"[/\\]|^\.|^$", folder) for folder in folders)
    assert not any(text in folder for text in avoided for folder in folders)


@given(arrays(np.uint8, (5, 7)), st.integers(2, 30), st.integers(2, 30))
def test_a_motion_map_is_all_zero_or_has_two_pixels_at_each_end(small, width, height):
    blank = dict.fromkeys(field.name for field in fields(Survey))
    survey = Survey(**blank | {"size": Size(width, height), "crop": Box(0, 0, width, height)})
    exported = source_motion_map(small, survey)
    assert not exported.any() or min((exported == 0).sum(), (exported == 255).sum()) >= 2


def test_plain_keeps_the_frames_names_and_a_loader_that_sorts_gets_names_that_sort(quick, tmp_path):
    for name, picture in zip(["f9.png", "f10.png", "F10.png"], kit.scene([50, 55, 60])[0], strict=True):
        kit.write_frames(tmp_path / "é clip", [picture], name)
    api.run(tmp_path / "é clip", tmp_path / "project", Settings(n=0))
    api.export(tmp_path / "project", tmp_path / "plain", ExportOptions(layout="plain"))
    api.export(tmp_path / "project", tmp_path / "fsnet", ExportOptions(layout="fsnet"))
    for kind in ("flow", "motion_saliency", "color_saliency"):
        assert names(tmp_path / "plain" / kind / "é clip") == ["F10.png", "f10-2.png", "f9.png"]
    assert names(tmp_path / "fsnet/testing/val/e-clip/Frame") == ["00000.jpg", "00001.jpg", "00002.jpg"]


@pytest.mark.parametrize("layout", ["lims", "plain"])
def test_an_excluded_frame_is_marked_and_left_out(project, tmp_path, layout):
    edit(project, lambda sequence: sequence.exclude(2))
    out = api.export(project, tmp_path / "out", ExportOptions(layout=layout)).folder
    assert (kit.manifest(out)[2]["excluded"], kit.manifest(out)[2]["flow_picture"]) == ("1", "")
    assert not list(out.rglob("*00002*"))


def test_what_is_exported_is_what_was_reviewed(project, tmp_path):
    edit(project, lambda sequence: (sequence.pick(4, 1), sequence.pick(8, -1)))
    options = ExportOptions(layout="plain", candidates=True, flo=True, repair=False)
    out = api.export(project, tmp_path / "out", options).folder
    rows, candidates = kit.manifest(out), kit.manifest(out, "candidates.csv")
    assert [(rows[frame]["picked_by"], rows[frame]["offset"]) for frame in (4, 8)] == [("user", "1"), ("user", "-1")]
    assert rows[3]["picked_by"] == "auto"
    assert [row["offset"] for row in candidates if row["frame"] == "5"] == ["-4", "-3", "-2", "-1", "1", "2", "3", "4"]
    for row, picked in zip(rows, (row for row in candidates if row["picked"] == "1"), strict=True):
        assert (row["offset"], row["score"]) == (picked["offset"], picked["score"])
        assert (out / row["motion_saliency"]).read_bytes() == (out / picked["motion_saliency"]).read_bytes()
    # Divided by its offset, a backward flow points the way that a forward one does.
    assert cv2.readOpticalFlow(str(out / rows[8]["flo"]))[56, 67] == pytest.approx((4, 0), abs=0.3)
    assert kit.unchanged(out / rows[8]["flow_picture"])[56, 67, ::-1].tolist() == pytest.approx([255, 0, 0], abs=90)


def test_the_control_set_equals_a_run_with_n_zero(project, tmp_path):
    api.export(project, tmp_path / "control", ExportOptions(adjacent=True))
    api.run(None, project, Settings(n=0))
    api.export(project, tmp_path / "baseline")
    assert kit.contents(tmp_path / "control/flow") == kit.contents(tmp_path / "baseline/flow")
    assert {row["picked_by"] for row in kit.manifest(tmp_path / "control")} == {"adjacent"}


def test_the_description_records_settings_versions_and_hashes(project, tmp_path):
    described = json.loads((api.export(project, tmp_path / "out").folder / "export.json").read_text())
    assert (described["settings"]["n"], described["settings"]["policy"]) == (4, "guarded")
    assert described["models"]["motion_sha256"] == file_hash(MOTION_WEIGHTS)
    assert {"mqc-gui", "torch"} <= described["versions"].keys()
    assert "not a correspondence" in described["flow_note"]


@pytest.mark.parametrize("taken", ["out", "out.partial"])
def test_other_peoples_files_are_never_touched(project, tmp_path, taken):
    (tmp_path / taken).mkdir()
    (tmp_path / taken / "manifest.csv").write_text("mine")
    with pytest.raises(ExportError, match=taken):
        api.export(project, tmp_path / "out")
    assert names(tmp_path / taken) == ["manifest.csv"]
    assert (tmp_path / taken / "manifest.csv").read_text() == "mine"


def test_a_cancelled_export_leaves_nothing(project, tmp_path):
    def report(progress):
        if (progress.stage, progress.done) == ("Exporting", 5):
            assert not (tmp_path / "out").exists()
            raise Cancelled

    with pytest.raises(Cancelled):
        api.export(project, tmp_path / "out", report=report)
    assert not list(tmp_path.glob("out*"))


@contextmanager
def planned(project, folder, **options):
    """The steps of an export that has been planned and not yet begun."""
    engine = Engine("cpu", silent)
    with api.Project(project) as opened:
        yield write_export(opened, plan_export(opened, folder, ExportOptions(**options), engine, silent), engine)


@contextmanager
def full_disk():
    """No file can grow."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_canceling_on_a_full_disk_raises_nothing_and_leaves_nothing(project, tmp_path):
    with planned(project, tmp_path / "out", candidates=True) as steps:
        next(steps), next(steps)
        with full_disk():
            steps.close()
    assert not list(tmp_path.glob("out*"))


def test_a_disk_that_fills_up_is_named_and_nothing_is_left(project, tmp_path):
    with planned(project, tmp_path / "out") as steps:
        next(steps)
        with full_disk(), pytest.raises(ExportError, match=r"Can't export to .*out: File too large"):
            list(steps)
    assert not list(tmp_path.glob("out*"))


def test_a_second_export_to_the_same_folder_leaves_the_first_alone(project, tmp_path):
    with planned(project, tmp_path / "out") as steps:
        next(steps)
        with pytest.raises(ExportError, match="Another export"):
            api.export(project, tmp_path / "out")
        list(steps)
    check_lims_export(tmp_path / "out", dataset="davis_test", frames=COUNT, masks=COUNT)


def test_a_cut_added_while_an_export_waits_changes_nothing_in_it(project, tmp_path):
    options = {"candidates": True}
    api.export(project, tmp_path / "before", ExportOptions(**options))
    with planned(project, tmp_path / "out", **options) as steps:
        edit(project, lambda sequence: sequence.apply(Change(cuts={5: True})))
        list(steps)
    assert kit.contents(tmp_path / "out") == kit.contents(tmp_path / "before")


def test_masks_that_go_while_an_export_waits_are_not_replaced_by_blanks(project, tmp_path):
    with planned(project, tmp_path / "out", layout="tmo") as steps:
        for mask in (tmp_path / "footage/walk/masks").iterdir():
            mask.unlink()
        with pytest.raises(ExportError, match="masks of walk changed"):
            list(steps)


def test_numbered_names_never_pass_five_digits():
    class LongVideo(SimpleNamespace):
        source = SimpleNamespace(path="long.mp4")

        def __len__(self):
            return len(self.numbers)

    def stems(numbers):
        return frame_stems(LongVideo(numbers=numbers), Naming.NUMBERED, folder="long", dataset="")

    assert stems(range(99_996, 100_000, 2)) == ["99996", "99998"]
    assert stems(range(99_998, 100_002, 2)) == ["00000", "00001"]
    with pytest.raises(ExportError, match=r"long\.mp4 has 100,001 frames"):
        stems(range(100_001))


def test_the_cost_is_shown_first_and_an_export_that_cannot_fit_is_refused(project, tmp_path, monkeypatch):
    told = []
    plan = api.export(project, tmp_path / "out", ExportOptions(flo=True), notify=told.append)
    assert re.fullmatch(r"11 frames: about \d+ s and 2 MB \(.* free\)\.", told[0])
    assert plan.cost.size == pytest.approx(sum(path.stat().st_size for path in plan.folder.rglob("*.*")), rel=0.1)
    usage = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(ExportError, match=r"isn't room .* \(1 MB free\)"):
        api.export(project, tmp_path / "second", ExportOptions(flo=True))
