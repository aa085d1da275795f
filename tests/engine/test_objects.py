"""Finding objects and editing them, by the command and the API."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import kit
from mqc import api
from mqc.marks.model import ObjectMask
from mqc.project.edits import Change
from mqc.view.snapshot import take_snapshot

FRAMES = 8
PATHS = [
    [(30 + 4 * frame, 28) for frame in range(FRAMES)],
    [(165 - 4 * frame, 84) for frame in range(FRAMES)],
    [(-25 + 9 * frame, 84) for frame in range(FRAMES)],
]
PICTURES, TRUTH = kit.crowd(PATHS)
SIGN = np.s_[15:45, 100:130]
for picture in PICTURES:
    picture[SIGN] = (30, 40, 220)


def segmented(project, *, run=True):
    """Each frame's numbers, as `mqc segment` writes them."""
    if run:
        api.run(None, project)
    shutil.rmtree(out := project.parent / "final", ignore_errors=True)
    api.segment(project, out)
    return np.array([np.array(Image.open(out / row["objects"])) for row in kit.manifest(out)])


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def listing(project):
    return {each.number: each for each in api.objects(project)}


@pytest.fixture(scope="module")
def _found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    kit.write_frames(folder / "three/frames", PICTURES)
    kit.write_frames(folder / "three/masks", TRUTH)
    with kit.quick_models():
        api.run(folder / "three", folder / "project", api.Settings(n=1))
        labels = segmented(folder / "project", run=False)
    return folder, labels, [int(labels[-1][y, x]) for x, y in (path[-1] for path in PATHS)]


@pytest.fixture
def found(quick, _found, tmp_path):
    """A segmented project, its labels, and the numbers of its three discs."""
    return shutil.copytree(_found[0], tmp_path / "copy") / "project", *_found[1:]


def test_each_object_gets_one_number_wherever_it_enters(found, mqc):
    project, labels, numbers = found
    assert (sorted(numbers), numbers[2]) == ([1, 2, 3], 3)
    assert min(overlap(labels == ours, np.equal(TRUTH, true)) for true, ours in enumerate(numbers, 1)) > 0.85
    rows = [row for row in kit.manifest(project.parent / "final", "objects.csv") if row["object"] == str(numbers[0])]
    assert [int(row["area"]) for row in rows] == (labels == numbers[0]).sum((1, 2)).tolist()
    assert [int(rows[0][corner]) for corner in ("x0", "y0", "x1", "y1")] == pytest.approx([18, 16, 43, 41], abs=2)
    assert min(float(row["flow_score"]) for row in rows) > 0.7
    assert mqc("objects", "list", project)[1].count("found") == 3


def test_evaluation_pairs_each_true_object_with_one_of_ours(found, mqc):
    project, _, numbers = found
    assert "all 3" in mqc("evaluate", project, "--stored-only")[1]
    report = json.loads((project / "evaluation/evaluation.json").read_text())
    (matches,) = report["projects"][0]["groups"][0]["sequences"][0]["objects"].values()
    assert [each["found"] for each in matches] == numbers
    assert min(min(each["j"], each["f"]) for each in matches) > 0.7


def test_a_correction_changes_only_its_object_and_only_until_it_agrees_again(found):
    project, before, numbers = found
    half = (TRUTH[3] == 1) & (np.arange(kit.SIZE[1])[:, None] < 28)
    kit.write_frames(project.parent, [half], "half.png")
    assert api.mark(project, 3, mask=project.parent / "half.png") == numbers[0]
    after = segmented(project)
    assert np.array_equal(after[3] == numbers[0], half)
    assert np.array_equal(np.delete(after, 3, 0), np.delete(before, 3, 0))
    assert np.array_equal(after[3][~(TRUTH[3] == 1)] > 0, (before[3] * (before[3] != numbers[0]))[TRUTH[3] != 1] > 0)
    api.clear_marks(project)
    assert [each.is_marked for each in api.objects(project)] == [False] * 3
    assert np.array_equal(segmented(project), before)


def test_an_added_object_takes_a_new_number_and_leaves_the_found_ones(found, mqc):
    project, before, _ = found
    assert "object 4" in mqc("mark", project, "--frame", 2, "--point", "120,30")[1]
    after = segmented(project)
    assert (after[:, *SIGN] == 4).mean() > 0.9
    assert np.array_equal(after[before > 0], before[before > 0])


@pytest.mark.parametrize(
    ("command", "first", "second", "third"),
    [
        (("remove", 3), [1] * 8, [2] * 8, [0] * 8),
        (("keep", 2), [0] * 8, [2] * 8, [0] * 8),
        (("merge", 1, 2, 3), [1] * 8, [1] * 8, [1] * 8),
        (("renumber", 2, 300), [1] * 8, [300] * 8, [3] * 8),
        (("end", 1, "--frame", 4), [1] * 5 + [0] * 3, [2] * 8, [3] * 8),
        (("split", 2, "--frame", 6), [1] * 8, [2] * 6 + [4] * 2, [3] * 8),
    ],
)
def test_an_edit_to_a_whole_object_changes_only_numbers(found, mqc, command, first, second, third):
    project, before, _ = found
    code, printed = mqc("objects", command[0], project, *command[1:])
    assert code == 0, printed
    wanted = np.take_along_axis(np.array([[0] * 8, first, second, third]).T, before.reshape(8, -1), 1)
    assert np.array_equal(segmented(project, run="mqc run" in printed).reshape(8, -1), wanted)


def test_a_removed_object_leaves_the_exported_motion_maps_and_labels(found, tmp_path):
    project, before, _ = found
    api.remove_objects(project, 2)
    api.rename_object(project, 1, "=cat")
    api.run(None, project)
    out = api.export(project, tmp_path / "out", api.ExportOptions(layout="plain", labels="final-only")).folder
    motion = np.array([kit.unchanged(out / row["motion_saliency"]) for row in kit.manifest(out)])
    assert motion[before == 2].max() == 0 < 100 < motion[before == 1].mean()
    out = api.export(project, tmp_path / "coco", api.ExportOptions(layout="coco", labels="final-only")).folder
    (annotations,) = (json.loads(path.read_text())["annotations"] for path in out.glob("annotations/*.json"))
    assert {each["attributes"]["track_id"] for each in annotations} == {1, 3}
    segmented(project, run=False)
    assert {row["name"] for row in kit.manifest(project.parent / "final", "objects.csv")} == {"'=cat", ""}


def test_a_part_is_split_off_one_object_and_stays_out_when_it_is_removed(found):
    project, before, numbers = found
    api.merge_objects(project, numbers[0], numbers[1])
    assert api.split_object(project, numbers[0], 2, points=[PATHS[1][2]]) == 4
    after = segmented(project)
    assert overlap(after == 4, before == numbers[1]) > 0.85
    assert np.array_equal(after == numbers[0], before == numbers[0])
    api.remove_objects(project, 4)
    assert not segmented(project)[before == numbers[1]].any()


def test_edits_keep_their_meaning_when_the_cache_is_lost(found):
    project, before, _ = found
    api.remove_objects(project, 1)
    api.rename_object(project, 3, "late")
    shutil.rmtree(project / "cache")
    assert np.array_equal(segmented(project), before * (before != 1))
    assert [(each.number, each.name) for each in api.objects(project)] == [(2, ""), (3, "late")]


def test_a_pinned_object_that_isnt_found_again_is_followed_from_its_mask(found, monkeypatch):
    project, before, _ = found
    api.keep_object(project, 2)
    shutil.rmtree(project / "cache")
    monkeypatch.setattr("mqc.segment.finding.Finder._objects", lambda *_: {})
    assert overlap(segmented(project) == 2, before == 2) > 0.8


def test_numbers_never_clash_across_shots_unless_a_person_says_so(found):
    project, _, _ = found
    with api.Project(project, writable=True) as opened, opened.sequence("three") as sequence:
        sequence.apply(Change(cuts={4: True}))
    before = segmented(project)
    early, late = (set(np.unique(each).tolist()) - {0} for each in (before[:4], before[4:]))
    assert (len(late), early & late) == (3, set())
    api.remove_objects(project, min(early))
    assert np.array_equal(segmented(project)[4:], before[4:])
    api.renumber_object(project, max(late), max(early))
    assert np.array_equal(segmented(project) == max(early), np.isin(before, [max(early), max(late)]))


def test_an_ignored_region_has_no_motion_and_no_object(found, mqc, tmp_path):
    project, before, numbers = found
    assert mqc("ignore", project, "--box", "110,60,192,112")[0] == 0
    after = segmented(project)
    assert len(listing(project)) == 2
    assert overlap(after > 0, (before > 0) & (before != numbers[1])) > 0.9
    out = api.export(project, tmp_path / "out", api.ExportOptions(layout="plain")).folder
    assert not any(kit.unchanged(out / row["motion_saliency"])[62:, 112:].any() for row in kit.manifest(out))
    assert mqc("ignore", project, "--clear")[0] == 0
    assert np.array_equal(segmented(project), before)


def test_a_still_bystander_doesnt_lower_a_moving_objects_score(found):
    project, _, numbers = found
    before = listing(project)[numbers[0]].flow_score
    still = np.zeros(kit.SIZE[::-1], bool)
    still[SIGN] = True
    api.mark(project, 0, mask=still)
    api.run(None, project)
    after = listing(project)
    assert after[numbers[0]].flow_score == pytest.approx(before, abs=0.05)
    assert after[4].flow_score < 0.6 < before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("objects", "remove", "PROJECT", 7), "no object 7. Its objects are 1, 2, 3."),
        (("objects", "merge", "PROJECT", 1, 1), "Name other objects"),
        (("objects", "renumber", "PROJECT", 1, 2), "merge them"),
        (("objects", "renumber", "PROJECT", 1, 0), "no object 0"),
        (("objects", "end", "PROJECT", 1, "--frame", 7), "seen on frames 0 to 7"),
        (("objects", "split", "PROJECT", 1, "--frame", 0), "doesn't divide"),
        (("objects", "split", "PROJECT", 3, "--frame", 7, "--point", "190,2"), "isn't a part of object 3"),
        (("mark", "PROJECT", "--frame", 0, "--mask", "nowhere.png"), "nowhere.png"),
        (("ignore", "PROJECT", "--box", "0,0,192,112"), "next to nothing"),
        (("ignore", "PROJECT", "--box", "0,0,200,20"), "lies outside"),
        (("mark", "PROJECT", "--frame", 2, "--gone"), "Say which"),
        (("ignore", "PROJECT"), "Give --box or --clear"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(found, mqc, arguments, message):
    project, _, _ = found
    before = kit.contents(project / "edits")
    code, printed = mqc(*(project if each == "PROJECT" else each for each in arguments))
    assert (code, message in " ".join(printed.split())) == (1, True), printed
    assert kit.contents(project / "edits") == before


def test_touching_objects_keep_their_masks_where_following_loses_them(quick, tmp_path, monkeypatch):
    paths = [(85 - 5 * frame, 50) for frame in range(8)], [(100 + 5 * frame, 60) for frame in range(8)]
    pictures, truth = kit.crowd(paths, radius=16)
    api.run(kit.write_frames(tmp_path / "two", pictures), tmp_path / "project", api.Settings(n=1))
    monkeypatch.setattr(kit.HueFollower, "follow", lambda *_: ObjectMask(np.full((8, 8), -9, np.float32)))
    first = segmented(tmp_path / "project", run=False)[0]
    assert (overlap(first > 0, truth[0] > 0) > 0.85, len(np.unique(first))) == (True, 3)


def test_a_name_or_a_merge_doesnt_outdate_the_masks_and_a_removal_does(found):
    def outdated():
        with api.Project(project) as opened, opened.sequence("three") as sequence:
            return bool(take_snapshot(sequence).outdated)

    project = found[0]
    api.rename_object(project, 1, "cat")
    api.merge_objects(project, 1, 2)
    assert not outdated()
    api.remove_objects(project, 3)
    assert outdated()


def test_locked_frames_keep_their_masks_through_marks_a_lost_cache_and_another_model(found, mqc, monkeypatch):
    project, labels, numbers = found
    assert mqc("objects", "lock", project, 5, 3)[0] == 0
    assert "locked" in mqc("mark", project, "--frame", 4, "--point", "115,30")[1]
    sign = api.mark(project, 0, points=[(115, 30)])
    shutil.rmtree(project / "cache")
    monkeypatch.setattr(kit.SameHue, "drift", 2)
    after = segmented(project)
    assert np.array_equal(after[3:6], labels[3:6])
    assert listing(project)[sign].frames == [0, 1, 2, 6, 7]

    api.remove_objects(project, numbers[0])
    assert np.array_equal(segmented(project)[4], labels[4] * (labels[4] != numbers[0]))
    assert mqc("objects", "lock", project, 4, "--clear")[0] == 0
    assert sign in segmented(project)[4]


def test_a_shot_that_a_cut_leaves_with_locks_alone_keeps_its_objects(found):
    project, labels, numbers = found
    api.lock_frames(project, [0, 7])
    with api.Project(project, writable=True) as opened, opened.sequence("three") as sequence:
        sequence.apply(Change(cuts={4: True}, pins=dict.fromkeys(sequence.references.pins)))
    after = segmented(project)
    assert min(overlap(after[frame] == numbers[0], labels[frame] == numbers[0]) for frame in range(FRAMES)) > 0.9


def test_a_mark_for_one_frame_changes_no_other_and_spares_the_mark_that_is_carried_on(found):
    project, labels, _ = found
    sign = api.mark(project, 2, points=[(115, 30)])
    carried, half = segmented(project), np.zeros(labels[0].shape, bool)
    half[15:30, 100:130] = True
    api.mark(project, 2, mask=half, object=sign, only_here=True)
    carried[2][30:45, 100:130] = 0
    assert np.array_equal(
        segmented(project) == sign, (carried == sign) & (half | (np.arange(FRAMES) != 2)[:, None, None])
    )


def test_without_masks_there_is_nothing_to_lock_or_to_correct_on_one_frame(project):
    with pytest.raises(api.MqcError, match="no finished mask"):
        api.lock_frames(project, [1])
    with pytest.raises(api.MqcError, match="must be carried on"):
        api.mark(project, 1, points=[(54, 56)], only_here=True)
