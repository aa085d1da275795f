from dataclasses import replace

import cv2
import numpy as np
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

import kit
from mqc import api
from mqc.models.inventory import inventory
from mqc.models.listing import Extra
from mqc.models.published import Download
from mqc.models.registry import listing
from mqc.settings import Role
from mqc_gui.views.flow_trial_dialog import FlowTrialDialog
from mqc_gui.views.help import DoctorSheet
from mqc_gui.views.model_choice import ModelSheet


def choose(user, choice, name):
    user.press("Ctrl+,")
    user.choose(choice.names, choice.names.itemText(choice.names.findData(name)))


def test_a_compared_model_gets_a_curve_and_half_the_viewer(user):
    picks = [frame.proposal for frame in user.frames]
    choose(user, user.window.settings.compare, "dis-torch")
    user.go(1)
    user.press("V")
    curves, view = user.snapshot.curves, user.viewer.view
    assert np.isfinite(user.timeline.scores.lines["compared"].getData()[1]).all()
    assert 0 < np.abs(curves.compared - curves.adjacent).max() < 0.2
    assert [panel.title.split(" · ")[1] for panel in user.viewer.panels if panel.isVisible()] == [
        "dis-torch",
        "dis",
    ] * 2
    assert view.compared.scale == view.shown.scale
    assert not np.array_equal(view.compared.velocity, view.shown.velocity)
    assert [frame.proposal for frame in user.frames] == picks
    user.press("Ctrl+Z")
    assert user.viewer.view.compared is None
    assert not user.buttons["compare"].isVisible()


def test_a_wrong_weights_file_is_refused_and_the_project_keeps_its_model(user, tmp_path):
    (tmp_path / "wrong.pth").write_bytes(b"not weights")
    settings = user.window.settings
    choose(user, settings.flow, "spynet")
    assert "spynet" in user.dialog(QFileDialog).windowTitle()
    user.answer_file_dialog(tmp_path / "wrong.pth")
    assert "wrong.pth" in user.banner
    assert user.app.session.project.settings.flow == settings.flow.names.currentData() == "dis"
    assert user.snapshot.summary.complete


def test_the_panel_lists_what_each_model_needs(user):
    user.press("Ctrl+,")
    settings = user.window.settings
    assert settings.color.names.itemText(settings.color.names.findData("cpd-vgg")) == "cpd-vgg (not ready)"
    user.click(settings.list_models)
    text = user.dialog(ModelSheet).text.toPlainText()
    assert all(words in text for words in ("CPD-R.pth", "non-commercial", "mqc train motion --model cpd-vgg"))


def test_own_maps_and_flows_are_loaded_from_the_menu(user, tmp_path):
    before = user.snapshot.curves.adjacent
    user.menu("load_maps")
    user.answer_file_dialog(tmp_path / "footage/walk/masks")
    assert {frame.reference for frame in user.frames} == {"imported"}
    (tmp_path / "flows").mkdir()
    for frame in range(1, len(kit.PAUSING)):
        cv2.writeOpticalFlow(str(tmp_path / f"flows/{frame}.flo"), np.zeros((28, 48, 2), np.float32))
    user.menu("load_flows")
    user.answer_file_dialog(tmp_path / "flows")
    assert "numbered 1 to 10, but the frames 0 to 10" in user.banner
    (tmp_path / "flows/10.flo").rename(tmp_path / "flows/0.flo")
    user.menu("load_flows")
    user.answer_file_dialog(tmp_path / "flows")
    assert "don't lead from each frame to the next" in user.banner
    assert user.app.session.project.entry("walk").source.flows is None
    for path in (tmp_path / "flows").iterdir():  # They show the camera's pan, and miss the disc.
        cv2.writeOpticalFlow(str(path), np.full((28, 48, 2), (-0.25, 0), np.float32))
    user.menu("load_flows")
    user.answer_file_dialog(tmp_path / "flows")
    assert all(frame.weak and frame.proposal for frame in user.frames[:-1])
    user.menu("forget_imports")
    user.settle()
    assert np.array_equal(user.snapshot.curves.adjacent, before)
    assert user.workspace.reference.currentText() == "color saliency"


def test_another_model_is_tried_on_a_range_only(user):
    user.go(1)
    user.press("I", "Right", "O", "Shift+V")
    user.click(user.dialog(FlowTrialDialog).try_button)
    assert np.flatnonzero(np.isfinite(user.snapshot.curves.compared)).tolist() == [1, 2]
    assert user.viewer.view.compared
    choose(user, user.window.settings.compare, None)
    choose(user, user.window.settings.compare, "dis-torch")
    assert np.isfinite(user.snapshot.curves.compared).all()


def test_a_model_that_isnt_ready_offers_its_install_line_or_its_download(user, monkeypatch, tmp_path):
    def offered(name, action):
        choose(user, user.window.settings.compare, name)
        assert user.app.session.project.settings.compare_flow is None
        user.click(next(each for each in user.dialog(QMessageBox).buttons() if each.text() == action))

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    dis = listing(Role.FLOW, "dis")
    absent = replace(dis, name="absent", extra=Extra("more", "no_such_module"))
    published = replace(dis, name="published", download=Download(lambda name: None, "weights-0123abcd"))
    with api.registered(absent, published):
        user.window.settings.show_states(inventory(api.Settings()))
        offered("absent", "Copy that line")
        assert QApplication.clipboard().text() == 'pip install ".[more]"'
        offered("published", "Download and use it")
        assert user.app.session.project.settings.compare_flow == "published"


def test_help_checks_the_machine_and_shows_why_it_failed(new_window, monkeypatch, tmp_path):
    monkeypatch.setenv("MQC_DINOV2", str(tmp_path))
    user = new_window()
    user.menu("doctor")
    sheet = user.dialog(DoctorSheet)
    user.until(lambda: sheet.state.text() == "The check failed.")
    versions, device, *_, error = sheet.text.toPlainText().splitlines()
    assert ("torch" in versions, device.startswith("Device: "), "MQC_DINOV2" in error) == (True, True, True)


def test_the_window_says_what_to_install_for_a_card_that_torch_cant_use(new_window, project, monkeypatch):
    monkeypatch.setattr("mqc.models.devices.nvidia_advice", lambda: "Install a build that can.")
    user = new_window()
    user.open(project)
    assert user.banner == "Install a build that can."
