"""What the window says of the last export is what its folder holds."""

import shutil

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import kit
from mqc_gui.views.export_dialog import ExportDialog, FinalMapsDialog


def state(user):
    return user.window.task_bar.export_state.text().strip(), user.viewer.flow_panel.badge.strip()


def test_an_edit_outdates_the_export_and_one_click_updates_it(user, tmp_path):
    user.go(8)
    assert state(user) == ("No export yet", "will be exported")
    out = user.export(tmp_path / "out")
    assert state(user) == ("✔ The export out is up to date", "✔ is exported")
    assert not user.buttons["update_export"].isVisible()
    user.press("Ctrl+2", "Return")
    assert state(user) == ("The export out is out of date", "will be exported")
    user.press("Ctrl+Z")
    assert state(user) == ("✔ The export out is up to date", "✔ is exported")
    user.press("Ctrl+Shift+Z", "Left")
    assert state(user) == ("The export out is out of date", "✔ is exported")
    user.click(user.buttons["update_export"])
    assert (kit.manifest(out)[8]["offset"], state(user)[0]) == ("-2", "✔ The export out is up to date")
    shutil.rmtree(out)
    user.until(lambda: state(user) == ("The export out is gone or unfinished", "will be exported"))


def test_the_folder_of_final_masks_is_updated_too(user, tmp_path):
    user.press("Ctrl+Shift+F")
    dialog = user.dialog(FinalMapsDialog)
    user.fill(dialog.folder, out := tmp_path / "out")
    user.click(dialog.export_button)
    (out / "notes.txt").write_text("mine")
    before = kit.contents(out / "objects")
    user.press("Home", "B", "Shift+Q", "Shift+H")
    user.stroke((50, 20), (50, 90))
    user.press("Ctrl+U")
    assert [name for name, digest in kit.contents(out / "objects").items() if digest != before[name]] == [
        "walk/00000.png"
    ]
    assert ((out / "notes.txt").read_text(), state(user)[0]) == ("mine", "✔ The export out is up to date")


def test_tab_passes_the_options_before_it_reaches_export(user):
    user.press("Ctrl+E")
    dialog, passed = user.dialog(ExportDialog), []
    while dialog.focusWidget() not in dialog.buttons.buttons():
        passed.append(dialog.focusWidget())
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Tab)
    assert (passed[0], passed[-1], dialog.labels in passed) == (dialog.folder, dialog.apply, True)
    assert dialog.options().labels == "true"
