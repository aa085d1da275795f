"""Marking objects, by the command and the API. SAM itself runs only in the last tests."""

import shutil
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kit
from mqc import api
from mqc.analysis.engine import Engine
from mqc.demo.clip import demo_frames
from mqc.errors import ModelError
from mqc.export.comparison import write_comparison
from mqc.imaging.geometry import Box, Size
from mqc.marks.masks import filled, own_motion, polygons_of
from mqc.marks.model import Prompt
from mqc.marks.records import Mark, Point
from mqc.marks.tracks import plan_tracks
from mqc.models.loading import load_object_model
from mqc.models.registry import listings
from mqc.progress import Cancelled, finish, silent
from mqc.project.edits import Change
from mqc.stages.following import following_steps

WALKING = list(range(40, 100, 4))


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def maps(folder):
    return [kit.unchanged(path) for path in sorted(folder.rglob("*.png"))]


def marks(project):
    with api.Project(project) as opened, opened.sequence(opened.names[0]) as sequence:
        return sequence.edits.marks()


def followed_by_a_run(project):
    before = kit.SameHue.followed
    api.run(None, project)
    return kit.SameHue.followed - before


@pytest.fixture(scope="module")
def _decoy(tmp_path_factory):
    folder, (pictures, masks) = tmp_path_factory.mktemp("marks"), kit.decoy_scene(WALKING)
    kit.write_frames(folder / "decoy/frames", pictures)
    kit.write_frames(folder / "decoy/masks", masks)
    with kit.quick_models():
        api.run(folder / "decoy", folder / "project", api.Settings(n=2))
    return folder, masks


@pytest.fixture
def decoy(quick, _decoy, tmp_path):
    """An analyzed project whose color map has the wrong object, and the true masks."""
    return shutil.copytree(_decoy[0], tmp_path / "copy") / "project", _decoy[1]


def test_one_click_gives_the_reference_the_repair_and_the_final_masks(decoy, mqc, tmp_path):
    project, masks = decoy
    assert mqc("mark", project, "--frame", 7, "--point", "68,56")[0] == 0
    assert "isn't finished" in mqc("export", project, "-o", tmp_path / "early")[1]
    assert mqc("run", project)[0] == 0
    with kit.unloadable_models():
        out = api.export(project, tmp_path / "out", api.ExportOptions(layout="plain")).folder
    final = api.segment(project, tmp_path / "final").folder
    rows = kit.manifest(out)
    assert {(row["score_reference"], row["outline"], row["marked_motion"]) for row in rows} == {
        ("marked", "marked", "1")
    }
    assert min(float(row["score"]) for row in rows) > 0.85
    assert min(overlap(each > 127, mask) for each, mask in zip(maps(final / "saliency"), masks, strict=True)) > 0.95
    assert {row["outcome"] for row in kit.manifest(final)} == {"marked"}

    (result,) = api.evaluate(project, api.EvaluationOptions(seeds=0, picture_judge=False)).sequences
    assert (
        result.marked["with marks, final masks"].s_measure > 0.95 > 0.6 > result.row("color saliency alone").s_measure
    )
    assert result.marked["with marks, exported motion maps"].s_measure > 0.9
    with kit.unloadable_models():  # The evaluation's unaided repairs haven't pushed these out.
        again = api.export(project, tmp_path / "again", api.ExportOptions(layout="plain")).folder
    assert kit.contents(again) == kit.contents(out)


def test_exported_maps_hold_only_the_marked_objects_motion(quick, tmp_path):
    pictures, masks = kit.scene(range(30, 54, 4), pan=0)
    others, other_masks = kit.scene(range(160, 136, -4), pan=0)
    for picture, other, mask in zip(pictures, others, other_masks, strict=True):
        picture[mask] = other[mask][:, ::-1]
        picture[90:110, 80:110] = (200, 200, 20)
    project = api.run(kit.write_frames(tmp_path / "two", pictures), tmp_path / "project").project

    def exported(name, **options):
        out = api.export(project, tmp_path / name, api.ExportOptions(layout="plain", **options)).folder
        return [kit.unchanged(out / row["motion_saliency"]) for row in kit.manifest(out)]

    def shares(motion_maps):
        return [
            np.mean([each[mask].mean() / 255 for each, mask in zip(motion_maps, own, strict=True)])
            for own in (masks, other_masks)
        ]

    api.mark(project, 0, points=[(30, 56)])
    api.run(None, project)
    for motion_maps in (exported("one"), exported("unrepaired", repair=False)):
        assert shares(motion_maps)[0] > 0.7
        assert shares(motion_maps)[1] == 0
    assert min(shares(exported("control", adjacent=True))) > 0.4

    with api.Project(project) as opened, opened.sequence("two") as sequence:
        video = finish(write_comparison(sequence, tmp_path / "video.mp4", Engine()), silent)
    with kit.opened(video) as clip:
        sheet = clip.picture(2)
    height, width = sheet.shape[0] // 2, sheet.shape[1] // 3
    before, after = (cv2.resize(sheet[height + 26 :, each * width :][:, :width, 0], kit.SIZE) for each in (1, 2))
    assert after[other_masks[2]].max() < 20 < 100 < min(before[other_masks[2]].mean(), after[masks[2]].mean())

    api.mark(project, 5, box=(120, 36, 160, 76), object=2)
    api.run(None, project)
    assert min(shares(exported("both"))) > 0.4

    api.clear_marks(project)
    api.mark(project, 0, points=[(95, 100)])
    api.run(None, project)
    assert not np.any(exported("still"))


def test_a_correction_redoes_only_its_stretch_and_taking_it_back_redoes_nothing(decoy):
    project, _ = decoy

    def keys():
        with api.Project(project) as opened, opened.sequence("decoy") as sequence:
            return [sequence.references.of(frame).key for frame in range(len(WALKING))]

    api.mark(project, 0, points=[(40, 56)])
    assert followed_by_a_run(project) == 14
    before = keys()
    api.mark(project, 12, points=[(88, 56)])
    assert marks(project)[12][0].corrects
    assert followed_by_a_run(project) == len([7, 8, 9, 10, 11, 13, 14])
    assert [frame for frame, key in enumerate(keys()) if key == before[frame]] == list(range(7))
    api.clear_marks(project, frame=12)
    assert (followed_by_a_run(project), keys()) == (0, before)


def test_stopped_following_goes_on_where_it_was_outward_from_the_mark(decoy):
    project, _ = decoy
    api.mark(project, 7, points=[(68, 56)])
    order = []
    with api.Project(project, writable=True) as opened, opened.sequence("decoy") as sequence:
        list(islice(following_steps(sequence.references.tracks, Engine().tools(sequence), order.append), 9))
    assert order == [7, 8, 9, 10]
    assert followed_by_a_run(project) == 14


def test_the_same_marks_give_the_same_masks_whatever_came_before(quick, tmp_path, monkeypatch):
    def labels(project):
        api.run(None, project)
        out = api.export(project, project.with_suffix(".out"), api.ExportOptions(layout="hfan", labels="final")).folder
        return kit.contents(out / "mask")

    def stop(progress):
        if "Following" in progress.stage and progress.done == 36:
            raise Cancelled

    monkeypatch.setattr(kit.SameHue, "drift", 1)
    clip = kit.write_frames(tmp_path / "clip", kit.scene(range(20, 60), size=(80, 48), pan=0)[0])
    fresh = api.run(clip, tmp_path / "fresh", api.Settings(n=0)).project
    api.mark(fresh, 0, points=[(20, 24)])
    corrected, stopped = (shutil.copytree(fresh, tmp_path / name) for name in ("corrected", "stopped"))
    api.mark(corrected, 5, box=(15, 14, 35, 34))
    api.run(None, corrected)
    api.clear_marks(corrected, frame=5)
    with pytest.raises(Cancelled):
        api.run(None, stopped, report=stop)
    assert followed_by_a_run(stopped) == 39 - 32
    assert labels(corrected) == labels(stopped) == labels(fresh)


def test_unsure_frames_are_named_and_an_object_can_be_called_gone(quick, mqc, tmp_path):
    pictures, _ = kit.scene([150, 160, 170, 195, 230, 195, 170], pan=0)
    project = api.run(kit.write_frames(tmp_path / "leaves", pictures), tmp_path / "project").project
    mqc("mark", project, "--frame", 0, "--box", "128,34,172,78")
    assert "3–5 (mask unsure)" in " ".join(mqc("run", project)[1].split())
    assert mqc("mark", project, "--frame", 3, "--gone")[0] == 0
    assert followed_by_a_run(project) == 3
    present = [each.any() for each in maps(api.segment(project, tmp_path / "final").folder / "saliency")]
    assert present == [True, True, True, False, False, True, True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--frame", 11, "--point", "5,5"), "no frame 11"),
        (("--frame", -1, "--point", "5,5"), "no frame -1"),
        (("--frame", 0, "--point", "192,5"), "192,5 lies outside the frames of walk, which are 192×112"),
        (("--frame", 0, "--point", "5,5", "--not", "5,-1"), "5,-1 lies outside"),
        (("--frame", 0, "--box", "0,0,192,113"), "0,0,192,113 lies outside"),
        (("--frame", 0, "--box", "50,50,20,60"), "is empty"),
        (("--frame", 0, "--box", ".37,.19,.77,.59"), "looks like shares of the picture's size"),
        (("--frame", 0, "--point", ".5,.5"), "looks like shares"),
        (("--frame", 0, "--box", "0,0,1,1"), "too small"),
        (("--frame", 0, "--box", "1,2,3"), "X0,Y0,X1,Y1"),
        (("--frame", 0, "--point", "nan,2"), "X,Y"),
        (("--frame", 0, "--point", "5,5", "--object", 0), "no object 0"),
        (("--frame", 0, "--not", "5,5", "--object", 2), "has no mask"),
        (("--frame", 0, "--gone"), "isn't marked on another frame"),
        (("--frame", 0, "--point", "5,5", "--sequence", "other"), "other"),
        (("--point", "5,5"), "Give --frame"),
    ],
)
def test_a_bad_mark_is_refused(project, mqc, arguments, message):
    code, printed = mqc("mark", project, *arguments)
    assert code != 0
    assert message in " ".join(printed.split())
    assert marks(project) == {}


def test_marks_add_up_and_are_cleared_by_object_by_frame_or_all(project, mqc):
    mqc("mark", project, "--frame", 1, "--box", "0,0,192,112")
    mqc("mark", project, "--frame", 1, "--point", "5,6", "--point", "7,8", "--not", "9,9")
    mqc("mark", project, "--frame", 1, "--point", "1,1", "--object", 2)
    mqc("mark", project, "--frame", 2, "--point", "1,1", "--object", 2)
    first = Mark(box=Box(0, 0, 192, 112), points=((5, 6), (7, 8)), not_points=((9, 9),))
    second = Mark(object=2, points=(Point(1, 1),))
    assert marks(project) == {1: (first, second), 2: (second,)}
    mqc("mark", project, "--clear", "--frame", 1, "--object", 2)
    assert marks(project) == {1: (first,), 2: (second,)}
    mqc("mark", project, "--clear", "--frame", 1, "--point", "3,3")
    assert marks(project)[1] == (Mark(points=((3, 3),)),)
    assert "of 2 frames" in mqc("mark", project, "--clear")[1]
    with api.Project(project) as opened, opened.sequence("walk") as sequence:
        assert {frame.reference for frame in sequence.finished_review().frames} == {"color"}


def test_sam_is_listed_and_only_marks_need_it(project, mqc):
    assert "sam2" in mqc("models")[1]
    with api.registered(*(replace(each, factory=None) for each in listings() if each.name == "sam2")):
        api.run(None, project, api.Settings(n=5))
        api.mark(project, 0, points=[(50, 56)])
        with pytest.raises(ModelError, match="sam2"):
            api.run(None, project)
    assert marks(project)


kinds = st.sampled_from([{"points": (Point(1, 1),)}, {"gone": True}, {"corrects": ((Point(1, 1),),)}])


@given(st.dictionaries(st.integers(0, 29), kinds, min_size=1), st.integers(1, 29))
def test_each_frame_of_a_marked_shot_is_followed_from_exactly_one_mark(chosen, cut):
    shots = [range(cut), range(cut, 30)]
    tracks = plan_tracks(shots, {frame: (Mark(**kind),) for frame, kind in chosen.items()})
    seen = [shot for shot in shots if any("gone" not in chosen[frame] for frame in chosen if frame in shot)]
    assert [frame for track in tracks for frame in track.frames] == [frame for shot in seen for frame in shot]
    assert all(track.start.frame in track.frames for track in tracks)
    assert all((track.origin.frame < cut) == (track.start.frame < cut) for track in tracks if track.origin)


def test_an_outline_with_a_hole_survives_as_polygons_in_a_cropped_picture():
    ring = cv2.circle(np.zeros((120, 160), np.uint8), (70, 60), 40, 1, 20) > 0
    place = Box(10, 30, 320, 240)
    assert overlap(filled(polygons_of(ring, place), place, Size(160, 120)), ring) > 0.93


def test_faint_motion_on_a_marked_object_isnt_kept_for_an_export_to_stretch():
    marked = np.pad(np.full((20, 20), 255, np.uint8), 40)
    assert not own_motion(np.full_like(marked, 20), marked).any()
    assert np.array_equal(own_motion(np.full_like(marked, 200), marked)[:, 50] == 200, marked[:, 50] > 0)


def test_sam_outlines_the_demos_ladybird_and_finds_it_again_after_it_was_away():
    model = load_object_model("cpu")
    (first, mask), _, (later, later_mask) = islice(demo_frames(), 0, 9, 4)

    def found(outline):
        return cv2.resize(outline.logits, mask.shape[::-1]) > 0

    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    box = np.array([[left, top], [left + width, top + height]], np.float32) / mask.shape[::-1]
    encoded, follower = model.encode([first])[0], model.follower()
    clicked = model.segment(encoded, Prompt(points=box.mean(0, keepdims=True)))
    boxed = model.segment(encoded, Prompt(points=box[:0], box=box))
    assert overlap(found(clicked), mask) > 0.65
    assert overlap(found(boxed), mask) > 0.85

    follower.remember(encoded, boxed.logits, marked=True)
    away, returned = model.encode([first[: top - 4], later])
    assert not any(found(follower.follow(away)).any() for _ in range(4))
    back = follower.follow(returned)
    assert overlap(found(back), later_mask) > 0.75
    assert back.sureness > 0.7


def test_a_folder_that_holds_another_model_is_named(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    monkeypatch.setenv("MQC_SAM2", str(tmp_path))
    with pytest.raises(ModelError, match=rf"Can't load SAM 2 from {tmp_path}.*MQC_SAM2"):
        load_object_model("cpu")


@pytest.mark.parametrize("marks_first", [True, False])
def test_marks_count_in_a_second_round(decoy, tmp_path, marks_first):
    project, masks = decoy
    steps = [lambda: api.mark(project, 0, points=[(40, 56)]), lambda: api.run(None, project, reference="final")]
    with api.Project(project, writable=True) as opened, opened.sequence("decoy") as sequence:
        sequence.apply(Change(cuts={12: True}))
    for step in steps if marks_first else steps[::-1]:
        step()
    api.run(None, project)
    out = api.export(project, tmp_path / "out", api.ExportOptions(layout="hfan", labels="final-only")).folder
    assert [row["score_reference"] for row in kit.manifest(out)] == ["marked"] * 12 + ["final"] * 3
    assert min(overlap(each > 0, mask) for each, mask in zip(maps(out / "mask")[:12], masks, strict=False)) > 0.9
    told = []
    api.run(None, project, reference="color", notify=told.append)
    assert "decoy: your marks don't count while the reference is color saliency." in told


def test_numbers_from_numpy_are_numbers_and_others_are_refused(project):
    api.mark(project, np.int64(1), points=np.array([[55.2, 56]], np.float32), object=np.int64(2))
    assert marks(project) == {1: (Mark(object=2, points=(Point(55, 56),)),)}
    for bad in (
        {"points": [(np.nan, 3)]},
        {"points": [(1, 2, 3)]},
        {"box": "abcd"},
        {"box": (9, 9, 50, 50), "object": 1.5},
    ):
        with pytest.raises(api.MqcError):
            api.mark(project, 0, **bad)
    assert api.clear_marks(project, frame=np.int64(1), object=np.int64(2)) == 1
    api.run(None, project, api.Settings(n=np.int64(1), repair=np.False_), selection={"stop": np.int64(5)})
    with api.Project(project, writable=True) as opened, opened.sequence("walk") as sequence:
        sequence.pick(np.int64(2), np.int64(-1))
        sequence.exclude(np.int64(3), np.True_)
        sequence.set_repair(np.int64(4), np.False_)
        frames = sequence.review().frames
    assert (opened.settings.n, len(frames), frames[2].pick.offset) == (1, 5, -1)
    assert frames[3].excluded
    assert frames[4].repair_off


def test_a_mark_in_a_black_bar_is_refused(quick, tmp_path, mqc):
    boxed = [np.pad(picture, ((24, 24), (0, 0), (0, 0))) for picture in kit.scene([50, 55])[0]]
    project = api.run(kit.write_frames(tmp_path / "boxed", boxed), tmp_path / "project", api.Settings(n=0)).project
    for place in (("--point", "50,10"), ("--box", "20,140,60,155")):
        assert "in the black round the picture" in mqc("mark", project, "--frame", 0, *place)[1]
    assert mqc("mark", project, "--frame", 0, "--box", "20,10,80,110")[0] == 0


def test_a_drifting_mask_is_exported_until_it_is_corrected(decoy, tmp_path, monkeypatch):
    def overlaps():
        api.run(None, project)
        out = api.export(project, tmp_path / "out", api.ExportOptions(layout="hfan", labels="final-only")).folder
        return [overlap(each > 0, mask) for each, mask in zip(maps(out / "mask"), masks, strict=True)]

    project, masks = decoy
    monkeypatch.setattr(kit.SameHue, "stray", np.s_[80:, 150:])
    monkeypatch.setattr(kit.SameHue, "drift", 1)
    api.mark(project, 0, points=[(40, 56)])
    assert api.objects(project)[0].is_marked
    api.mark(project, 0, not_points=[(170, 100)])
    drifted = overlaps()
    assert drifted[0] > 0.9 > 0.6 > drifted[14]
    monkeypatch.setattr(kit.SameHue, "stray", np.s_[:0])
    api.mark(project, 14, box=(74, 34, 118, 78))
    corrected = overlaps()
    assert (corrected[:5], corrected[14] > 0.9) == (drifted[:5], True)
    assert corrected[5:8] == pytest.approx(drifted[5:8], abs=0.005)  # Their close-ups hold the corrected frames' masks.
