import numpy as np
from PySide6.QtCore import Qt

import kit
from driver import pixels


def test_it_shows_flows_and_masks_sorts_and_decides_on_many(user):
    sheet = user.window.sheet
    user.click(user.buttons["sheet"])
    assert [cell.frame for cell in sheet.cells] == list(range(len(kit.PAUSING)))
    flows, place = pixels(sheet.grid.viewport()), user.cell(sheet.grid, 10)
    assert flows[place.y() - 6, place.x() - 40 : place.x() + 40].std(0).max() > 30, "the disc's flow"
    user.choose(sheet.subject, "masks")
    assert np.abs(pixels(sheet.grid.viewport()) - flows).mean() > 1

    user.choose(sheet.subject, "flows")
    user.choose(sheet.order, "worst first")
    assert [cell.quality for cell in sheet.cells] == sorted(frame.quality for frame in user.frames)
    worst = {cell.frame for cell in sheet.cells[:3]}
    user.click_row(sheet.grid, 0)
    user.click_row(sheet.grid, 2, modifier=Qt.KeyboardModifier.ShiftModifier)
    user.press("X")
    assert {frame.frame for frame in user.frames if frame.excluded} == worst
    assert [cell.state for cell in sheet.selected()] == ["excluded"] * 3
    user.press("Ctrl+Z", "Ctrl+A")
    user.click(sheet.buttons["accept"])
    assert all(frame.by_hand and not frame.excluded for frame in user.frames)

    frame = sheet.cells[4].frame
    user.double_click(sheet.grid.viewport(), user.cell(sheet.grid, 4))
    assert (user.window.task, user.at) == ("flows", frame)
