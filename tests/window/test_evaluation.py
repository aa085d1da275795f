from PySide6.QtWidgets import QLabel, QTreeWidget

import kit
from mqc import api
from mqc.evaluate.tables import tables_of
from mqc_gui.views.evaluation import EvaluationDialog


def shown_rows(dialog, title):
    (tab,) = (tab for tab in range(dialog.tabs.count()) if title in dialog.tabs.tabText(tab))
    tree = dialog.tabs.widget(tab).findChild(QTreeWidget)
    return [
        [tree.topLevelItem(row).text(column) for column in range(tree.columnCount())]
        for row in range(tree.topLevelItemCount())
    ]


def test_the_window_shows_the_commands_tables_sweeps_and_saves(user, project, tmp_path):
    user.press("Ctrl+Shift+E", settle=False)
    user.until(lambda: user.window.findChild(EvaluationDialog))
    dialog = user.dialog(EvaluationDialog)
    assert shown_rows(dialog, "Motion-saliency")
    assert "rows follow" in dialog.notes.text()
    user.settle()
    assert shown_rows(dialog, "Final")
    tables = {table.title: table.rows for table in tables_of(api.evaluate(project))}
    for title in (next(iter(tables)), "Repair"):
        assert shown_rows(dialog, title) == tables[title] != []
    user.click(dialog.sweep_button)
    dialog = user.dialog(EvaluationDialog)
    assert [row[1] for row in shown_rows(dialog, "Reach") if row[1]] == ["guarded", "paper"]
    (tmp_path / "report").mkdir()
    user.click(dialog.save_button)
    user.answer_file_dialog(tmp_path / "report")
    assert sorted(path.suffix for path in (tmp_path / "report").iterdir()) == [".csv", ".html", ".json"]


def test_without_masks_it_says_what_agreement_is_worth(new_window, quick, tmp_path):
    user = new_window()
    user.open(kit.write_clip(tmp_path / "walk", [50, 55, 60], masks=False))
    user.press("Ctrl+Shift+E")
    assert any("picking maximizes" in label.text() for label in user.dialog(EvaluationDialog).findChildren(QLabel))
