"""The walk-throughs of docs/window.md, step by step, on the real models."""

import numpy as np

from mqc import api


def true_score(source, maps):
    return api.evaluate_maps(source, maps).overall().s_measure


def exported_score(user, source, folder):
    return true_score(source, next((user.export(folder) / "motion_saliency").iterdir()))


def final_score(user, source, folder):
    user.press("Ctrl+G")
    assert "final mask" in user.viewer.final_caption
    return true_score(source, api.segment(user.app.session.project.folder, folder).folder / "saliency")


def test_birdfall(new_window, datasets, tmp_path):
    source, user = datasets / "SegTrackv2/JPEGImages/birdfall", new_window()
    user.open(source)
    assert user.snapshot.curves.doubtful.sum() > 15
    user.press("Ctrl+Return")
    before = exported_score(user, source, tmp_path / "before")

    user.press("Home", "B")
    user.wheel(user.viewer.frame_panel, user.place(86, 89), 4)
    user.sweep((74, 73), (98, 104))
    (bird,) = user.viewer.view.objects.shown
    assert 15 < np.ptp(bird.contour[0], 0).max() < 40
    user.press("B")
    assert user.snapshot.summary.avg_sm > 0.85
    assert not user.snapshot.curves.doubtful.any()
    user.press("Ctrl+Return")
    assert exported_score(user, source, tmp_path / "after") > max(before, 0.9)
    assert final_score(user, source, tmp_path / "final") > 0.91


def test_libby(new_window, datasets, tmp_path):
    source, user = datasets / "DAVIS2016/JPEGImages/480p/libby", new_window()
    user.open(source)
    user.press("Ctrl+Return")
    before = exported_score(user, source, tmp_path / "before")

    user.press("Home", "B")
    user.sweep((288, 166), (572, 352))
    user.press("B", "Ctrl+Return")
    assert exported_score(user, source, tmp_path / "after") > max(before + 0.03, 0.88)
    assert final_score(user, source, tmp_path / "final") > 0.95
